// Lazy arrays that take no memory. They run on the device of whatever they are combined with.
#pragma once

#include "dotcast/dsl/expression/expression.hpp"

namespace dotcast {
namespace detail {

template <class T>
struct constant_reader {
  using element = T;
  static constexpr bool is_generator = true;
  static constexpr bool has_packets = false;
  static constexpr int cost = 0;

  T constant;

  DOTCAST_INLINE T at(const void* /*data*/, index /*offset*/) const { return constant; }
};

/// Each half counts from its own end, so that both ends are exact and the grid is symmetric.
template <class T>
struct linspace_reader {
  using element = T;
  static constexpr bool is_generator = true;
  static constexpr bool has_packets = false;
  static constexpr int cost = 4;

  constexpr linspace_reader(T from, T to, index count)
      : first(from), last(to), steps(count > 1 ? count - 1 : 1) {
    const long double exact = steps > 1 ? (static_cast<long double>(to) - from) / steps : 0;
    step = static_cast<double>(exact);
    step_rest = static_cast<double>(exact - step);
    if (exact == 0 || !(from / exact < 0 && to / exact > 0)) return;
    const auto crossing = static_cast<index>(0.5L - from / exact);
    if (static_cast<long double>(from) * (steps - crossing) ==
        -static_cast<long double>(to) * crossing)
      zero_at = crossing;
  }

  DOTCAST_INLINE T at(const void* /*data*/, index offset) const {
    const bool is_early = 2 * offset <= steps;
    const auto count = static_cast<double>(is_early ? offset : offset - steps);
    const double start = is_early ? first : last;
    double value = std::fma(count, step, start);
    if constexpr (std::is_same_v<T, double>) {
      // What that rounding lost can be told only where `start - value` is about exact.
      const double lost =
          std::fabs(value) < std::fabs(start) ? 0 : std::fma(count, step, start - value);
      value += std::fma(count, step_rest, lost);
    }
    return static_cast<T>(count == 0 ? start : offset == zero_at ? 0 : value);
  }

  double first, last;
  /// The step, and what rounding it lost.
  double step = 0, step_rest = 0;
  index steps;
  /// Where the grid meets 0, if it does. There the least error would be all of the value.
  index zero_at = -1;
};

}  // namespace detail

template <detail::scalar T, std::size_t Rank = 0>
constexpr auto fill(const T& value, const std::array<index, Rank>& shape) {
  using element = detail::scalar_t<T>;
  return detail::generated("fill", detail::constant_reader<element>{static_cast<element>(value)},
                           shape);
}

template <detail::scalar T, std::size_t Rank>
constexpr auto fill(const T& value, const detail::extent (&shape)[Rank]) {
  return dotcast::fill(value, detail::to_shape(shape));
}

template <detail::element T, std::size_t Rank = 0>
constexpr auto zeros(const std::array<index, Rank>& shape) {
  return dotcast::fill(T{}, shape);
}

template <detail::element T, std::size_t Rank>
constexpr auto zeros(const detail::extent (&shape)[Rank]) {
  return dotcast::fill(T{}, shape);
}

template <detail::number T, std::size_t Rank = 0>
constexpr auto ones(const std::array<index, Rank>& shape) {
  return dotcast::fill(T(1), shape);
}

template <detail::number T, std::size_t Rank>
constexpr auto ones(const detail::extent (&shape)[Rank]) {
  return dotcast::fill(T(1), shape);
}

template <array_like A>
constexpr auto zeros_like(const A& a) {
  return zeros<detail::value_t<A>>(a.shape());
}

/// 0, 1, ..., count - 1.
template <detail::plain_real T = index>
constexpr auto iota(index count) {
  return detail::generated("iota", detail::position_reader<T>{}, std::array{count});
}

/// `count` evenly spaced values, both ends included.
template <detail::plain_real First, detail::plain_real Last>
constexpr auto linspace(First first, Last last, index count) {
  using T = detail::canonical_t<detail::floating_t<First, Last>>;
  return detail::generated(
      "linspace", detail::linspace_reader<T>(static_cast<T>(first), static_cast<T>(last), count),
      std::array{count});
}

}  // namespace dotcast
