#include "dotcast/runtime/math/special.hpp"

#include <numbers>

namespace dotcast::detail::special {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::pi;

/// sin(pi x) for x in [0, 1/2].
double first_quadrant(double x) { return x <= 0.25 ? std::sin(pi * x) : std::cos(pi * (0.5 - x)); }

/// Winitzki's approximation, good to 2e-3.
double rough_erfinv(double x) {
  constexpr double a = 0.147;
  const double logarithm = x < 0.5 ? std::log1p(-x * x) : std::log((1 - x) * (1 + x));
  const double middle = 2 / (pi * a) + logarithm / 2;
  return std::sqrt(std::sqrt(middle * middle - logarithm / a) - middle);
}

}  // namespace

double sinpi(double x) {
  const double turn = std::remainder(x, 2.0);
  const double size = std::fabs(turn);
  const double sine = first_quadrant(size > 0.5 ? 1 - size : size);
  return std::copysign(sine, sine == 0 ? x : turn);
}

double cospi(double x) {
  const double size = std::fabs(std::remainder(x, 2.0));
  if (size < 0.25) return std::cos(pi * size);
  return size <= 0.5 ? first_quadrant(0.5 - size) : -first_quadrant(size - 0.5);
}

double erfinv(double x) {
  const double size = std::fabs(x);
  if (size == 1) return x * HUGE_VAL;
  if (size < 1e-8) return x * (0.5 / inv_sqrtpi);
  double root = rough_erfinv(size);
  for (int step = 0; step < 3; ++step) {  // Halley's method triples the digits.
    const double miss = size < 0.5 ? std::erf(root) - size : (1 - size) - std::erfc(root);
    const double newton = miss / (2 * inv_sqrtpi * std::exp(-root * root));
    root -= newton / (1 + root * newton);
  }
  return std::copysign(root, x);
}

double normcdf(double x) {
  constexpr double root_half = 0.7071067811865476;
  constexpr double root_half_rest = -4.833646656726457e-17;
  const double argument = -x * root_half;
  const double rough = 0.5 * std::erfc(argument);
  if (!(x < -1) || rough == 0) return rough;
  // The tail magnifies the argument's rounding error by 2 argument^2, so put that error back.
  const double lost = std::fma(-x, root_half, -argument) - x * root_half_rest;
  return rough - rough * (2 * argument * lost);
}

double lgamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

}  // namespace dotcast::detail::special
