#include "../../../examples/black_scholes.hpp"
#include "support/test.hpp"

TEST_CASE("an untaken branch does not poison a derivative") {
  const auto x = vec({-4, 0, 4});
  CHECK(values(dc::grad<0>([](auto v) { return v > 1 ? sqrt(v) : 3 * v; })(x)) == list{3, 3, 0.25});
  CHECK(values(dc::grad<0>([](auto v) { return sqrt(dc::where(v > 1, v, 0)); })(x)) ==
        list{0, 0, 0.25});
  CHECK(dc::grad<0>([](auto v) { return sqrt(max(v, 0)); })(-4.0) == 0);
}

TEST_CASE("derivatives nest, and do not confuse their arguments") {
  const auto f = [](auto x, auto y) { return sin(x) * y * y * y; };
  CHECK(dc::grad<1>(dc::grad<1>(dc::grad<0>(f)))(1.0, 2.0) == doctest::Approx(12 * std::cos(1)));
  const auto inner_sees_outer = [](auto x) {
    return x * dc::grad([x](auto y) { return x + y; })(x);
  };
  CHECK(dc::grad(inner_sees_outer)(5.0) == 1);
  const auto x = vec({3});
  CHECK(values(dc::grad<0>([](auto a, auto b) { return a * b; })(x, x)) == list{3});
}

TEST_CASE("captured functions and mixed types are differentiated") {
  const double scale = std::stod("3");
  const auto f = [=](auto x, auto n) { return scale * pow(x, n) + dc::cast<double>(x); };
  check_close(values(dc::grad(f)(vec({2, 2, 2}), vec<int>({0, 3, 10}))), {1, 37, 15361});
}

TEST_CASE("Black-Scholes and its Greeks come from one kernel") {
  const auto spot = vec<double>({100});
  list greeks;
  const auto used = counted([&] {
    const auto results =
        dc::eval(dc::broadcast(black_scholes::price_and_greeks, spot, 100.0, 0.05, 0.2, 1.0));
    std::apply([&](const auto&... each) { greeks = {each.at(0)...}; }, results);
  });
  CHECK(used.kernels == 1);
  check_close(greeks, {10.4505836, 0.63683065, 0.01876202, 37.5240347, -6.41402755, 53.2324815},
              2e-7);
}
