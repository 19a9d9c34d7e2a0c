// Checks the gradient of an array function against finite differences of the fused function.
#pragma once

#include "support/fused.hpp"

/// Central differences of fourth order, by each element of argument I in turn.
template <int I, class F, class... X>
list differences_by(const F& f, const X&... x) {
  constexpr double step = 1e-5;
  std::tuple arguments{x...};
  auto& varied = std::get<I>(arguments);
  const auto shape = varied.shape();
  const list centre = values(varied);
  list slopes;
  for (std::size_t i = 0; i < centre.size(); ++i) {
    const auto at = [&](int steps) {
      list moved = centre;
      moved[i] += steps * step;
      varied = dc::reshape(dc::from(moved), shape);
      return std::apply(f, arguments);
    };
    slopes.push_back((8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * step));
  }
  return slopes;
}

/// Slopes near 0 are differences of values that are not.
inline void check_slopes(list actual, const list& expected, double scale) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::fabs(actual[i] - expected[i]) < 1e-7 * (1 + std::fabs(scale))) actual[i] = expected[i];
  }
  check_close(actual, expected, 1e-6);
}

/// For arguments I that are arrays of doubles.
template <int... I, class F, class... X>
void check_gradient(const F& fused, const X&... x) {
  const std::tuple arguments{x...};
  const auto check = [&](double value, const auto&... slopes) {
    check_slopes({value}, {fused(x...)}, 0);
    const auto check_one = [&]<int K>(std::integral_constant<int, K>, const auto& slope) {
      CAPTURE(K);
      REQUIRE(shape_of(slope) == shape_of(std::get<K>(arguments)));
      check_slopes(values(slope), differences_by<K>(fused, x...), value);
    };
    (check_one(std::integral_constant<int, I>{}, slopes), ...);
  };
  std::apply(check, dc::value_and_grad<I...>(fused)(x...));
}

/// One number that depends on each element in its own way. The weights are known to have the shape
/// of `y`, which saves compiling a schedule for the case that they stretch it.
inline constexpr auto weighted_sum = [](auto y) {
  using namespace dc::detail;
  constexpr int rank = decltype(y)::rank;
  const int positions = node_of(graph_of(y), positions_on(y.shape(), ~0U) & 7);
  const int weights = add_like<dc::traced<dc::index>, join_parts, rank>(
      graph_of(y), access::tree(y).node, {positions});
  return dc::sum(y * (node_as<dc::index, rank>(graph_of(y), weights) - 2.5));
};

inline dc::array<double, 1> noise_vector(dc::index length) {
  return dc::rng(length + 99).normal<double>({length});
}

/// For a function of two matrices and a vector: shapes that agree, stretch, clash or are empty.
template <class F>
void check_gradient_on_many_shapes(const F& f) {
  const dc::index shapes[][5] = {{4, 4, 4, 4, 4}, {3, 3, 1, 3, 3}, {3, 5, 3, 1, 3}, {1, 1, 2, 2, 1},
                                 {2, 3, 3, 2, 2}, {0, 0, 1, 1, 0}, {1, 0, 1, 1, 1}};
  const auto fused = dc::fuse(f);
  for (const auto& lengths : shapes) {
    CAPTURE(lengths[1]);
    const auto a = noise<double>(lengths[0], lengths[1]);
    const dc::array b = dc::rng(7).normal<double>({lengths[2], lengths[3]});
    const auto v = noise_vector(lengths[4]);
    const std::string error = error_of([&] { fused(a, b, v); });
    CHECK(error_of([&] { dc::value_and_grad<0, 1, 2>(fused)(a, b, v); }) == error);
    if (error.empty() && std::isfinite(fused(a, b, v))) check_gradient<0, 1, 2>(fused, a, b, v);
  }
}
