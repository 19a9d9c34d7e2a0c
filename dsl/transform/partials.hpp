// Parts of the math table's derivatives. Each is written so that neither it nor its own
// derivatives overflow, cancel or take a special case where the true value is ordinary.
#pragma once

#include "dotcast/dsl/trace/math/math.hpp"

namespace dotcast::detail {

/// A partial derivative that may be out of range although the slope it leads to is not, as in
/// 1 / exp(x). The operand's slope is divided first.
template <class T>
struct ratio {
  T factor, divisor;
};

template <class T, class Factor>
constexpr ratio<T> over(const Factor& factor, const T& divisor) {
  return {T(factor), divisor};
}

template <class T>
constexpr ratio<T> pow_by_base(const T& x, const T& y, const T& r) {
  return over(where(y < 0, y * r, power_term_by_base(T(1), x, y, 0)), where(y < 0, x, 1));
}

template <class T>
constexpr T pow_by_exponent(const T& x, const T& y) {
  return power_term(T(1), x, y, 1);
}

/// hypot(x, y) as a divisor: 1 at the origin.
template <class T>
constexpr T nonzero_hypot(const T& x, const T& y) {
  const T length = hypot(x, y);
  return where(length == 0, 1, length);
}

/// x / hypot(x, y), and 0 at the origin.
template <class T>
constexpr T hypot_slope(const T& x, const T& y) {
  const auto formula = [&] {
    const T length = nonzero_hypot(x, y);
    const T scale = where(length > 1, T(0.5F), T(0x1p60F));
    const T rescaled = where(isinf(x), sign(x), x * scale / hypot(x * scale, y * scale));
    return where(isnormal(length), x / length, rescaled);
  };
  return with_partials(
      formula,
      by(x, [&](const T&) { return hypot_slope(y, x) / nonzero_hypot(x, y) * hypot_slope(y, x); }),
      by(y, [&](const T& r) { return -r / nonzero_hypot(x, y) * hypot_slope(y, x); }));
}

template <class T>
constexpr ratio<T> atan_slope(const T& x) {
  const auto is_far = abs(x) > 0x1p30F;
  return over(where(is_far, 1 / x, 1), where(is_far, x, 1 + x * x));
}

/// sigmoid(x) * sigmoid(-x)
template <class T>
constexpr T sigmoid_slope(const T& x) {
  return with_partials([&] { return sigmoid(x) * sigmoid(-x); },
                       by(x, [&](const T& r) { return -r * tanh(x / 2); }));
}

/// x - y, where equal infinities are a tie.
template <class T>
constexpr T lead_of(const T& x, const T& y) {
  return where(both(x == y, isinf(x)), 0, x - y);
}

template <class T>
constexpr ratio<T> xlogy_by_y(const T& x, const T& y) {
  const auto vanishes = both(x == 0, !isnormal(y));
  return over(where(vanishes, 0, x), where(vanishes, 1, y));
}

}  // namespace dotcast::detail
