// Each derivative in the math table, against differences in long double.
#include <functional>

#include "support/references.hpp"
#include "support/test.hpp"

namespace {

using curve = std::function<long double(long double)>;

/// The five-point difference, whose error is of fourth order.
double slope_of(const curve& f, long double x) {
  constexpr long double h = 1e-4L;
  return static_cast<double>((8 * (f(x + h) - f(x - h)) - (f(x + 2 * h) - f(x - 2 * h))) /
                             (12 * h));
}

void check_slope(const std::string& name, double actual, const curve& f, double x) {
  if (!std::isfinite(f(x))) return;  // Outside this function's domain.
  INFO(name, " at ", x);
  CHECK(actual == doctest::Approx(slope_of(f, x)).epsilon(1e-9));
}

constexpr double points[] = {-2.3, -0.6, 0.3, 0.8, 1.7, 6.4};

}  // namespace

#define CHECK_1(name)                                                                        \
  for (const double x : points) {                                                            \
    check_slope(#name, dc::grad([](auto v) { return dc::name(v); })(x), reference::name, x); \
  }

#define CHECK_2(name)                                                                            \
  for (const double x : points) {                                                                \
    if (std::isnan(reference::name(x, 1.1L))) continue;                                          \
    const auto [value, by_x, by_y] =                                                             \
        dc::value_and_grad<0, 1>([](auto a, auto b) { return dc::name(a, b); })(x, 1.1);         \
    check_slope(#name " by x", by_x, [](long double v) { return reference::name(v, 1.1); }, x);  \
    check_slope(#name " by y", by_y, [x](long double v) { return reference::name(x, v); }, 1.1); \
  }

TEST_CASE("derivatives of the functions of one argument"){UNARY_REFERENCES(CHECK_1)}

TEST_CASE("derivatives of the functions of two arguments") {
  BINARY_REFERENCES(CHECK_2)
  const auto [value, a, b, c] = dc::value_and_grad<0, 1, 2>(
      [](auto x, auto y, auto z) { return fma(x, y, z) / y - ldexp(z, 3); })(2.0, 4.0, 8.0);
  CHECK(list{value, a, b, c} == list{-60, 1, -0.5, -7.75});
}

TEST_CASE("higher derivatives of lgamma") {
  static constexpr auto second = dc::grad(dc::grad([](auto x) { return lgamma(x); }));
  CHECK(second(1.0) == doctest::Approx(1.6449340668482264).epsilon(1e-14));
  for (const double x : points) {
    CHECK(dc::grad(second)(x) ==
          doctest::Approx(slope_of([](long double v) { return second(static_cast<double>(v)); }, x))
              .epsilon(1e-7));
  }
}
