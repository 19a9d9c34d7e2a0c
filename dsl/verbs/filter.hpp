// dc::filter and dc::findall.
#pragma once

#include "dotcast/dsl/verbs/reductions.hpp"
#include "dotcast/runtime/engines/filter_room.hpp"

namespace dotcast {
namespace detail {

/// Counts the kept values, and writes each where the count says.
template <class T>
struct compactor : commutative {
  using input = tuple<T, bool>;
  using state = index;
  using result = T;

  DOTCAST_INLINE state identity() const { return 0; }
  DOTCAST_INLINE state merge(state a, state b) const { return a + b; }

  DOTCAST_INLINE state fold(state kept, const pack<input, 1>& one, index, index) const {
    return kept + (at<1>(one[0]) ? 1 : 0);
  }

  /// If the mask is computed twice, a direct function need not give the same answer both times.
  DOTCAST_INLINE int fitting(index first, int count) const {
    return static_cast<int>(dotcast::clamp(room - first, index{0}, index{count}));
  }

  DOTCAST_INLINE void emit_total(index kept) const {
    if (total != nullptr) *total = kept;
  }

  /// For the CPU, where a branch on the mask would often be mispredicted. While there is room, each
  /// value is written, and one that is not kept is overwritten by the next.
  state emit_run(state kept, const void* const* planes, index first, int count,
                 void* target) const {
    const T* const values = static_cast<const T*>(planes[0]) + first;
    const bool* const flags = static_cast<const bool*>(planes[1]) + first;
    T* const results = static_cast<T*>(target);
    const index end = room;
    compacted done{};
    if constexpr (sizeof(T) == 4 || sizeof(T) == 8)
      done =
          active_kernels().compact[sizeof(T) / 8](results + kept, end - kept, values, flags, count);
    kept += done.kept;
    for (int i = done.read; i < count && kept < end; ++i) {
      results[kept] = values[i];
      kept += flags[i] ? 1 : 0;
    }
    emit_total(kept);
    return kept;
  }

  index room;
  index* total;
};

struct flag_kept {
  template <class X, class Mask>
  constexpr auto operator()(const X& x, const Mask& mask) const {
    // The select keeps a value that is filtered out from raising an error.
    const auto if_kept = [&]<class Part>(const Part& part) {
      if constexpr (is_opaque<Part>) {
        return part;
      } else {
        return where(mask, part, Part());
      }
    };
    return tuple<X, Mask>(map_parts<X>(if_kept, x), mask);
  }
};

}  // namespace detail

inline namespace DOTCAST_BUILD {

/// The elements where `mask` holds, in row-major order. A mask of the leading axes alone keeps
/// whole rows. Waits for their number.
template <array_like E, detail::integer_array Mask>
auto filter(const E& e, const Mask& mask) {
  using namespace detail;
  using T = value_t<E>;
  constexpr int masked = std::min(Mask::rank, E::rank);
  check_same_shape("filter", shape_view(e.shape()).first(masked), mask.shape());
  const auto row = folded_shape<E::rank - masked>(e.shape(), all_axes(masked));
  const auto flagged = broadcast_formula<flag_kept>(e, mask);
  const fold_input<tuple<T, bool>, std::remove_const_t<decltype(flagged)>> input("filter", flagged);
  const auto compact = [&](buffer* memory, index room, index* total) {
    const compactor<T> scanner{{}, room, total};
    run(make_scan_job(input.code(), input.source(false), scanner, all_axes(E::rank),
                      {element_type_of<T>, {}, memory}),
        input.where());
  };
  if (auto room = filter_room::for_all(input.source(false), input.where())) {
    compact(room->memory(), e.size(), room->total());
    const auto [memory, size] = room->kept();
    return make_array<T>(memory, row_major(inserted(row, 0, size / size_of(row))));
  }
  auto kept = allocate_array<T>("filter", inserted(row, 0, dotcast::count(mask)), input.where());
  compact(access::storage(kept).get(), kept.size(), nullptr);
  return kept;
}

/// The row-major indices at which `mask` holds.
template <detail::integer_array Mask>
array<index, 1> findall(const Mask& mask) {
  return filter(detail::generated("findall", detail::position_reader<index>{}, mask.shape()), mask);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
