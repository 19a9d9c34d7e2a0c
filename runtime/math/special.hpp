// Scalar forms of the functions that <cmath> lacks.
#pragma once

#include <cmath>

#include "dotcast/runtime/core/compiler.hpp"

namespace dotcast::detail::special {

double sinpi(double x);
double cospi(double x);
double erfinv(double x);
double normcdf(double x);
/// Unlike std::lgamma, writes no global sign, so threads can share it.
double lgamma(double x);

template <class T>
T rsqrt(T x) {
  return 1 / std::sqrt(x);
}

template <class T>
DOTCAST_HOST_DEVICE T ldexp(T x, T exponent) {
  constexpr T enough = 1 << 20;
  return std::ldexp(x, static_cast<int>(std::fmax(-enough, std::fmin(exponent, enough))));
}

/// CUDA's double hypot gives infinity for the largest double and a tiny one.
template <class T>
DOTCAST_INLINE T hypot(T x, T y) {
  const T length = std::hypot(x, y);
  if constexpr (sizeof(T) == 8) {
    const T larger = std::fmax(std::fabs(x), std::fabs(y));
    if (length > larger && std::fabs(x) + std::fabs(y) == larger) return larger;
  }
  return length;
}

inline constexpr int highest_polygamma_order = 12;

/// The n-th derivative of pi cot(pi x), which is a polynomial in cot(pi x).
template <class T>
DOTCAST_HOST_DEVICE T cotangent_derivative(int n, T x) {
  constexpr auto pi = static_cast<T>(3.14159265358979323846);
  T coefficients[highest_polygamma_order + 3] = {0, pi};
  for (int order = 1; order <= n; ++order) {
    T below = 0;
    for (int k = 0; k <= order + 1; ++k) {
      const T next = -pi * (T(k - 1) * below + T(k + 1) * coefficients[k + 1]);
      below = coefficients[k];
      coefficients[k] = next;
    }
  }
  const T cotangent = 1 / std::tan(pi * (x - std::rint(x)));
  T sum = coefficients[n + 1];
  for (int k = n; k >= 0; --k) sum = sum * cotangent + coefficients[k];
  return sum;
}

/// For x > 0: steps x up by the recurrence until the asymptotic series converges.
template <class T>
DOTCAST_HOST_DEVICE T positive_polygamma(int n, T x) {
  T factorial = 1;
  for (int k = 2; k <= n; ++k) factorial *= T(k);
  T sum = 0;
  for (; x < T(12 + 2 * n); x += 1) sum += std::pow(x, T(-n - 1));

  const T bernoulli[] = {T(1) / 6,  T(-1) / 30,     T(1) / 42, T(-1) / 30,
                         T(5) / 66, T(-691) / 2730, T(7) / 6};
  T series = (n == 0 ? -std::log(x) : 1 / T(n)) + T{0.5} / x;
  T term = T(n + 1) / (2 * x * x);
  for (int k = 1; k <= 7; ++k) {
    series += bernoulli[k - 1] * term;
    term *= T((n + 2 * k) * (n + 2 * k + 1)) / (T((2 * k + 1) * (2 * k + 2)) * x * x);
  }
  // The whole power may underflow where its product with the factorial does not.
  const T half_power = std::pow(x, T(-n) / 2);
  return (n % 2 == 0 ? -1 : 1) * (factorial * sum + factorial * series * half_power * half_power);
}

template <class T>
DOTCAST_HOST_DEVICE T polygamma(T order, T x) {
  const bool is_supported = order >= 0 && order <= highest_polygamma_order;
  if (!is_supported || order != std::rint(order)) return static_cast<T>(NAN);
  const auto n = static_cast<int>(order);
  if (!(x < 0)) return positive_polygamma(n, x);
  if (x == std::rint(x)) return static_cast<T>(NAN);
  const T mirrored = positive_polygamma(n, 1 - x);
  return (n % 2 == 0 ? mirrored : -mirrored) - cotangent_derivative(n, x);
}

}  // namespace dotcast::detail::special
