// Elementary functions of a complex number: each is a formula and its derivative.
#pragma once

#include "dotcast/dsl/trace/math/complex_formulas.hpp"

namespace dotcast {
namespace detail {

/// Reflects in the line y = x, which turns sinh into sin, asin into asinh, and so on.
template <class T>
DOTCAST_INLINE constexpr complex<T> swapped(const complex<T>& z) {
  return {z.imag(), z.real()};
}

// The derivatives below have rules too, because their factors' slopes would cancel near 0.

/// 1 / cosh(z)^2, where `tangent` is tanh(z).
template <class Z>
DOTCAST_HOST_DEVICE constexpr Z tanh_slope(const Z& z, const Z& tangent) {
  const auto formula = [&] {
    const Z secant = short_reciprocal(cosh(z));
    return secant * secant;
  };
  return with_partials(formula, by(z, [&](const auto& r) { return -2 * tangent * r; }));
}

/// 1 / sqrt(1 - z^2), on the side of the cut that the sign of a zero names.
template <class Z>
DOTCAST_HOST_DEVICE constexpr Z asin_slope(const Z& z) {
  return with_partials([&] { return short_reciprocal(sqrt(1 - z) * sqrt(1 + z)); },
                       by(z, [&](const auto& r) { return z * r * r * r; }));
}

template <class Z>
DOTCAST_HOST_DEVICE constexpr Z acosh_slope(const Z& z) {
  const Z slope = asin_slope(z);
  return copysign(1, z.imag()) * Z(slope.imag(), -slope.real());
}

/// 1 / (1 - z^2)
template <class Z>
DOTCAST_HOST_DEVICE constexpr Z atanh_slope(const Z& z) {
  return with_partials([&] { return short_reciprocal(1 - z) * short_reciprocal(1 + z); },
                       by(z, [&](const auto& r) { return 2 * (z * r) * r; }));
}

}  // namespace detail

// `r` is the result.
#define DOTCAST_ANALYTIC(name, derivative)                                                     \
  template <class T>                                                                           \
  DOTCAST_INLINE constexpr complex<T> name(const complex<T>& z) {                              \
    using namespace detail;                                                                    \
    if constexpr (traced_real<T>) {                                                            \
      return with_partials([&] { return formula(op_tag<op::name>{}, z); },                     \
                           by(z, [&]([[maybe_unused]] const auto& r) { return derivative; })); \
    } else {                                                                                   \
      return formula(op_tag<op::name>{}, z);                                                   \
    }                                                                                          \
  }
DOTCAST_ANALYTIC(exp, r)
DOTCAST_ANALYTIC(log, short_reciprocal(z))
DOTCAST_ANALYTIC(sqrt, short_reciprocal(2 * r))
DOTCAST_ANALYTIC(sinh, cosh(z))
DOTCAST_ANALYTIC(cosh, sinh(z))
DOTCAST_ANALYTIC(tanh, tanh_slope(z, r))
DOTCAST_ANALYTIC(asin, asin_slope(z))
DOTCAST_ANALYTIC(acos, -asin_slope(z))
DOTCAST_ANALYTIC(acosh, acosh_slope(z))
DOTCAST_ANALYTIC(atanh, atanh_slope(z))
#undef DOTCAST_ANALYTIC

template <class T>
DOTCAST_INLINE constexpr complex<T> sin(const complex<T>& z) {
  return detail::swapped(sinh(detail::swapped(z)));
}

template <class T>
DOTCAST_INLINE constexpr complex<T> cos(const complex<T>& z) {
  return conj(cosh(detail::swapped(z)));
}

template <class T>
DOTCAST_INLINE constexpr complex<T> tan(const complex<T>& z) {
  return detail::swapped(tanh(detail::swapped(z)));
}

template <class T>
DOTCAST_INLINE constexpr complex<T> asinh(const complex<T>& z) {
  return detail::swapped(asin(detail::swapped(z)));
}

template <class T>
DOTCAST_INLINE constexpr complex<T> atan(const complex<T>& z) {
  return detail::swapped(atanh(detail::swapped(z)));
}

namespace detail {

template <class Z, class W>
DOTCAST_INLINE constexpr Z power_by_logarithm(const Z& z, const W& exponent) {
  return where(both(z == 0, real(exponent) > 0), 0, exp(exponent * log(z)));
}

/// Whole quarter turns are taken out of z and counted as integers, so that the power of a number
/// on an axis is on the right axis for any n.
template <class Z, class N>
DOTCAST_INLINE constexpr Z large_power(const Z& z, N n) {
  const auto is_steep = abs(z.real()) < abs(z.imag());
  const Z flat = where(is_steep, Z(z.imag(), -z.real()), z);
  const auto is_left = flat.real() < 0;
  const Z power = power_by_logarithm(Z(where(is_left, -flat, flat)), n);
  const auto turns = (where(is_steep, 1, 0) + where(is_left, 2, 0)) * cast<int>(n & 3);
  const Z turned = where((turns & 1) != 0, Z(-power.imag(), power.real()), power);
  return where((turns & 2) != 0, -turned, turned);
}

template <class T, class W>
DOTCAST_HOST_DEVICE constexpr complex<T> general_power(const complex<T>& z, const W& exponent) {
  using Z = complex<T>;
  const Z w(T(real(exponent)), T(imag(exponent)));
  return with_partials([&] { return Z(where(exponent == 0, 1, power_by_logarithm(z, exponent))); },
                       by(z, [&](const auto&) { return power_term_by_base(Z(1), z, w, 0); }),
                       by(w, [&](const auto&) { return power_term(Z(1), z, w, 1); }));
}

}  // namespace detail

/// Its own derivatives call this overload, so its type cannot be deduced.
template <class T>
DOTCAST_INLINE constexpr complex<T> pow(const complex<T>& base, const complex<T>& exponent) {
  return detail::general_power(base, exponent);
}

template <class X, class Y>
  requires detail::complex_pair<X, Y>
DOTCAST_INLINE constexpr auto pow(X base, Y exponent) {
  using namespace detail;
  using T = part_type<X, Y>;
  using Z = complex<T>;
  const Z z(T(real(base)), T(imag(base)));
  if constexpr (integer_number<Y>) {
    const Z power = multiplied_power(z, exponent);
    const auto is_negative = both(exponent != 0, !(exponent > 0));
    return where(is_small_power(exponent),
                 where(is_negative, inverted_power(power, z, exponent), power),
                 large_power(z, exponent));
  } else {
    return general_power(z, exponent);
  }
}

}  // namespace dotcast
