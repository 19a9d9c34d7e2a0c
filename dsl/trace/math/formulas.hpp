// Real functions that are written in terms of others, once for plain and for traced numbers.
#pragma once

#include <cmath>

#include "dotcast/dsl/trace/math/own_derivatives.hpp"
#include "dotcast/dsl/trace/math/primitives.hpp"
#include "dotcast/runtime/device/fault.hpp"

namespace dotcast {

template <detail::real_number X>
DOTCAST_INLINE constexpr auto abs(X x) {
  return detail::apply_as<detail::op::abs, detail::arithmetic_t<X>>(x);
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto fabs(X x) {
  return detail::apply_as<detail::op::abs, detail::floating_t<X>>(x);
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto abs2(X x) {
  return x * x;
}

/// -1 or 1; a zero or NaN is returned as it is.
template <detail::real_number X>
DOTCAST_INLINE constexpr auto sign(X x) {
  using T = detail::arithmetic_t<X>;
  if constexpr (detail::floating_number<X>) {
    return where(abs(x) > 0, copysign(1, x), trunc(x));
  } else {
    return where(x > 0, 1, where(x == 0, T(0), T(-1)));
  }
}

template <detail::real_number X, detail::real_number Y>
DOTCAST_INLINE constexpr auto min(X x, Y y) {
  return detail::apply_as<detail::op::min, detail::common_t<X, Y>>(x, y);
}

template <detail::real_number X, detail::real_number Y>
DOTCAST_INLINE constexpr auto max(X x, Y y) {
  return detail::apply_as<detail::op::max, detail::common_t<X, Y>>(x, y);
}

template <detail::real_number X, detail::real_number Low, detail::real_number High>
DOTCAST_INLINE constexpr auto clamp(X x, Low low, High high) {
  return dotcast::min(dotcast::max(x, low), high);
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto isnan(X x) {
  return detail::apply_as<detail::op::not_equal, detail::arithmetic_t<X>, detail::like_t<bool, X>>(
      x, x);
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto isinf(X x) {
  return dotcast::fabs(x) == detail::infinity<float>;
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto isfinite(X x) {
  return dotcast::fabs(x) < detail::infinity<float>;
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto isnormal(X x) {
  using T = detail::computed_t<detail::floating_t<X>>;
  constexpr T smallest =
      std::is_same_v<detail::stored_t<X>, half> ? T{0x1p-14} : detail::smallest_normal<T>;
  return detail::both(dotcast::fabs(x) >= smallest, dotcast::isfinite(x));
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto signbit(X x) {
  return dotcast::copysign(1, x) < 0;
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto fpclassify(X x) {
  const auto finite = where(isnormal(x), FP_NORMAL, where(x == 0, FP_ZERO, FP_SUBNORMAL));
  return where(isnan(x), FP_NAN, where(isinf(x), FP_INFINITE, finite));
}

/// Unlike min and max, these ignore a NaN.
template <detail::real_number X, detail::real_number Y>
DOTCAST_INLINE constexpr auto fmin(X x, Y y) {
  using T = detail::floating_t<X, Y>;
  return where(detail::one_of(T(y) < T(x), isnan(x)), T(y), T(x));
}

template <detail::real_number X, detail::real_number Y>
DOTCAST_INLINE constexpr auto fmax(X x, Y y) {
  using T = detail::floating_t<X, Y>;
  return where(detail::one_of(T(x) < T(y), isnan(x)), T(y), T(x));
}

template <detail::real_number X, detail::real_number Y>
DOTCAST_INLINE constexpr auto fdim(X x, Y y) {
  using T = detail::floating_t<X, Y>;
  return where(T(x) <= T(y), 0, T(x) - T(y));
}

namespace detail {

/// The derivative of a vector's length by one of its parts, and 0 at the origin.
template <class T>
DOTCAST_INLINE constexpr T share_of_length(const T& part, const T& length) {
  return where(length == 0, 0, part / length);
}

}  // namespace detail

template <detail::real_number X, detail::real_number Y, detail::real_number Z>
DOTCAST_INLINE constexpr auto hypot(X x, Y y, Z z) {
  using namespace detail;
  using T = floating_t<X, Y, Z>;
  const T parts[] = {T(x), T(y), T(z)};
  const auto by_part = [](const T& part) {
    return by(part, [&part](const auto& r) { return share_of_length(part, r); });
  };
  // The inner hypot has a kink all along the z axis.
  return with_partials([&] { return hypot(hypot(parts[0], parts[1]), parts[2]); },
                       by_part(parts[0]), by_part(parts[1]), by_part(parts[2]));
}

namespace detail {

/// The remainder that has the sign of x.
template <class T>
DOTCAST_INLINE constexpr T truncated_remainder(const T& x, const T& y) {
  if constexpr (floating_number<T>) {
    return dotcast::fmod(x, y);
  } else {
    if constexpr (!traced_real<T>) {
      if (y == 0) raise({fault_kind::division_by_zero});
    }
    return apply_as<op::modulo, T>(x, y);
  }
}

template <class T>
DOTCAST_INLINE constexpr auto have_opposite_signs(const T& x, const T& y) {
  return both(x != 0, (x > 0) != (y > 0));
}

}  // namespace detail

/// The remainder of dc::fld, which has the sign of y.
template <detail::real_number X, detail::real_number Y>
DOTCAST_INLINE constexpr auto mod(X x, Y y) {
  using namespace detail;
  using T = arithmetic_t<X, Y>;
  const T rest = truncated_remainder(T(x), T(y));
  const T floored = where(have_opposite_signs(rest, T(y)), apply_as<op::add, T>(rest, y), rest);
  if constexpr (floating_number<T>) {
    return with_slope_of(floored, where(floored == 0, dotcast::copysign(0, T(y)), floored));
  } else {
    return floored;
  }
}

/// The quotient, rounded down.
template <detail::real_number X, detail::real_number Y>
DOTCAST_INLINE constexpr auto fld(X x, Y y) {
  using namespace detail;
  using T = arithmetic_t<X, Y>;
  if constexpr (floating_number<T>) {
    // x / y is rounded, or under dc::fast approximate, so the remainder settles the last step.
    const T whole = dotcast::rint(T(x) / T(y));
    const T rest = where(whole == 0, T(x), dotcast::fma(-whole, T(y), T(x)));
    return where(have_opposite_signs(rest, T(y)), whole - 1, whole);
  } else {
    const T rest = truncated_remainder(T(x), T(y));
    return apply_as<op::subtract, T>(apply_as<op::divide, T>(x, y),
                                     where(have_opposite_signs(rest, T(y)), T(1), T(0)));
  }
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto nearbyint(X x) {
  return dotcast::rint(x);
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto lround(X x) {
  return cast<long>(dotcast::round(x));
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto llround(X x) {
  return cast<long long>(dotcast::round(x));
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto lrint(X x) {
  return cast<long>(dotcast::rint(x));
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto llrint(X x) {
  return cast<long long>(dotcast::rint(x));
}

template <detail::real_number X, detail::integer_number N>
DOTCAST_INLINE constexpr auto scalbn(X x, N exponent) {
  return dotcast::ldexp(x, exponent);
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto ilogb(X x) {
  return where(isnan(x), FP_ILOGBNAN, where(x == 0, FP_ILOGB0, cast<int>(dotcast::logb(x))));
}

/// The fraction in [0.5, 1) and the exponent, as a tuple.
template <detail::real_number X>
DOTCAST_INLINE constexpr auto frexp(X x) {
  const auto exponent =
      where(detail::both(isfinite(x), x != 0), cast<int>(dotcast::logb(x) + 1), 0);
  return tuple(dotcast::ldexp(x, -exponent), exponent);
}

/// The fractional and the whole part, as a tuple.
template <detail::real_number X>
DOTCAST_INLINE constexpr auto modf(X x) {
  const auto whole = dotcast::trunc(x);
  const auto fraction = where(isinf(x), 0, x - whole);
  return tuple(detail::with_slope_of(fraction, dotcast::copysign(fraction, x)), whole);
}

template <detail::real_number X>
DOTCAST_INLINE constexpr auto digamma(X x) {
  return polygamma(0, x);
}

}  // namespace dotcast
