// Reads the result of a nested reduction, such as the distances between all pairs of points. If it
// was too large to store, each element is computed where it is read.
#pragma once

#include "dotcast/runtime/core/fast_divisor.hpp"
#include "dotcast/runtime/plan/fused.hpp"
#include "dotcast/runtime/plan/lines.hpp"

namespace dotcast::detail {

/// The folded axes and then the kept ones, each kind with its last axis first.
struct nested_axes {
  int folded, rank;
  /// How many values go into an element.
  index depth;
  index extents[max_rank];
  /// Whether one shallow axis is folded, and the inputs' offsets fit 32 bits.
  bool is_narrow;
  /// Whether the result's offsets do too.
  bool has_narrow_result;
  fast_divisor<int> divisors[max_rank];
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
  static constexpr bool computes_together = true;
  static constexpr bool has_effects = Fused::has_effects || Reducer::has_effects;
  static constexpr int cost = 250 + Fused::cost;

  Fused code;
  Reducer reducer;
  nested_axes axes;
  pack<nested_input, input_count> inputs;

  DOTCAST_INLINE element at(const void* data, index offset) const {
    return data == nullptr ? compute(offset) : static_cast<const element*>(data)[offset];
  }

  /// For a GPU.
  template <int N>
  DOTCAST_INLINE pack<element, N> at_each(const void* data, const pack<index, N>& places) const {
    if (data == nullptr && axes.is_narrow)
      return fold_together(narrow_starts(places), std::make_index_sequence<input_count>{});
    pack<element, N> elements;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) elements[i] = at(data, places[i]);
    return elements;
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
  using narrow_offsets = pack<int, input_count>;

  template <int N>
  DOTCAST_INLINE pack<narrow_offsets, N> narrow_starts(const pack<index, N>& places) const {
    pack<narrow_offsets, N> starts;
    pack<int, N> rests;
    const auto move = [&](int i, int axis, int coordinate) {
      DOTCAST_UNROLL
      for (int t = 0; t < input_count; ++t)
        starts[i][t] += coordinate * static_cast<int>(inputs[t].strides[axis]);
    };
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) {
      DOTCAST_UNROLL
      for (int t = 0; t < input_count; ++t) starts[i][t] = static_cast<int>(inputs[t].origin);
      const auto place = static_cast<int>(places[i]);
      rests[i] = axes.has_narrow_result ? axes.divisors[1].divide(place).quotient
                                        : static_cast<int>(places[i] / axes.extents[1]);
      move(i, 1, static_cast<int>(places[i] - index{rests[i]} * axes.divisors[1].divisor));
    }
    DOTCAST_NO_UNROLL
    for (int axis = 2; axis < axes.rank; ++axis) {
      DOTCAST_UNROLL
      for (int i = 0; i < N; ++i) {
        const auto [rest, coordinate] = axes.divisors[axis].divide(rests[i]);
        rests[i] = rest;
        move(i, axis, coordinate);
      }
    }
    return starts;
  }

  template <int N, std::size_t... I>
  DOTCAST_INLINE pack<element, N> fold_together(const pack<narrow_offsets, N>& starts,
                                                std::index_sequence<I...> /*numbers*/) const {
    const auto folding = for_tiles(reducer);
    pack<decltype(folding.identity()), N> states;
    DOTCAST_UNROLL
    for (auto& state : states.items) state = folding.identity();
    DOTCAST_NO_UNROLL
    for (int k = 0; k < static_cast<int>(axes.depth); ++k) {
      DOTCAST_UNROLL
      for (int i = 0; i < N; ++i) {
        const auto results = code.function(
            {{detail::at<I>(code.readers)
                  .at(inputs[I].data,
                      starts[i][I] + k * static_cast<int>(inputs[I].strides[0]))}...});
        states[i] =
            folding.fold(states[i], pack<typename Reducer::input, 1>{{unwrap(results)}}, k, 0);
      }
    }
    pack<element, N> elements;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) elements[i] = folding.finish(states[i], axes.depth);
    return elements;
  }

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
