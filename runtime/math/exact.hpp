// Comparisons of two types of number, which C++ would first round or wrap to one type.
#pragma once

#include <concepts>
#include <type_traits>

#include "dotcast/runtime/math/scalar.hpp"

namespace dotcast::detail {

/// An integer type that a double cannot hold.
template <class T>
concept wide_integer = std::integral<T> && sizeof(T) == 8;

/// The greatest double that is not above `x`.
template <wide_integer T>
DOTCAST_INLINE double rounded_down(T x) {
  const auto nearest = static_cast<double>(x);
  const bool is_above = nearest >= static_cast<double>(highest<T>) || static_cast<T>(nearest) > x;
  return is_above ? bits_as<double>(bits_as<std::int64_t>(nearest) + (nearest > 0 ? -1 : 1))
                  : nearest;
}

template <class X, class Y>
DOTCAST_INLINE bool is_less(X x, Y y) {
  if constexpr (std::is_same_v<X, Y>) {
    return x < y;
  } else if constexpr (std::integral<X> && std::integral<Y>) {
    return static_cast<__int128>(x) < static_cast<__int128>(y);
  } else if constexpr (wide_integer<X>) {
    return rounded_down(x) < static_cast<double>(y);
  } else if constexpr (wide_integer<Y>) {
    const double below = rounded_down(y);
    return static_cast<Y>(below) == y ? static_cast<double>(x) < below
                                      : static_cast<double>(x) <= below;
  } else {
    return static_cast<double>(x) < static_cast<double>(y);
  }
}

template <class X, class Y>
DOTCAST_INLINE bool is_equal(X x, Y y) {
  return x == x && y == y && !is_less(x, y) && !is_less(y, x);
}

}  // namespace dotcast::detail
