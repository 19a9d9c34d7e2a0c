// The values of the elementary functions of a complex number, with C's branch cuts. The inverse
// functions and tanh follow Kahan's "Branch Cuts for Complex Elementary Functions".
#pragma once

#include <numbers>

#include "dotcast/dsl/trace/math/complex_arithmetic.hpp"

namespace dotcast::detail {

template <class T>
inline constexpr computed_t<T> ln2_of = std::numbers::ln2_v<computed_t<T>>;
template <class T>
inline constexpr computed_t<T> half_pi_of = std::numbers::pi_v<computed_t<T>> / 2;
/// Above this, exp may overflow although its product with a sine does not.
template <class T>
inline constexpr int exp_limit = std::is_same_v<computed_t<T>, float> ? 88 : 709;

/// A product in which zero wins over infinity and NaN.
template <class T>
DOTCAST_INLINE constexpr T times(const T& x, const T& y) {
  const T product = x * y;
  return where(both(isnan(product), one_of(x == 0, y == 0)), copysign(0, x) * copysign(1, y),
               product);
}

template <class T>
DOTCAST_INLINE constexpr T log_abs(const complex<T>& z) {
  const T scale = safe_scale(larger_part(z));
  const T log_scale =
      where(scale < 1, T(-2 * ln2_of<T>),
            where(scale > 1, T((sizeof(computed_t<T>) == 4 ? 48 : 400) * ln2_of<T>), 0));
  return log(abs(z * scale)) - log_scale;
}

/// cosh(z) if `Even`, else sinh(z).
template <bool Even, class T>
DOTCAST_INLINE constexpr complex<T> hyperbolic(const complex<T>& z) {
  // For large x, cosh(x) is 2 cosh(x / 2)^2, and the second factor comes last.
  const auto is_large = abs(z.real()) > exp_limit<T>;
  const T x = where(is_large, z.real() / 2, z.real());
  const T even = cosh(x);
  const T odd = sinh(x);
  const T rest = where(is_large, 2 * even, 1);
  const T real = times(Even ? even : odd, cos(z.imag())) * rest;
  const T imag = times(times(Even ? odd : even, sin(z.imag())), rest);
  return {where(both(isinf(x), isnan(real)), even, real), imag};
}

template <class T>
DOTCAST_INLINE constexpr complex<T> formula(op_tag<op::exp>, const complex<T>& z) {
  const auto is_large = z.real() > exp_limit<T>;
  const T size = exp(where(is_large, z.real() / 2, z.real()));
  const T rest = where(is_large, size, 1);
  const auto has_no_angle = both(isinf(z.real()), !isfinite(z.imag()));
  return {where(has_no_angle, size, size * cos(z.imag()) * rest),
          where(z.imag() == 0, z.imag(),
                where(z.real() == -infinity<float>, times(size, sin(z.imag())),
                      size * sin(z.imag()) * rest))};
}

template <class T>
DOTCAST_INLINE constexpr complex<T> formula(op_tag<op::log>, const complex<T>& z) {
  const T larger = larger_part(z);
  const T smaller = min(abs(z.real()), abs(z.imag()));
  const T near_one = log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2;
  return {where(both(larger > 0.5F, larger < 2), near_one, log_abs(z)), arg(z)};
}

template <class T>
DOTCAST_INLINE constexpr complex<T> formula(op_tag<op::sqrt>, const complex<T>& z) {
  const T scale = safe_scale(larger_part(z));
  const T larger = sqrt((abs(z.real()) * scale + abs(z * scale)) / 2) / sqrt(scale);
  const T smaller = where(larger == 0, 0, abs(z.imag()) / (2 * larger));
  const auto is_right = !(z.real() < 0);
  const complex<T> root(where(is_right, larger, smaller),
                        copysign(where(is_right, smaller, larger), z.imag()));
  return where(isinf(z.imag()), complex<T>(abs(z.imag()), z.imag()), root);
}

template <class T>
DOTCAST_INLINE constexpr complex<T> formula(op_tag<op::sinh>, const complex<T>& z) {
  return hyperbolic<false>(z);
}

template <class T>
DOTCAST_INLINE constexpr complex<T> formula(op_tag<op::cosh>, const complex<T>& z) {
  return hyperbolic<true>(z);
}

template <class T>
DOTCAST_INLINE constexpr complex<T> formula(op_tag<op::tanh>, const complex<T>& z) {
  const T x = z.real();
  const T tangent = tan(z.imag());
  const T secant_squared = 1 + tangent * tangent;
  const T sine = sinh(x);
  const T divisor = 1 + secant_squared * sine * sine;
  const complex<T> near(secant_squared * sqrt(1 + sine * sine) * sine / divisor, tangent / divisor);
  const T fading = exp(-abs(x));
  const T angle = 4 * tangent / secant_squared;
  const complex<T> far(copysign(1, x),
                       where(isinf(x), times(fading, angle), fading * angle * fading));
  const complex<T> result =
      where(both(abs(x) > (sizeof(computed_t<T>) == 4 ? 10 : 20), one_of(isinf(x), !isnan(angle))),
            far, near);
  return {where(x == 0, x, result.real()), where(z.imag() == 0, z.imag(), result.imag())};
}

template <class T>
struct arcs {
  T real_of_asin, real_of_acos, imag_of_asin;
};

template <class T>
DOTCAST_INLINE constexpr arcs<T> arcs_of(const complex<T>& z) {
  const complex<T> a = sqrt(1 - z);
  const complex<T> b = sqrt(1 + z);
  const T x = z.real();
  const T y = z.imag();
  const auto is_far = larger_part(z) > large<T>;
  const T cosine = where(is_far, abs(y), a.real() * b.real() - a.imag() * b.imag());
  const T angle = where(is_far, atan2(abs(y), x), 2 * atan2(a.real(), b.real()));
  const T near = asinh(a.real() * b.imag() - a.imag() * b.real());
  return {where(x == 0, x, atan2(x, cosine)), where(x == 0, T(half_pi_of<T>), angle),
          copysign(where(is_far, log_abs(z) + ln2_of<T>, near), y)};
}

template <class T>
DOTCAST_INLINE constexpr complex<T> formula(op_tag<op::asin>, const complex<T>& z) {
  const auto arcs = arcs_of(z);
  return {arcs.real_of_asin, arcs.imag_of_asin};
}

template <class T>
DOTCAST_INLINE constexpr complex<T> formula(op_tag<op::acos>, const complex<T>& z) {
  const auto arcs = arcs_of(z);
  return {arcs.real_of_acos, -arcs.imag_of_asin};
}

template <class T>
DOTCAST_INLINE constexpr complex<T> formula(op_tag<op::acosh>, const complex<T>& z) {
  const auto arcs = arcs_of(z);
  return {abs(arcs.imag_of_asin), copysign(arcs.real_of_acos, z.imag())};
}

template <class T>
DOTCAST_INLINE constexpr complex<T> formula(op_tag<op::atanh>, const complex<T>& z) {
  const T x = abs(z.real());
  const T y = z.imag();
  const T beside_pole = (ln2_of<T> - log(abs(y))) / 2;
  const T near = where(both(x == 1, abs(y) < 1 / large<T>), beside_pole,
                       log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4);
  const T half_size = abs(z / 2);
  const T far = where(isinf(z), 0, x / 4 / half_size / half_size);
  const auto is_far = larger_part(z) > large<T>;
  const T angle = where(both(is_far, one_of(isinf(y), !isnan(z))), copysign(half_pi_of<T>, y),
                        atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
  return {copysign(where(x == 0, 0, where(is_far, far, near)), z.real()), angle};
}

}  // namespace dotcast::detail
