// Derivatives where differences cannot serve: at kinks, and near the ends of float's range. The
// references are closed forms in long double.
#include "support/differences.hpp"

namespace extreme_derivative_tests {

/// A result that is subnormal in float need only be tiny.
template <class F>
void check_slope(F f, std::initializer_list<float> points, long double (*expected)(long double)) {
  const list slopes = values(dc::grad(f)(vec(points)));
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    const auto wanted = static_cast<float>(expected(points.begin()[i]));
    INFO("at ", points.begin()[i], " the slope is ", slopes[i], ", not ", wanted);
    CHECK((is_close(slopes[i], wanted, 4e-6) || std::fabs(slopes[i] - wanted) < 1e-44));
  }
}

template <class F, class... X>
list gradient(F f, X... x) {
  const auto [value, by_first, by_second] = dc::value_and_grad<0, 1>(f)(x...);
  return {by_first, by_second};
}

}  // namespace extreme_derivative_tests

using namespace extreme_derivative_tests;

TEST_CASE("the slope of a power is in range whenever the true one is") {
  const auto inverse = [](long double x) { return -8 * std::pow(x, -9); };
  check_slope([](auto x) { return pow(x, -8); }, {0, 1e-7, 0.003, -0.003, 1000, 1e6, inf}, inverse);
  check_slope([](auto x) { return pow(x, -8.0F); }, {0, 1e-7, 0.003, 1000, 1e6, inf}, inverse);
  check_slope([](auto x) { return real(pow(make_complex(x, 0), -8)); }, {0.003, 1000}, inverse);
  check_slope([](auto x) { return pow(exp(x), -2) + pow(exp(x), -2.0F); }, {-40, 40},
              [](auto x) { return -4 * std::exp(-2 * x); });
  check_slope([](auto x) { return pow(x, 0x1p25F); }, {-1, 1}, [](auto x) { return 0x1p25L * x; });
}

TEST_CASE("so is that of a quotient, a logarithm and an angle") {
  check_slope([](auto x) { return 1 / exp(x); }, {-80, 80}, [](auto x) { return -std::exp(-x); });
  check_slope([](auto x) { return log(exp(x)); }, {-95, 88}, [](auto) { return 1.0L; });
  check_slope([](auto x) { return log10(x); }, {3e38},
              [](auto x) { return 1 / (x * std::log(10.0L)); });
  check_slope([](auto x) { return rsqrt(exp(x)); }, {-80, 80},
              [](auto x) { return -std::exp(-x / 2) / 2; });
  check_slope([](auto x) { return atan(exp(x)); }, {0, 50},
              [](auto x) { return 0.5L / std::cosh(x); });
  check_slope([](auto x) { return hypot(x, x); }, {1e-44, 3e38},
              [](auto) { return std::sqrt(2.0L); });
  check_slope([](auto x) { return ldexp(x * 0x1p-100F, 150); }, {1, inf},
              [](auto) { return 0x1p50L; });
}

TEST_CASE("complex functions have their slopes on the real axis") {
  check_slope([](auto t) { return imag(exp(make_complex(1, t))); }, {0, 1},
              [](auto t) { return std::exp(1.0L) * std::cos(t); });
  check_slope([](auto t) { return imag(1 / make_complex(2, t)); }, {0, 1},
              [](auto t) { return (t * t - 4) / ((4 + t * t) * (4 + t * t)); });
  check_slope([](auto t) { return imag(atanh(make_complex(0, t))); }, {0, 1},
              [](auto t) { return 1 / (1 + t * t); });
}

TEST_CASE("second derivatives do not cancel near 0") {
  const auto second = [](auto f) { return dc::grad(dc::grad(f))(1e-10F) / 1e-10; };
  check_close({second([](auto x) { return tanh(x); }), second([](auto x) { return sigmoid(x); }),
               second([](auto x) { return asin(x); }), second([](auto x) { return atanh(x); }),
               second([](auto x) { return hypot(x, 1e-20F); })},
              {-2, -0.125, 1, 2, 1});
}

TEST_CASE("derivatives at kinks are as documented") {
  constexpr double infinite = inf;
  CHECK(gradient([](auto x, auto y) { return abs(x) + copysign(y, 1); }, 0.0, 0.0) == list{0, 0});
  CHECK(gradient([](auto x, auto y) { return hypot(x, y) + atan2(x, y); }, 0.0, 0.0) == list{0, 0});
  CHECK(gradient([](auto x, auto y) { return real(sign(make_complex(x, y))); }, 0.0, 0.0) ==
        list{0, 0});
  CHECK(gradient([](auto x, auto y) { return max(x, y) + fdim(x, y); }, 2.0, 2.0) == list{1, 0});
  for (const double tie : {-infinite, infinite}) {
    CHECK(gradient([](auto x, auto y) { return logaddexp(x, y); }, tie, tie) == list{0.5, 0.5});
  }
  CHECK(gradient([](auto x, auto y) { return mod(x, y); }, 6.0, 2.0) == list{1, -3});
  for (const double whole : {-2.0, 0.0, 3.0}) {
    CHECK(dc::grad([](auto x) { return modf(x).template get<0>() + floor(x); })(whole) == 1);
  }
}

TEST_CASE("a power of 0 has the derivatives of the limit") {
  const auto power = [](auto x, auto y) { return pow(x, y); };
  const auto of_complex = [](auto x, auto y) { return real(pow(make_complex(x, 0), y)); };
  CHECK(gradient(dc::grad<0>(power), 0.0, 2.0) == list{2, 0});
  CHECK(gradient(dc::grad<1>(power), 0.0, 2.0) == list{0, 0});
  CHECK(gradient(of_complex, 0.0, 1.0) == list{1, 0});
  CHECK(gradient(of_complex, 0.0, 2.0) == list{0, 0});
}

TEST_CASE("stable keeps the curvature of a length on its axes") {
  const auto length = dc::stable([](auto x, auto y) { return sqrt(x * x + y * y + 1); });
  CHECK(gradient(dc::grad<0>(length), 0.0, 0.0) == list{1, 0});
}
