// The reducer of var and stddev.
#pragma once

#include "dotcast/dsl/verbs/reducers/combining.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/math/extended.hpp"

namespace dotcast::detail {

/// Chan, Golub and LeVeque's update, which never subtracts large sums.
template <class T, bool TakesRoot>
struct variance_reducer : commutative {
  static constexpr bool prefers_runs = true;
  static constexpr bool is_float = std::is_same_v<T, float>;
  using input = T;
  using result = T;
  /// Holds a sum of squares of any T.
  using wide = std::conditional_t<is_float, double, extended<double>>;
  using state = moments<wide>;

  index lost_degrees;

  DOTCAST_INLINE state identity() const { return {}; }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
#ifdef __CUDA_ARCH__
    if constexpr (is_float) return merge_without_branches(a, b);
#endif
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const double count = a.count + b.count;
    const double share = b.count / count;
    const double gap = b.mean - a.mean;
    if constexpr (!is_float) {
      if (dotcast::isinf(gap)) {
        const wide wide_gap{b.mean / 2 - a.mean / 2, 1};
        return {count, a.mean * (a.count / count) + b.mean * share,
                a.squares + b.squares + wide_gap * wide_gap * wide{a.count * share}};
      }
    }
    return {count, a.mean + gap * share,
            a.squares + b.squares + wide{gap} * wide{gap} * wide{a.count * share}};
  }

  template <int N>
  DOTCAST_INLINE state fold(const state& so_far, const pack<T, N>& values, index, index) const {
    // Squares that are smaller than this may have lost digits, and larger ones have overflowed.
    // These powers of two bring either kind into range.
    constexpr T smallest = is_float ? 0x1p-80 : 0x1p-900;
    constexpr T up = is_float ? 0x1p90 : 0x1p600;
    constexpr T down = is_float ? 0x1p-70 : 0x1p-520;
    const auto [centre, squares] = moments_of(values, 1, 1);
    state run{N, static_cast<double>(values[0]) + centre, wide{squares}};
    if (N > 1 && !(squares > smallest && squares < infinity<T>)) [[unlikely]] {
      const T before = squares <= smallest ? 1 : down;
      const T after = squares <= smallest ? up : 1;
      const auto [scaled_centre, scaled_squares] = moments_of(values, before, after);
      const double unit = squares <= smallest ? 1 / double{up} : 1 / double{down};
      run.mean = (static_cast<double>(values[0] * before) + scaled_centre / double{after}) / before;
      run.squares = wide{scaled_squares} * wide{unit} * wide{unit};
    }
    return merge(so_far, run);
  }

  void fold_rows(state* all, const T* values, int lines, int length, index pitch) const
    requires is_float
  {
    active_kernels().add_moments(all, values, lines, length, pitch);
  }

  DOTCAST_INLINE result finish(const state& all, index count) const {
    if (count == 0 || count <= lost_degrees) return not_a_number<T>;
    const auto degrees = static_cast<double>(count - lost_degrees);
    if constexpr (is_float) {
      return static_cast<T>(TakesRoot ? dotcast::sqrt(all.squares / degrees)
                                      : all.squares / degrees);
    } else {
      const auto [fraction, exponent] = all.squares;
      if (!TakesRoot) return wide{fraction / degrees, exponent}.value();
      return wide{dotcast::sqrt(fraction * (exponent % 2 == 0 ? 1 : 2) / degrees), exponent >> 1}
          .value();
    }
  }

 private:
#ifdef __CUDA_ARCH__
  /// Lets a run of merges overlap their loads and reciprocals, which a precise division would not.
  /// An empty state is all zeros.
  DOTCAST_KERNEL_PART static state merge_without_branches(const state& a, const state& b) {
    const double count = a.count + b.count;
    double inverse;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(count));
    // Two of Newton's steps take it from 20 bits to all.
    inverse += inverse * fma(-count, inverse, 1.0);
    inverse += inverse * fma(-count, inverse, 1.0);
    const double share = b.count * inverse;
    const double gap = b.mean - a.mean;
    const bool has_both = a.count != 0 && b.count != 0;
    return {count, has_both ? a.mean + gap * share : a.mean + b.mean,
            a.squares + b.squares + (has_both ? gap * gap * (a.count * share) : 0)};
  }
#endif

  /// The mean of the distances from the first value, and their squares about it. Values are scaled
  /// `before` the subtraction, and distances `after` it.
  template <int N>
  DOTCAST_INLINE static tuple<T, T> moments_of(const pack<T, N>& values, T before, T after) {
    pack<T, N> spread;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) spread[i] = (values[i] * before - values[0] * before) * after;
    const T centre = add_all(spread) / N;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) spread[i] = (spread[i] - centre) * (spread[i] - centre);
    return {centre, add_all(spread)};
  }
};

}  // namespace dotcast::detail
