// Branch-free series for arguments known to be in range. Every multiply-add is spelled out, so
// that all compilers round alike.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "dotcast/runtime/core/half.hpp"

namespace dotcast::detail {

// A GPU's own approximations for float are good to an ulp or two, away from subnormals.

template <class T>
DOTCAST_INLINE T quick_divide(T x, T y) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(y));
    return x * y;
  }
#endif
  return x / y;
}

template <class T>
DOTCAST_INLINE T quick_sqrt(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
#endif
  return std::sqrt(x);
}

/// `Factor` times the natural logarithm of a positive normal number. A power of two costs nothing.
template <int Factor, class T>
DOTCAST_INLINE T series_log(T x) {
  constexpr bool is_float = std::is_same_v<T, float>;
  using integer = std::conditional_t<is_float, std::int32_t, std::int64_t>;
  constexpr int fraction_bits = is_float ? 23 : 52;
  const auto root_half = bits_as<integer>(static_cast<T>(0.70710678118654752));
  const integer exponent = (bits_as<integer>(x) - root_half) >> fraction_bits;
  const T near_one = bits_as<T>(bits_as<integer>(x) - exponent * (integer{1} << fraction_bits));

  // log(m) = 2 atanh((m - 1) / (m + 1))
  const T ratio = quick_divide(near_one - 1, near_one + 1);
  constexpr int last = is_float ? 9 : 21;
  const T square = ratio * ratio;
  T sum = T{2 * Factor} / last;
  DOTCAST_UNROLL
  for (int k = last - 2; k > 0; k -= 2)
    sum = std::fma(sum, square, T{2 * Factor} / static_cast<T>(k));
  const auto scale = static_cast<T>(static_cast<std::int32_t>(exponent));
  return std::fma(scale, static_cast<T>(Factor * 0.69314718055994531), ratio * sum);
}

/// The sum of (-square)^k / (First + 2k)!: cos(x) from 0 and sin(x) / x from 1, for |x| <= pi / 4.
template <int First, class T>
DOTCAST_INLINE T alternating_series(T square, double factorial = 1) {
  const auto coefficient = static_cast<T>(1 / factorial);
  if constexpr (First >= (std::is_same_v<T, float> ? 9 : 16)) {
    return coefficient;
  } else {
    const T rest = alternating_series<First + 2>(square, factorial * (First + 1) * (First + 2));
    return std::fma(rest, -square, coefficient);
  }
}

}  // namespace dotcast::detail
