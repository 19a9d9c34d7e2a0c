// Reads the result of a nested reduction, such as the distances between all pairs of points. If it
// was too large to store, each element is computed where it is read.
#pragma once

#include "dotcast/runtime/plan/fused.hpp"
#include "dotcast/runtime/plan/lines.hpp"

namespace dotcast::detail {

/// The folded axes and then the kept ones, each kind with its last axis first.
struct nested_axes {
  int folded, rank;
  /// How many values go into an element.
  index depth;
  index extents[max_rank];
};

struct nested_input {
  void* data;
  int size;
  index origin;
  index strides[max_rank];
};

/// Merges the axes of a reduction where strides allow, and describes its `inputs` on them.
nested_axes lay_out_nested(const producer& source, axis_set axes, std::span<nested_input> inputs);

/// The deepest reduction that a GPU computes in tiles.
inline constexpr index max_tile_depth = 1024;

/// A tile has many states in registers, so it takes the `plain` form of a reducer that has one.
template <class Reducer>
DOTCAST_INLINE auto for_tiles(const Reducer& reducer) {
  if constexpr (requires { typename Reducer::plain; }) {
    return typename Reducer::plain{};
  } else {
    return reducer;
  }
}

/// Offsets are row-major positions in the result, and `data` is null unless that was stored.
template <class Fused, class Reducer>
struct nested_reader {
  using element = typename Reducer::result;
  static constexpr int input_count = Fused::input_count;
  using offsets = pack<index, input_count>;
  static constexpr bool has_packets = false;
  static constexpr bool has_effects = Fused::has_effects || Reducer::has_effects;
  static constexpr int cost = 250 + Fused::cost;

  Fused code;
  Reducer reducer;
  nested_axes axes;
  pack<nested_input, input_count> inputs;

  DOTCAST_INLINE element at(const void* data, index offset) const {
    return data == nullptr ? compute(offset) : static_cast<const element*>(data)[offset];
  }

  /// Where each input has the first value of an element.
  DOTCAST_INLINE offsets start_of(index offset) const {
    offsets start = offsets_on(axes.folded, offset);
    DOTCAST_UNROLL
    for (int t = 0; t < input_count; ++t) start[t] += inputs[t].origin;
    return start;
  }

  /// The offsets of the point with this number, on the axes from `first_axis` on.
  DOTCAST_INLINE offsets offsets_on(int first_axis, index number) const {
    offsets sums{};
    DOTCAST_NO_UNROLL
    for (int axis = first_axis; number != 0; ++axis) {
      const index coordinate = number % axes.extents[axis];
      number /= axes.extents[axis];
      DOTCAST_UNROLL
      for (int t = 0; t < input_count; ++t) sums[t] += coordinate * inputs[t].strides[axis];
    }
    return sums;
  }

 private:
  /// An element must round alike here and in a tile, or it would not equal its line's minimum.
  DOTCAST_OUT_OF_LINE element compute(index offset) const {
    constexpr std::make_index_sequence<input_count> numbers{};
    if (DOTCAST_HOST_OR_DEVICE(false, axes.depth <= max_tile_depth))
      return fold_line(for_tiles(reducer), start_of(offset), numbers);
    return fold_line(reducer, start_of(offset), numbers);
  }

  template <class Folding, std::size_t... I>
  DOTCAST_INLINE element fold_line(const Folding& folding, const offsets& start,
                                   std::index_sequence<I...> /*numbers*/) const {
    auto state = folding.identity();
    for (index first = 0; first < axes.depth; first += axes.extents[0]) {
      const offsets run = offsets_on(0, first);
      DOTCAST_NO_UNROLL
      for (index k = 0; k < axes.extents[0]; ++k) {
        const auto results = code.function(
            {{detail::at<I>(code.readers)
                  .at(inputs[I].data, start[I] + run[I] + k * inputs[I].strides[0])}...});
        state =
            folding.fold(state, pack<typename Reducer::input, 1>{{unwrap(results)}}, first + k, 0);
      }
    }
    return folding.finish(state, axes.depth);
  }
};

template <class Reader>
inline constexpr bool is_nested_reader = false;
template <class Fused, class Reducer>
inline constexpr bool is_nested_reader<nested_reader<Fused, Reducer>> = true;

}  // namespace dotcast::detail
