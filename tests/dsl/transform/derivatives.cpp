// The first and second derivatives of each real function, against differences in long double.
#include "support/differences.hpp"
#include "support/references.hpp"

namespace derivative_tests {

using reference::real;

template <class F>
constexpr auto first_and_second(F f) {
  return dc::value_and_grad(dc::grad(f));
}

template <bool OnDevice = false, class F>
derivative_columns on_grid(F /*f*/) {
  const auto all = [](auto x, auto y) {
    const auto [by_x, by_xx, by_xy] = dc::value_and_grad<0, 1>(dc::grad<0>(F{}))(x, y);
    const auto [by_y, by_yx, by_yy] = dc::value_and_grad<0, 1>(dc::grad<1>(F{}))(x, y);
    return std::tuple(by_x, by_xx, by_xy, by_y, by_yx, by_yy);
  };
  return columns_at<OnDevice>(dc::lift(all), grid().x, grid().y);
}

const list line{-2.5, -2, -1, -0.6, -0.0, 0, 0.3, 0.5, 1, 1.7, 2, 6.4};

void check_curve(const std::string& name, const list& first, const list& second,
                 const std::function<real(real)>& f) {
  int smooth = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const auto expected = slopes_at_zero<real>([&](real t) { return f(line[i] + t); });
    if (!expected) continue;
    INFO(name, " at ", line[i], " has ", first[i], " and ", second[i]);
    CHECK(agree(first[i], expected->first, 1e-9L));
    CHECK(agree(second[i], expected->second, 1e-8L));
    ++smooth;
  }
  CHECK_MESSAGE(smooth >= 3, name);
}

}  // namespace derivative_tests

using namespace derivative_tests;

#define CHECK_1(name)                                                                           \
  {                                                                                             \
    const auto both = host_columns(first_and_second([](auto v) { return dc::name(v); }), line); \
    check_curve(#name, both[0], both[1], reference::name);                                      \
  }

#define CHECK_2(name)                                                              \
  check_derivatives(#name, on_grid([](auto x, auto y) { return dc::name(x, y); }), \
                    reference::name, 40);

TEST_CASE("derivatives of the functions of one argument"){UNARY_REFERENCES(CHECK_1)}

TEST_CASE("derivatives of the functions of two arguments") {
  BINARY_REFERENCES(CHECK_2)
  check_derivatives("pow on the device", on_grid<true>([](auto x, auto y) { return pow(x, y); }),
                    reference::pow, 40);
}

TEST_CASE("derivatives of the formulas") {
  const auto parts = [](auto x, auto y) {
    const auto [fraction, whole] = modf(x);
    return fraction * y + whole + frexp(y).template get<0>() * x + fld(x, y);
  };
  check_derivatives(
      "modf, frexp and fld", on_grid(parts),
      [](real x, real y) {
        int exponent = 0;
        return std::fmod(x, 1) * y + std::trunc(x) + std::frexp(y, &exponent) * x +
               reference::fld(x, y);
      },
      20);

  const auto mixture = [](auto x, auto y) {
    return hypot(x, y, 1) + fma(x, y, x) * ldexp(y, 3) + clamp(x, -1, y + 2) * abs2(y) +
           x / (3 + y);
  };
  check_derivatives(
      "hypot, fma, ldexp and clamp", on_grid(mixture),
      [](real x, real y) {
        return std::hypot(x, y, 1.0L) + (x * y + x) * 8 * y +
               std::fmin(std::fmax(x, -1), y + 2) * y * y + x / (3 + y);
      },
      100);
}

TEST_CASE("derivatives of integer powers") {
  const auto all = first_and_second([](auto x, auto n) { return pow(x, n); });
  for (int n = -10; n <= 10; ++n) {
    const auto both = columns(all(dc::from(line), n));
    check_curve("power " + std::to_string(n), both[0], both[1],
                [n](real x) { return std::pow(x, n); });
  }
}

TEST_CASE("the third derivative of lgamma") {
  const auto third = dc::grad(dc::grad(dc::grad([](auto x) { return lgamma(x); })));
  for (const double x : {-2.3, 0.3, 1.0, 6.4}) {
    CHECK(is_close(third(x), reference::polygamma(2, x), 1e-12));
  }
}
