// Derivatives by differences in long double, as a reference for dc::grad.
#pragma once

#include <complex>
#include <functional>
#include <optional>

#include "support/test.hpp"

template <class T>
struct slopes {
  T first, second;
};

inline bool agree(std::complex<long double> actual, std::complex<long double> expected,
                  long double tolerance) {
  return std::abs(actual - expected) <= tolerance * (1 + std::abs(expected));
}

/// The derivatives of `f` at 0, by five points. There are none at a kink, a jump, a pole or the
/// edge of the domain, where the estimates depend on the step.
template <class T>
std::optional<slopes<T>> slopes_at_zero(const std::function<T(long double)>& f) {
  const auto estimate = [&](long double h) {
    const T near = f(h) + f(-h) - 2.0L * f(0);
    const T far = f(2 * h) + f(-2 * h) - 2.0L * f(0);
    return slopes<T>{(8.0L * (f(h) - f(-h)) - (f(2 * h) - f(-2 * h))) / (12 * h),
                     (16.0L * near - far) / (12 * h * h)};
  };
  const slopes<T> fine = estimate(0x1p-12L);
  const slopes<T> coarse = estimate(0x1p-11L);
  if (!agree(fine.first, coarse.first, 1e-7L) || !agree(fine.second, coarse.second, 1e-7L))
    return {};
  return fine;
}

/// Every pair of numbers that include 0 and ±1, so with ties and both axes.
struct grid {
  list x, y;

  grid() {
    const list line{-2.3, -2, -1, -0.6, -0.0, 0, 0.3, 0.5, 1, 1.7, 2, 3};
    for (const double first : line) {
      for (const double second : line) x.push_back(first), y.push_back(second);
    }
  }
};

template <class... T>
list list_of(const dc::tuple<T...>& results) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return list{results.template get<I>()...};
  }(std::index_sequence_for<T...>{});
}

/// The values of each result of an expression of tuples.
template <class E>
std::vector<list> columns(const E& e) {
  return std::apply([](const auto&... each) { return std::vector{values(each)...}; }, dc::eval(e));
}

/// The same for a lifted function at each index of `x`. It runs on the host, which compiles several
/// times sooner, so tests that need many large programs put only some of them on the device.
template <class F, class... Lists>
std::vector<list> host_columns(const F& f, const list& x, const Lists&... rest) {
  std::vector<list> all;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const list row = list_of(f(x[i], rest[i]...));
    all.resize(row.size());
    for (std::size_t k = 0; k < row.size(); ++k) all[k].push_back(row[k]);
  }
  return all;
}

template <bool OnDevice, class F, class... Lists>
std::vector<list> columns_at(const F& f, const Lists&... points) {
  if constexpr (OnDevice) {
    return columns(f(dc::from(points)...));
  } else {
    return host_columns(f, points...);
  }
}

/// A function's derivative by x and that one's by x and y, then the same for its derivative by y.
using derivative_columns = std::vector<list>;

/// Checks them wherever `f` is smooth along an axis, and the mixed ones where it is smooth in the
/// plane. At least `least` points of the grid must be.
inline void check_derivatives(const std::string& name, const derivative_columns& actual,
                              const std::function<long double(long double, long double)>& f,
                              int least) {
  const grid points;
  int smooth = 0;
  for (std::size_t i = 0; i < points.x.size(); ++i) {
    const double x = points.x[i];
    const double y = points.y[i];
    const auto along = [&](int u, int v) {
      return slopes_at_zero<long double>(
          [&](long double t) { return f(u == 0 ? x : x + u * t, v == 0 ? y : y + v * t); });
    };
    const auto check = [&](int column, long double expected) {
      CHECK_MESSAGE(agree(actual[column][i], expected, 1e-8L), name, " at ", x, ", ", y,
                    ": column ", column, " is ", actual[column][i], ", not ", expected);
    };
    const auto by_x = along(1, 0);
    const auto by_y = along(0, 1);
    const auto rising = along(1, 1);
    const auto falling = along(1, -1);
    if (by_x) check(0, by_x->first), check(1, by_x->second);
    if (by_y) check(3, by_y->first), check(5, by_y->second);
    if (!by_x || !by_y || !rising || !falling) continue;
    for (const int mixed : {2, 4}) check(mixed, (rising->second - falling->second) / 4);
    ++smooth;
  }
  CHECK_MESSAGE(smooth >= least, name);
}
