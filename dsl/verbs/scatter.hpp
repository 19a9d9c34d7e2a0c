// dc::scatter and its combining forms: the inverse of dc::gather, in place.
#pragma once

#include "dotcast/dsl/expression/gather.hpp"
#include "dotcast/dsl/verbs/binners/labels.hpp"
#include "dotcast/dsl/verbs/reductions.hpp"
#include "dotcast/runtime/engines/scatter.hpp"
#include "dotcast/runtime/gpu/atomics.hpp"

namespace dotcast {
namespace detail {

/// Its indices have been through `keep_last_indices`.
struct overwriting {
  static constexpr bool checks_indices = false;

  template <class T>
  DOTCAST_INLINE static void update(T* to, const T& value) {
    *to = value;
  }
};

template <op Code>
struct combining {
  static constexpr bool checks_indices = true;

  /// A vec or a complex number is combined part by part.
  template <class T>
  DOTCAST_INLINE static void update(T* to, const T& value) {
    using number = real_t<number_in_t<T>>;
    constexpr int count = part_count<T>;
    const auto parts = bits_as<pack<number, count>>(value);
    DOTCAST_UNROLL
    for (int k = 0; k < count; ++k) combine_into<Code>(reinterpret_cast<number*>(to) + k, parts[k]);
  }
};

/// Takes an index, the offset of its line and a value, and keeps nothing.
template <class Index, class T, class Update>
struct scatter_reducer : commutative {
  static constexpr bool has_effects = Update::checks_indices;
  static constexpr bool needs_positions = Update::checks_indices;
  using input = tuple<Index, index, T>;
  using state = bool;
  using result = bool;

  T* destination;
  index extent, stride;

  DOTCAST_INLINE state identity() const { return false; }
  DOTCAST_INLINE state merge(state, state) const { return false; }
  DOTCAST_INLINE result finish(state, index) const { return false; }

  template <int N>
  DOTCAST_INLINE state fold(state, const pack<input, N>& writes, index position, index step) const {
    // A fault for each element would make a kernel spill registers.
    int first_bad = N;
    Index bad_index = 0;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) {
      const Index wanted = at<0>(writes[i]);
      if (wanted >= 0 && wanted < extent) {
        Update::update(destination + at<1>(writes[i]) + wanted * stride, at<2>(writes[i]));
      } else if (first_bad == N) {
        first_bad = i;
        bad_index = wanted;
      }
    }
    if (has_effects && first_bad < N) refuse_index(bad_index, extent, position + first_bad * step);
    return false;
  }
};

inline namespace DOTCAST_BUILD {

/// False, and nothing is written, if `indices` or `x` may read the destination. They cannot if that
/// `is_new`.
template <class Update, class T, int Rank, class Indices, class X>
bool try_scatter(const char* name, const array<T, Rank>& destination, const Indices& indices,
                 const X& x, int axis, bool is_new) {
  constexpr int rank = Rank - 1 + Indices::rank;
  const auto k = static_cast<std::size_t>(axis);
  const auto shape = spliced(destination.shape(), axis, indices.shape());
  check_shape(name, shape);
  check_fits(name, broadcast_shape_of(x), shape);
  const layout<Rank>& positions = access::positions(destination);
  const auto line_starts = [&] {
    if constexpr (Rank == 1) {
      return positions.offset;
    } else {
      const auto strides = spliced(positions.strides, axis, shape_t<Indices::rank>{});
      return make_expression(
          array_leaf<position_reader<index>, rank>{{}, {shape, strides, positions.offset}, nullptr},
          shape);
    }
  }();
  const auto writes =
      broadcast_formula<make_tuple_of>(shifted<rank>(indices, axis), line_starts, x);

  const operand target = operand_of(destination);
  using reducer_type = scatter_reducer<label_t<value_t<Indices>>, T, Update>;
  const reducer_type reducer{
      {}, reinterpret_cast<T*>(target.data()), positions.shape[k], positions.strides[k]};
  const fold_input<typename reducer_type::input, std::remove_const_t<decltype(writes)>> input(
      name, writes, destination.device());
  const producer source = input.source(reducer_type::has_effects);
  if (!is_new && reads_from(source, target)) return false;
  run_scatter(make_reduce_job<false>(input.code(), source, reducer,
                                     all_axes(decltype(writes)::rank), {element_type_of<bool>, {}}),
              target);
  return true;
}

/// As in dc::assign, the result is as if all reads came before all writes.
template <class Update, class T, int Rank, class Indices, class X>
void scatter_with(const char* name, const array<T, Rank>& destination, const Indices& indices,
                  const X& x, int axis) {
  if (try_scatter<Update>(name, destination, indices, x, axis, false)) return;
  const auto updated = dotcast::copy(destination);
  try_scatter<Update>(name, updated, indices, x, axis, true);
  access::storage(destination)->note_write();
  copy_elements(operand_of(updated), operand_of(destination));
}

template <class Update, class T, int Rank, class Indices, class X>
void checked_scatter(const char* name, const array<T, Rank>& destination, const Indices& indices,
                     const X& x, index axis) {
  static_assert(!std::is_const_v<T>,
                "dotcast: an array of const elements is read-only. Write to dc::copy(a).");
  const int along = resolve_axis(name, axis, Rank);
  check_scatter_target(name, operand_of(destination));
  if constexpr (std::is_const_v<T>) {
    return;
  } else if constexpr (Update::checks_indices) {
    scatter_with<Update>(name, destination, indices, x, along);
  } else {
    const auto last = evaluate_beside<index>(name, indices, destination.device());
    keep_last_indices(operand_of(last), destination.shape()[static_cast<std::size_t>(along)]);
    scatter_with<Update>(name, destination, last, x, along);
  }
}

}  // namespace DOTCAST_BUILD
}  // namespace detail

// The last column says which elements the destination may have.
#define DOTCAST_SCATTER(name, Update, ...)                                             \
  inline namespace DOTCAST_BUILD {                                                     \
  template <class T, int Rank, detail::integer_array Indices, detail::broadcastable X> \
    requires detail::indices_into<Indices, array<T, Rank>> && __VA_ARGS__              \
  void name(const array<T, Rank>& destination, const Indices& indices, const X& x,     \
            index axis = 0) {                                                          \
    detail::checked_scatter<detail::Update>(#name, destination, indices, x, axis);     \
  }                                                                                    \
  }
/// Writes `x` to what dc::gather(destination, indices, axis) reads. Of equal indices, the last
/// wins.
DOTCAST_SCATTER(scatter, overwriting, true)
DOTCAST_SCATTER(scatter_add, combining<detail::op::add>, detail::of_numbers<array<T, Rank>>)
DOTCAST_SCATTER(scatter_min, combining<detail::op::min>, detail::of_reals<array<T, Rank>>)
DOTCAST_SCATTER(scatter_max, combining<detail::op::max>, detail::of_reals<array<T, Rank>>)
#undef DOTCAST_SCATTER

}  // namespace dotcast
