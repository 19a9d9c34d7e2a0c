// The reference's "Numbers".
#include <complex>
#include <numbers>

#include "check.hpp"

namespace {

void types() {
  static_assert(std::is_same_v<dc::index, std::int64_t>);
  static_assert(std::is_same_v<dc::number_t<dc::traced<float>>, float>);
  static_assert(std::is_same_v<dc::number_t<int>, int>);
  static_assert(std::is_same_v<dc::complex<float>::value_type, float>);
  CHECK(dc::half(1.5).bits == 0x3e00 && static_cast<float>(dc::half(3)) == 3);
  CHECK(dc::bfloat16(1.5).bits == 0x3fc0 && static_cast<float>(dc::bfloat16(257)) == 256);

  const dc::array<float, 1> x{-1.75F, 2.5F, 300};
  CHECK(values(dc::cast<std::int8_t>(x)) == list{-1, 2, 127});
  CHECK(values(dc::cast<dc::half>(x) * 2) == list{-3.5, 5, 600});
  CHECK(dc::cast<int>(2.9) == 2);

  const dc::tuple<int, double> pair{1, 2.5};
  const auto [whole, part] = pair;
  CHECK(whole == 1 && part == 2.5 && pair.get<1>() == 2.5);
}

void complex_numbers() {
  using number = dc::complex<double>;
  const number z(3, 4);
  number w = std::complex<double>(1, -1);
  CHECK(z + w == number(4, 3) && z - w == number(2, 5) && z * w == number(7, 1) && z != w);
  CHECK(z / number(2) == number(1.5, 2));
  w += z;
  w -= number(1);
  w *= z;
  w /= number(2);
  const std::complex<double> standard = w;
  CHECK(w.real() == -1.5 && w.imag() == 10.5 && standard == std::complex<double>(-1.5, 10.5));
  CHECK(printed(z) == "(3,4)");

  const dc::array<double, 1> x{3};
  const dc::array a = dc::make_complex(x, x + 1);
  CHECK(near(firsts(dc::real(a), dc::imag(dc::conj(a)), dc::abs(a), dc::abs2(a), dc::arg(a)),
             {3, -4, 5, 25, std::atan2(4, 3)}));
}

void elementary_functions() {
  const double v = 0.3;
  const double pi = std::numbers::pi;
  const dc::array<double, 1> x{v};
  CHECK(near(firsts(dc::exp(x), dc::exp2(x), dc::expm1(x), dc::log(x), dc::log2(x), dc::log10(x),
                    dc::log1p(x), dc::sqrt(x), dc::rsqrt(x), dc::cbrt(x)),
             {std::exp(v), std::exp2(v), std::expm1(v), std::log(v), std::log2(v), std::log10(v),
              std::log1p(v), std::sqrt(v), 1 / std::sqrt(v), std::cbrt(v)},
             1e-14));
  CHECK(near(firsts(dc::sin(x), dc::cos(x), dc::tan(x), dc::sinpi(x), dc::cospi(x), dc::asin(x),
                    dc::acos(x), dc::atan(x)),
             {std::sin(v), std::cos(v), std::tan(v), std::sin(pi * v), std::cos(pi * v),
              std::asin(v), std::acos(v), std::atan(v)},
             1e-14));
  CHECK(near(
      firsts(dc::sinh(x), dc::cosh(x), dc::tanh(x), dc::asinh(x), dc::acosh(x + 1), dc::atanh(x)),
      {std::sinh(v), std::cosh(v), std::tanh(v), std::asinh(v), std::acosh(v + 1), std::atanh(v)},
      1e-14));
}

void special_functions() {
  const double v = 0.5;
  const double pi = std::numbers::pi;
  const dc::array<double, 1> x{v};
  CHECK(near(
      firsts(dc::erf(x), dc::erfc(x), dc::erfinv(x), dc::normcdf(x), dc::tgamma(x), dc::lgamma(x),
             dc::digamma(x), dc::polygamma(1, x), dc::sigmoid(x), dc::softplus(x)),
      {std::erf(v), std::erfc(v), 0.4769362762044699, std::erfc(-v / std::sqrt(2)) / 2,
       std::sqrt(pi), std::log(pi) / 2, -std::numbers::egamma - std::log(4), pi * pi / 2,
       1 / (1 + std::exp(-v)), std::log1p(std::exp(v))},
      1e-12));
}

void rounding_and_classes() {
  const dc::array<float, 1> x{-2.5F};
  CHECK(firsts(dc::floor(x), dc::ceil(x), dc::trunc(x), dc::round(x), dc::rint(x), dc::nearbyint(x),
               dc::lround(x), dc::llround(x), dc::lrint(x), dc::llrint(x), dc::logb(x),
               dc::ilogb(x)) == list{-3, -2, -2, -3, -2, -2, -3, -3, -2, -2, 1, 1});
  CHECK(firsts(dc::abs(x), dc::fabs(x), dc::sign(x), dc::isnan(x), dc::isinf(x), dc::isfinite(x),
               dc::isnormal(x), dc::signbit(x),
               dc::fpclassify(x)) == list{2.5, 2.5, -1, 0, 0, 1, 1, 1, FP_NORMAL});
  const auto [mantissa, exponent] = dc::eval(dc::frexp(x));
  const auto [fraction, whole] = dc::eval(dc::modf(x));
  CHECK(mantissa.at(0) == -0.625 && exponent.at(0) == 2 && fraction.at(0) == -0.5 &&
        whole.at(0) == -2);
}

void several_arguments() {
  const dc::array<float, 1> x{7};
  const dc::array<float, 1> y{-4};
  CHECK(near(firsts(dc::pow(x, y), dc::atan2(x, y), dc::logaddexp(x, y), dc::xlogy(y, x),
                    dc::hypot(x, y), dc::hypot(x, y, y)),
             {1. / 2401, std::atan2(7, -4), std::log(std::exp(7) + std::exp(-4)), -4 * std::log(7),
              std::sqrt(65), 9}));
  CHECK(firsts(dc::fmod(x, y), dc::remainder(x, y), dc::fld(x, y), dc::mod(x, y),
               dc::copysign(x, y), dc::nextafter(x, y), dc::ldexp(x, 2),
               dc::scalbn(x, -1)) == list{3, -1, -2, -1, -7, std::nextafter(7.F, 0.F), 28, 3.5});
  CHECK(firsts(dc::min(x, y), dc::max(x, y), dc::fmin(x, y), dc::fmax(x, y), dc::fdim(x, y),
               dc::fma(x, y, x), dc::clamp(x, y, 5),
               dc::where(x < y, x, y)) == list{-4, 7, -4, 7, 11, -21, 5, -4});
  CHECK(dc::fld(-7, 2) == -4 && dc::mod(-7, 2) == 1 && dc::sigmoid(0.) == 0.5);
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, types, complex_numbers, elementary_functions, special_functions,
             rounding_and_classes, several_arguments);
}
