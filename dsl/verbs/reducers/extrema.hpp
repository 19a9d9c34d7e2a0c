// The reducers of minimum, maximum, argmin and argmax.
#pragma once

#include "dotcast/dsl/verbs/reducers/combining.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"

namespace dotcast::detail {

/// The value that loses against every other.
template <op Code, class T>
inline constexpr T weakest =
    std::is_floating_point_v<T> ? (Code == op::min ? infinity<T> : static_cast<T>(-infinity<T>))
    : Code == op::min           ? highest<T>
                                : lowest<T>;

/// A reduction has no order, so either of two zeros may win. That makes floats one instruction.
template <op Code>
struct combine_extrema {
  template <class T>
  DOTCAST_INLINE T operator()(T x, T y) const {
#if __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<T, float>) {
      if constexpr (Code == op::min) asm("min.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(y));
      if constexpr (Code == op::max) asm("max.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(y));
      return x;
    }
#endif
    return apply_op<Code>(x, y);
  }
};

/// `Code` is op::min or op::max.
template <op Code, class T, bool NeedsElements = true>
struct extremum_reducer : commutative {
  static constexpr bool needs_elements = NeedsElements;
  using input = computed_t<T>;
  using state = input;
  using result = T;

  DOTCAST_INLINE state identity() const { return weakest<Code, state>; }
  DOTCAST_INLINE state merge(state a, state b) const { return combine_extrema<Code>{}(a, b); }
  DOTCAST_INLINE result finish(state best, index) const { return static_cast<result>(best); }

  template <int N>
  DOTCAST_INLINE state fold(state so_far, const pack<input, N>& values, index, index) const {
    return merge(so_far, combine_all(values, combine_extrema<Code>{}));
  }

  /// Its vectors may overlap, since a value that is taken twice changes nothing.
  static constexpr bool takes_any_run = true;

  state fold_long_run(state so_far, const input* values, int count) const
    requires std::floating_point<input>
  {
    const vector_kernels& kernels = active_kernels();
    const extremum_kernel find =
        (Code == op::min ? kernels.least : kernels.greatest)[sizeof(input) / 8];
    return merge(so_far, static_cast<state>(find(values, count)));
  }

  state fold_long_run(state so_far, const input* values, int count) const
    requires std::integral<input>
  {
    pack<input, most_lanes> best;
    for (int k = 0; k < most_lanes; ++k) best[k] = values[count - most_lanes + k];
    for (int first = 0; first < count - most_lanes; first += most_lanes) {
      for (int k = 0; k < most_lanes; ++k) best[k] = merge(best[k], values[first + k]);
    }
    for (const input x : best.items) so_far = merge(so_far, x);
    return so_far;
  }
};

template <op Code, class T>
struct position_reducer : commutative {
  static constexpr bool needs_positions = true;
  static constexpr bool needs_elements = true;
  using input = computed_t<T>;
  using result = index;
  struct state {
    input best;
    index position;
  };

  DOTCAST_INLINE state identity() const { return {weakest<Code, input>, highest<index>}; }
  DOTCAST_INLINE result finish(const state& found, index) const { return found.position; }

  DOTCAST_INLINE static bool ties(input a, input b) { return a == b || (a != a && b != b); }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
    const bool takes_b = ties(a.best, b.best) ? a.position > b.position
                                              : ties(apply_op<Code>(a.best, b.best), b.best);
    return takes_b ? b : a;
  }

  template <int N>
  DOTCAST_INLINE state fold(const state& so_far, const pack<input, N>& values, index position,
                            index step) const {
    const input best = combine_all(values, combine_by<Code>{});
    if (!ties(apply_op<Code>(so_far.best, best), best)) return so_far;
    int first = N - 1;
    DOTCAST_UNROLL
    for (int i = N - 2; i >= 0; --i) first = ties(values[i], best) ? i : first;
    return merge(so_far, {best, position + first * step});
  }

  /// Finds each column's best row without a branch, so that the compiler vectorises.
  DOTCAST_VECTOR_PART void fold_columns(state* found, const input* values, int length, index pitch,
                                        index position, index step) const {
    input best[most_lanes];
    int rows[most_lanes] = {};
    for (int k = 0; k < most_lanes; ++k) best[k] = values[k];
    for (int row = 1; row < length; ++row) {
      for (int k = 0; k < most_lanes; ++k) {
        const input x = values[row * pitch + k];
        const bool loses = (Code == op::min ? best[k] <= x : x <= best[k]) | (best[k] != best[k]);
        rows[k] = loses ? rows[k] : row;
        best[k] = loses ? best[k] : x;
      }
    }
    for (int k = 0; k < most_lanes; ++k) {
      if (!(Code == op::min ? found[k].best < best[k] : best[k] < found[k].best))
        found[k] = merge(found[k], {best[k], position + rows[k] * step});
    }
  }
};

}  // namespace dotcast::detail
