// Compares a lifted function with the same one in plain C++, on ordinary and awkward inputs.
#pragma once

#include <functional>

#include "differential/plain.hpp"
#include "support/references.hpp"
#include "support/test.hpp"

template <class T>
[[gnu::noinline]] dc::array<T, 1> awkward_values(std::mt19937& engine) {
  using limits = std::numeric_limits<T>;
  std::vector<T> pool{T{0}, T{1}, static_cast<T>(-1), static_cast<T>(2)};
  if constexpr (std::is_integral_v<T>) {
    pool.insert(pool.end(), {limits::min(), limits::max()});
  } else {
    pool.insert(pool.end(), {-T{0}, T{0.5}, T{3e9}, T{inf}, -T{inf}, T{nan_f}});
  }
  // No multiple of a vector's or a packet's length.
  std::vector<T> drawn(301);
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    const double ordinary =
        std::normal_distribution<double>(0, std::is_integral_v<T> ? 20 : 2)(engine);
    if (engine() % 4 == 0 || std::is_same_v<T, bool>) {
      drawn[i] = pool[engine() % pool.size()];
    } else {
      drawn[i] =
          std::is_integral_v<T> ? static_cast<T>(std::lround(ordinary)) : static_cast<T>(ordinary);
    }
  }
  return dc::from(drawn);
}

/// A long double holds any of the types exactly.
using column = std::vector<long double>;
using results = std::array<long double, 2>;

/// Whether other roundings could have given `actual` for result `k`.
inline bool is_within_rounding(long double actual, const std::function<results()>& by_hand,
                               std::size_t k) {
  long double low = inf;
  long double high = -inf;
  bool is_matched = false;
  plain::errors() = {};
  for (int run = 0; run < 200 && !is_matched; ++run) {
    const long double other = by_hand()[k];
    is_matched = is_close(actual, other, 0) || plain::errors().is_beyond_model;
    low = std::fmin(low, other);
    high = std::fmax(high, other);
    plain::errors().are_on = true;
  }
  plain::errors().are_on = false;
  return is_matched ||
         (low < high && actual >= low - 2 * (high - low) && actual <= high + 2 * (high - low));
}

template <class T>
[[gnu::noinline]] column widened(const dc::array<T, 1>& numbers) {
  const std::vector<T> elements = numbers.to_vector();
  return {elements.begin(), elements.end()};
}

/// `by_hand` takes the same three numbers as `actual` came from.
inline void check_columns(
    const std::array<column, 3>& given, const std::array<column, 2>& actual,
    const std::function<results(long double, long double, long double)>& by_hand) {
  const auto& [x, y, z] = given;
  for (const column& result : actual) REQUIRE(result.size() == given[0].size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto expected = std::bind_front(by_hand, x[i], y[i], z[i]);
    for (std::size_t k = 0; k < actual.size(); ++k) {
      REQUIRE_MESSAGE(is_within_rounding(actual[k][i], expected, k), "result ", k, " of (",
                      given[0][i], ", ", given[1][i], ", ", given[2][i], ") is ", actual[k][i],
                      ", not ", expected()[k]);
    }
  }
}

template <class X, class Y, class Z, class Lifted, class ByHand, class... Scalar>
void check_against_plain(unsigned seed, const Lifted& lifted, const ByHand& by_hand,
                         Scalar... scalar) {
  std::mt19937 engine(seed);
  const dc::array<X, 1> x = awkward_values<X>(engine);
  const dc::array<Y, 1> y = awkward_values<Y>(engine);
  const dc::array<Z, 1> z = awkward_values<Z>(engine);
  const auto [first, second] = dc::eval(dc::broadcast(lifted, x, y, z, scalar...));
  check_columns({widened(x), widened(y), widened(z)}, {widened(first), widened(second)},
                [&](long double a, long double b, long double c) {
                  const auto [one, other] =
                      by_hand(static_cast<X>(a), static_cast<Y>(b), static_cast<Z>(c));
                  return results{static_cast<long double>(one), other};
                });
}
