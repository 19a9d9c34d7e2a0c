// dc::gather, dc::filter and dc::findall.
#pragma once

#include "dotcast/dsl/verbs/reductions.hpp"

namespace dotcast {
namespace detail {

/// Where the line along the gathered axis starts.
struct line_start {
  const void* data;
  index offset;
};

struct line_reader {
  using element = line_start;
  static constexpr bool has_packets = false;
  static constexpr int cost = 0;

  DOTCAST_INLINE line_start at(const void* data, index offset) const { return {data, offset}; }
};

template <class Reader>
struct pick_from_line {
  Reader reader;
  index extent, stride;

  DOTCAST_INLINE typename Reader::element operator()(line_start line, index wanted,
                                                     index position) const {
    if (wanted >= 0 && wanted < extent) return reader.at(line.data, line.offset + wanted * stride);
    raise({fault_kind::gather, wanted, 0, extent, position});
    return {};
  }
};

/// `values` with those of `middle` in place of its entry at `axis`.
template <std::size_t Rank, std::size_t Middle>
auto spliced(const std::array<index, Rank>& values, int axis,
             const std::array<index, Middle>& middle) {
  std::array<index, Rank - 1 + Middle> all{};
  const auto before = static_cast<std::size_t>(axis);
  for (std::size_t k = 0; k != all.size(); ++k) {
    all[k] = k < before                   ? values[k]
             : k - before < middle.size() ? middle[k - before]
                                          : values[k + 1 - Middle];
  }
  return all;
}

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

  DOTCAST_INLINE void emit(state kept, const input& flagged, void* target) const {
    // The mask is computed twice, and a direct function need not give the same answer both times.
    if (at<1>(flagged) && kept <= room) static_cast<T*>(target)[kept - 1] = at<0>(flagged);
  }

  index room;
};

struct flag_kept {
  template <class X, class Mask>
  constexpr auto operator()(const X& x, const Mask& mask) const {
    // The select keeps a value that is filtered out from raising an error.
    if constexpr (is_opaque<X>) {
      return tuple<X, Mask>(x, mask);
    } else {
      return tuple<X, Mask>(where(mask, x, X()), mask);
    }
  }
};

}  // namespace detail

/// Lazily, the slices of `a` along `axis` that `indices` names. Their axes take its place.
template <array_like A, detail::integer_array Indices>
  requires(A::rank > 0)
auto gather(const A& a, const Indices& indices, index axis = 0) {
  using namespace detail;
  constexpr int rank = A::rank - 1 + Indices::rank;
  const int along = resolve_axis("gather", axis, A::rank);
  const auto shape = spliced(a.shape(), along, indices.shape());
  const auto wanted = shifted<rank>(indices, along);
  const auto positions = generated("gather", position_reader<index>{}, shape);

  // Each array of an expression is gathered, so only the wanted elements are ever computed.
  const auto gather_leaf =
      [&]<class Reader, int LeafRank>(const array_leaf<Reader, LeafRank>& leaf) {
        const layout<A::rank> whole = stretch(leaf.positions, a.shape());
        const layout<rank> starts{shape, spliced(whole.strides, along, shape_t<Indices::rank>{}),
                                  whole.offset};
        const auto lines = access::make_expression(
            array_leaf<line_reader, rank>{{}, starts, leaf.storage, leaf.version}, shape);
        const auto k = static_cast<std::size_t>(along);
        return tree_of(dotcast::broadcast(
            direct(pick_from_line<Reader>{leaf.reader, whole.shape[k], whole.strides[k]}), lines,
            wanted, positions));
      };
  return access::make_expression(map_arrays(tree_of(a), gather_leaf), shape);
}

inline namespace DOTCAST_BUILD {

/// A vector of the elements where `mask` holds, in row-major order. Waits for their number.
template <array_like E, detail::integer_array Mask>
auto filter(const E& e, const Mask& mask) {
  using namespace detail;
  using T = value_t<E>;
  check_same_shape("filter", e.shape(), mask.shape());
  const auto flagged = broadcast_formula<flag_kept>(e, mask);
  const fold_input<tuple<T, bool>, std::remove_const_t<decltype(flagged)>> input("filter", flagged);
  const compactor<T> scanner{{}, dotcast::count(mask)};
  auto kept = allocate_array<T>("filter", std::array{scanner.room}, input.where());
  const operand target{element_type_of<T>, {}, access::storage(kept).get()};
  run_scan(input.job(false), scan_by(input.code(), scanner, all_axes(E::rank), target),
           input.where());
  return kept;
}

/// The row-major indices at which `mask` holds.
template <detail::integer_array Mask>
array<index, 1> findall(const Mask& mask) {
  return filter(detail::generated("findall", detail::position_reader<index>{}, mask.shape()), mask);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
