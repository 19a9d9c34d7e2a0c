// Arithmetic on complex numbers, plain or traced. It is written without branches, and so needs no
// instructions of its own.
#pragma once

#include "dotcast/dsl/trace/math/powers.hpp"

namespace dotcast {
namespace detail {

template <class X, class Y>
concept complex_pair = number<X> && number<Y> && (is_complex<X> || is_complex<Y>);

/// The type of the parts of a complex number made from these. There is no complex half.
template <class... X>
using part_type = std::conditional_t<short_float<stored_t<floating_t<real_t<X>...>>>, traced<float>,
                                     floating_t<real_t<X>...>>;

/// Numbers outside [1 / large, large] are rescaled before they are squared or added.
template <class T>
inline constexpr computed_t<T> large = std::is_same_v<computed_t<T>, float> ? 0x1p48 : 0x1p400;

}  // namespace detail

template <detail::real_number X, detail::real_number Y>
DOTCAST_INLINE constexpr auto make_complex(X real, Y imag) {
  using T = detail::part_type<X, Y>;
  return complex<T>(T(real), T(imag));
}

template <detail::number Z>
DOTCAST_INLINE constexpr auto real(Z z) {
  if constexpr (detail::is_complex<Z>) {
    return z.real();
  } else {
    return z;
  }
}

template <detail::number Z>
DOTCAST_INLINE constexpr auto imag(Z z) {
  if constexpr (detail::is_complex<Z>) {
    return z.imag();
  } else {
    return Z(0);
  }
}

template <detail::number Z>
DOTCAST_INLINE constexpr auto conj(Z z) {
  if constexpr (detail::is_complex<Z>) {
    return Z(z.real(), -z.imag());
  } else {
    return z;
  }
}

template <detail::number Z>
DOTCAST_INLINE constexpr auto arg(Z z) {
  return dotcast::atan2(dotcast::imag(z), dotcast::real(z));
}

template <class T>
DOTCAST_INLINE constexpr T abs(const complex<T>& z) {
  return hypot(z.real(), z.imag());
}

template <class T>
DOTCAST_INLINE constexpr T abs2(const complex<T>& z) {
  return z.real() * z.real() + z.imag() * z.imag();
}

template <class T>
DOTCAST_INLINE constexpr auto isnan(const complex<T>& z) {
  return detail::one_of(isnan(z.real()), isnan(z.imag()));
}

template <class T>
DOTCAST_INLINE constexpr auto isinf(const complex<T>& z) {
  return detail::one_of(isinf(z.real()), isinf(z.imag()));
}

template <class T>
DOTCAST_INLINE constexpr auto isfinite(const complex<T>& z) {
  return detail::both(isfinite(z.real()), isfinite(z.imag()));
}

template <detail::real_number Condition, class X, class Y>
  requires detail::complex_pair<X, Y>
DOTCAST_INLINE constexpr auto where(Condition condition, X x, Y y) {
  return make_complex(where(condition, real(x), real(y)), where(condition, imag(x), imag(y)));
}

template <class T, detail::number Z>
  requires detail::is_complex<detail::own_t<std::remove_cvref_t<T>>>
DOTCAST_INLINE constexpr auto cast(Z z) {
  using part = typename std::remove_cvref_t<T>::value_type;
  return make_complex(cast<part>(real(z)), cast<part>(imag(z)));
}

template <class T>
DOTCAST_INLINE constexpr complex<T> operator+(const complex<T>& z) {
  return z;
}

template <class T>
DOTCAST_INLINE constexpr complex<T> operator-(const complex<T>& z) {
  return {-z.real(), -z.imag()};
}

// A real operand is never given a zero imaginary part, which would lose the sign of a zero and
// turn infinities into NaN.

template <class X, class Y>
  requires detail::complex_pair<X, Y>
DOTCAST_INLINE constexpr auto operator+(X x, Y y) {
  if constexpr (!detail::is_complex<X>) {
    return make_complex(x + y.real(), y.imag());
  } else if constexpr (!detail::is_complex<Y>) {
    return make_complex(x.real() + y, x.imag());
  } else {
    return make_complex(x.real() + y.real(), x.imag() + y.imag());
  }
}

template <class X, class Y>
  requires detail::complex_pair<X, Y>
DOTCAST_INLINE constexpr auto operator-(X x, Y y) {
  if constexpr (detail::is_complex<Y>) {
    return x + -y;
  } else {
    return make_complex(x.real() - y, x.imag());
  }
}

template <class X, class Y>
  requires detail::complex_pair<X, Y>
DOTCAST_INLINE constexpr auto operator*(X x, Y y) {
  if constexpr (!detail::is_complex<X>) {
    return make_complex(x * y.real(), x * y.imag());
  } else if constexpr (!detail::is_complex<Y>) {
    return y * x;
  } else {
    return make_complex(x.real() * y.real() - x.imag() * y.imag(),
                        x.real() * y.imag() + x.imag() * y.real());
  }
}

namespace detail {

template <class T>
DOTCAST_INLINE constexpr T larger_part(const complex<T>& z) {
  return fmax(abs(z.real()), abs(z.imag()));
}

/// An even power of two that brings `size` away from overflow and from the subnormals.
template <class T>
DOTCAST_INLINE constexpr T safe_scale(const T& size) {
  return where(size > large<T>, T(0.25F), where(size < 1 / large<T>, T(large<T>), T(1)));
}

/// 1 / z, for derivatives. It is far shorter than a quotient, and has no special values but 0.
template <class T>
DOTCAST_HOST_DEVICE constexpr complex<T> short_reciprocal(const complex<T>& z) {
  const auto formula = [&] {
    const T size = abs(z);
    return complex<T>(where(isinf(size), 0, z.real() / size / size),
                      where(isinf(size), 0, -z.imag() / size / size));
  };
  return with_partials(formula, by(relative_change(z), [](const auto& r) { return -r; }));
}

template <class T>
DOTCAST_HOST_DEVICE constexpr complex<T> relative_change(const complex<T>& z) {
  return with_partials([&] { return z; }, by(z, [&](const auto&) { return short_reciprocal(z); }));
}

/// Smith's method, on rescaled operands.
template <class T>
DOTCAST_INLINE constexpr complex<T> quotient(const complex<T>& numerator,
                                             const complex<T>& denominator) {
  const T above = safe_scale(larger_part(numerator));
  const T below = safe_scale(larger_part(denominator));
  const complex<T> x = numerator * above;
  const complex<T> y = denominator * below;

  // Multiplying both by -i makes the denominator's real part its larger one.
  const auto turns = abs(y.real()) < abs(y.imag());
  const complex<T> a = where(turns, complex<T>(x.imag(), -x.real()), x);
  const complex<T> b = where(turns, complex<T>(y.imag(), -y.real()), y);
  const T ratio = where(b.imag() == 0, b.imag(), where(isinf(b.imag()), 0, b.imag() / b.real()));
  const T divisor = where(isinf(b.imag()), b.imag(), b.real() + b.imag() * ratio);
  const auto turned = [&](const T& part) { return where(ratio == 0, 0, part * ratio); };
  return complex<T>((a.real() + turned(a.imag())) / divisor,
                    (a.imag() - turned(a.real())) / divisor) *
         (below / above);
}

}  // namespace detail

template <class X, class Y>
  requires detail::complex_pair<X, Y>
DOTCAST_INLINE constexpr auto operator/(X x, Y y) {
  using T = detail::part_type<X, Y>;
  if constexpr (detail::is_complex<Y>) {
    const complex<T> above(T(real(x)), T(imag(x)));
    const complex<T> below(T(y.real()), T(y.imag()));
    return detail::with_partials(
        [&] { return detail::quotient(above, below); },
        detail::by(above, [&](const auto&) { return detail::short_reciprocal(below); }),
        detail::by(detail::relative_change(below), [](const auto& r) { return -r; }));
  } else {
    return make_complex(x.real() / y, x.imag() / y);
  }
}

template <class X, class Y>
  requires detail::complex_pair<X, Y>
DOTCAST_INLINE constexpr auto operator==(X x, Y y) {
  return detail::both(real(x) == real(y), imag(x) == imag(y));
}

template <class X, class Y>
  requires detail::complex_pair<X, Y>
DOTCAST_INLINE constexpr auto operator!=(X x, Y y) {
  return detail::one_of(real(x) != real(y), imag(x) != imag(y));
}

#define DOTCAST_COMPLEX_UPDATE(symbol)                                          \
  template <class T, detail::number Y>                                          \
  DOTCAST_INLINE constexpr complex<T>& operator symbol##=(complex<T>& z, Y y) { \
    const auto result = z symbol y;                                             \
    return z = complex<T>(T(result.real()), T(result.imag()));                  \
  }
DOTCAST_COMPLEX_UPDATE(+)
DOTCAST_COMPLEX_UPDATE(-)
DOTCAST_COMPLEX_UPDATE(*)
DOTCAST_COMPLEX_UPDATE(/)
#undef DOTCAST_COMPLEX_UPDATE

template <class T>
DOTCAST_INLINE constexpr complex<T> sign(const complex<T>& z) {
  const complex<T> scaled = z * detail::safe_scale(detail::larger_part(z));
  const complex<T> unit = scaled / abs(scaled);
  return detail::with_slope_of(where(z == 0, 0, unit), where(z == 0, z, unit));
}

}  // namespace dotcast
