// C++'s arithmetic with the manual's rules for what C++ leaves undefined. Nothing here is
// dotcast's.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <type_traits>

namespace plain {

/// Fused multiply-adds and other math libraries round differently. To learn how far that can move a
/// result, a function is run again with random errors in each rounding.
struct rounding_errors {
  bool are_on = false;
  /// Set by a step so near overflow or underflow that such errors do not model it.
  bool is_beyond_model = false;
  std::mt19937 engine;
};

inline rounding_errors& errors() {
  static rounding_errors state;
  return state;
}

/// `exact` as a T, with an error of up to `ulps`, of a number no smaller than `least_size`.
template <class T>
[[gnu::noinline]] T rounded(long double exact, int ulps = 2, long double least_size = 0) {
  using limits = std::numeric_limits<T>;
  const long double size = std::fabs(exact);
  if (!errors().are_on || !std::isfinite(exact)) return static_cast<T>(exact);
  if (size > limits::max() / 256 || (size != 0 && size < limits::min() * 256)) {
    errors().is_beyond_model = true;
  }
  const long double error = std::uniform_real_distribution<long double>(-1, 1)(errors().engine) *
                            ulps * limits::epsilon() * std::max(size, least_size);
  return static_cast<T>(error == 0 ? error : exact + error);
}

/// Signed integers wrap.
template <class T, class Operation>
T compute(T a, T b, Operation operation) {
  if constexpr (std::is_integral_v<T>) {
    using bits = std::make_unsigned_t<T>;
    return static_cast<T>(operation(static_cast<bits>(a), static_cast<bits>(b)));
  } else if (!errors().are_on) {
    return operation(a, b);
  } else {
    return rounded<T>(operation(static_cast<long double>(a), static_cast<long double>(b)));
  }
}

auto add(auto a, auto b) { return compute<decltype(a + b)>(a, b, std::plus{}); }
auto subtract(auto a, auto b) { return compute<decltype(a - b)>(a, b, std::minus{}); }
auto multiply(auto a, auto b) { return compute<decltype(a * b)>(a, b, std::multiplies{}); }

auto negate(auto a) {
  if constexpr (std::is_integral_v<decltype(a)>) {
    return subtract(0, a);
  } else {
    return -a;
  }
}

auto abs(auto a) { return std::signbit(static_cast<double>(a)) ? negate(a) : +a; }

auto divide(auto a, auto b) {
  using T = decltype(a / b);
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(__int128_t{static_cast<T>(a)} / static_cast<T>(b));
  } else {
    return compute<T>(a, b, std::divides{});
  }
}

auto rest(auto a, auto b) { return subtract(a, multiply(divide(a, b), b)); }

auto fld(auto a, auto b) {
  using T = decltype(a / b);
  const bool is_negative = (static_cast<T>(a) < 0) != (static_cast<T>(b) < 0);
  return subtract(divide(a, b), is_negative && rest(a, b) != 0 ? 1 : 0);
}

auto mod(auto a, auto b) { return subtract(a, multiply(fld(a, b), b)); }

auto shift_left(auto a, auto count) {
  using T = decltype(+a);
  return static_cast<unsigned long>(count) < 8 * sizeof(T)
             ? multiply(a, static_cast<T>(1UL << count))
             : T{0};
}

auto shift_right(auto a, auto count) {
  using T = decltype(+a);
  return static_cast<unsigned long>(count) < 8 * sizeof(T) ? a >> count
                                                           : static_cast<T>(+a < 0 ? -1 : 0);
}

auto min(auto a, auto b) {
  return std::isnan(static_cast<double>(b))
             ? b
             : std::min<std::common_type_t<decltype(a), decltype(b)>>(a, b);
}

auto max(auto a, auto b) {
  return std::isnan(static_cast<double>(b))
             ? b
             : std::max<std::common_type_t<decltype(a), decltype(b)>>(a, b);
}

/// The sign of a NaN differs between processors.
template <class T>
T copysign(T size, T sign) {
  if (std::isnan(sign)) errors().is_beyond_model = true;
  return std::copysign(size, sign);
}

template <class To, class From>
To cast(From x) {
  if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    using limits = std::numeric_limits<To>;
    const auto exact = static_cast<long double>(x);
    return std::isnan(exact)
               ? 0
               : static_cast<To>(std::clamp<long double>(exact, limits::min(), limits::max()));
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace plain
