// Powers whose exponent has another type than their base, and the derivatives of all powers.
#pragma once

#include "dotcast/dsl/trace/math/formulas.hpp"

namespace dotcast {
namespace detail {

template <class T>
DOTCAST_HOST_DEVICE constexpr T power_term_by_base(const T& factor, const T& x, const T& exponent,
                                                   int logs);

/// factor * x^exponent * log(x)^logs, real or complex. Each derivative of a power is a sum of
/// these. A zero wins over an infinity, as it does in the limit.
template <class T>
DOTCAST_HOST_DEVICE constexpr T power_term(const T& factor, const T& x, const T& exponent,
                                           int logs) {
  const auto formula = [&] {
    const T power = pow(x, exponent);
    T term = power;
    for (int k = 0; k < logs; ++k) term = term * log(x);
    if (logs > 0) term = where(power == 0, 0, term);
    return T(where(one_of(factor == 0, term == 0), 0, factor * term));
  };
  return with_partials(
      formula, by(factor, [&](const auto&) { return power_term(T(1), x, exponent, logs); }),
      by(x, [&](const auto&) { return power_term_by_base(factor, x, exponent, logs); }),
      by(exponent, [&](const auto&) { return power_term(factor, x, exponent, logs + 1); }));
}

template <class T>
DOTCAST_HOST_DEVICE constexpr T power_term_by_base(const T& factor, const T& x, const T& exponent,
                                                   int logs) {
  const T lower = exponent - 1;
  T signed_factor = factor;
  if constexpr (!is_complex<T>) {
    // One less than a huge exponent is odd, but rounds to an even number.
    signed_factor = where(exponent - lower == 1, factor, where(x < 0, -factor, factor));
  }
  const T from_power = power_term(T(signed_factor * exponent), x, lower, logs);
  if (logs == 0) return from_power;
  return from_power + power_term(T(signed_factor * logs), x, lower, logs - 1);
}

/// Stands for log(x) as a variable of `with_partials`. Its slope is x'/x, which stays in range
/// where a partial by x itself would not.
template <real_number T>
DOTCAST_INLINE constexpr T relative_change(const T& x) {
  if constexpr (traced_real<T>) {
    return dotcast::log(x);
  } else {
    return x;
  }
}

template <class T>
DOTCAST_HOST_DEVICE constexpr complex<T> relative_change(const complex<T>& z);

inline constexpr int largest_multiplied_power = 8;

/// x^|n| for |n| up to 8. With a literal n, only the products that count remain.
template <class T, class N>
DOTCAST_INLINE constexpr T multiplied_power(const T& x, N n) {
  const auto count = dotcast::abs(n);
  const T square = x * x;
  const T fourth = square * square;
  const T one(1);
  T power = where((count & 1) != 0, x, one);
  power = where((count & 2) != 0, where((count & 1) != 0, power * square, square), power);
  power = where((count & 4) != 0, where((count & 3) != 0, power * fourth, fourth), power);
  return where(count == 8, fourth * fourth, power);
}

/// 1 / `power`, which is x^n for a negative n. The slope of `power` may be out of range.
template <class T, class N>
DOTCAST_INLINE constexpr T inverted_power(const T& power, const T& x, N n) {
  return with_partials([&] { return T(1 / power); },
                       by(relative_change(x), [&](const auto& r) { return real_t<T>(n) * r; }));
}

template <class N>
DOTCAST_INLINE constexpr auto is_within(N n, stored_t<N> limit) {
  if constexpr (std::is_signed_v<stored_t<N>>) {
    return both(n >= -limit, n <= limit);
  } else {
    return n <= limit;
  }
}

template <class N>
DOTCAST_INLINE constexpr auto is_small_power(N n) {
  return is_within(+n, largest_multiplied_power);
}

template <class T>
inline constexpr int digits_of = std::numeric_limits<computed_t<T>>::digits;

/// x^n, where rounding n to a T could change the sign of the result, and its last bits. Such an n
/// is split in two. The larger part is even, and is exact wherever the result is in range.
template <class T, class N>
DOTCAST_INLINE constexpr T library_power(const T& x, N n) {
  if constexpr (digits_of<N> <= digits_of<T>) {
    return apply_as<op::pow, T>(x, n);
  } else {
    using exponent = stored_t<N>;
    auto is_whole = is_within(n, static_cast<exponent>(std::uint64_t{1} << digits_of<T>));
    if constexpr (floating_number<N>) is_whole = one_of(is_whole, !(abs(n) < 0x1p53));
    if constexpr (!traced_real<T>) {
      if (is_whole) return apply_as<op::pow, T>(x, n);
    }
    const N rest = truncated_remainder(n, N(2048));
    return apply_as<op::pow, T>(x, where(is_whole, n, n - rest)) *
           where(is_whole, 1, apply_as<op::pow, T>(x, rest));
  }
}

}  // namespace detail

/// A small integer power is computed by multiplying.
template <detail::real_number X, detail::integer_number N>
DOTCAST_INLINE constexpr auto pow(X x, N n) {
  using namespace detail;
  using T = floating_t<X, N>;
  const T power = multiplied_power(T(x), n);
  if constexpr (traced_real<T>) {
    const T inverse = where(n == 0, 1 / power, inverted_power(power, T(x), n));
    return where(is_small_power(n), where(n >= 1, power, inverse), library_power(T(x), n));
  } else {
    return !is_small_power(n) ? library_power(T(x), n) : n >= 1 ? power : 1 / power;
  }
}

/// A double scalar does not widen a float array, but as an exponent it keeps its parity.
template <detail::real_number X, detail::floating_number Y>
  requires(sizeof(detail::computed_t<Y>) > sizeof(detail::computed_t<detail::floating_t<X, Y>>) &&
           std::is_same_v<detail::computed_t<detail::floating_t<X, Y>>, float>)
DOTCAST_INLINE constexpr auto pow(X x, Y y) {
  using namespace detail;
  return library_power(floating_t<X, Y>(x), traced<weak<double>>(y));
}

}  // namespace dotcast
