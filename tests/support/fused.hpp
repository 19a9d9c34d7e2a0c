// The rule of dc::fuse, as a check: it gives what the plain function gives, evaluated.
#pragma once

#include <typeinfo>

#include "support/test.hpp"

template <class Plain, class Fused>
void check_same_result(const Plain& plain, const Fused& fused) {
  if constexpr (dc::detail::tuple_like<Plain>) {
    static_assert(std::tuple_size_v<Plain> == std::tuple_size_v<Fused>);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (check_same_result(std::get<I>(plain), std::get<I>(fused)), ...);
    }(std::make_index_sequence<std::tuple_size_v<Plain>>{});
  } else if constexpr (dc::detail::is_expression<Plain>) {
    check_same_result(dc::eval(plain), fused);
  } else {
    static_assert(std::is_same_v<Plain, Fused>);
    list expected;
    list actual;
    if constexpr (dc::array_like<Plain>) {
      REQUIRE(shape_of(fused) == shape_of(plain));
      expected = values(plain);
      actual = values(fused);
    } else {
      expected = {static_cast<double>(plain)};
      actual = {static_cast<double>(fused)};
    }
    // Results near 0 may be differences of values near 1.
    for (std::size_t i = 0; i < actual.size(); ++i) {
      if (std::fabs(actual[i] - expected[i]) < 1e-4) actual[i] = expected[i];
    }
    check_close(actual, expected, 1e-4);
  }
}

/// The type and message of what `action` throws, or nothing.
template <class Action>
std::string error_of(const Action& action) try {
  action();
  dc::synchronize();
  return "";
} catch (const dc::error& problem) {
  return std::string(typeid(problem).name()) + problem.what();
}

template <class F, class... X>
void check_fused(const F& f, const X&... x) {
  const std::string error = error_of([&] { static_cast<void>(f(x...)); });
  if (error.empty()) return check_same_result(f(x...), dc::fuse(f)(x...));
  CHECK(error_of([&] { dc::fuse(f)(x...); }) == error);
}

template <class F, class... X>
int stage_count(const F& fused, const X&... x) {
  const std::string report = dc::explain(fused, x...).text();
  return std::stoi(report.substr(("\n" + report).rfind("\nstage ") + 6));
}

inline constexpr auto softmax = [](auto x) {
  const auto powers = exp(x - dc::maximum(x, dc::dims(1)));
  return powers / dc::sum(powers, dc::dims(1));
};

inline constexpr auto layer_norm = [](auto x, auto gain, auto bias) {
  const auto centred = x - dc::mean(x, dc::dims(1));
  return centred / sqrt(dc::mean(centred * centred, dc::dims(1)) + 1e-5) * dc::row(gain) +
         dc::row(bias);
};

template <class T = float>
dc::array<T, 2> noise(dc::index rows, dc::index columns) {
  return dc::rng(rows + columns).normal<T>({rows, columns});
}

/// For a function of two matrices and a vector: shapes that agree, stretch, clash or are empty,
/// with and without a NaN.
template <class F>
void check_on_many_shapes(const F& f) {
  const dc::index shapes[][5] = {{5, 5, 5, 5, 5}, {37, 37, 1, 37, 37}, {3, 70, 3, 1, 3},
                                 {1, 1, 4, 4, 1}, {2, 3, 3, 2, 2},     {0, 0, 1, 1, 0},
                                 {1, 0, 1, 1, 1}};
  for (const auto& lengths : shapes) {
    CAPTURE(lengths[1]);
    const auto a = noise(lengths[0], lengths[1]);
    const dc::array b = noise(lengths[2], lengths[3]) / 2 + 0.25;
    const auto v = noise<double>(lengths[4], 2)(dc::all, 1);
    check_fused(f, a, b, v);
    if (a.size() > 0) a(0, dc::end - 1) = nan_f;
    check_fused(f, a, b, v);
  }
}
