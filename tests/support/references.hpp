// The real math functions in long double, from the C library or from first principles.
#pragma once

#include <cmath>
#include <numbers>

// clang-format off
#define UNARY_REFERENCES(F) \
  F(exp) F(exp2) F(expm1) F(log) F(log2) F(log10) F(log1p) F(sqrt) F(rsqrt) F(cbrt) \
  F(sin) F(cos) F(tan) F(sinpi) F(cospi) F(asin) F(acos) F(atan) \
  F(sinh) F(cosh) F(tanh) F(asinh) F(acosh) F(atanh) \
  F(erf) F(erfc) F(erfinv) F(normcdf) F(tgamma) F(lgamma) F(digamma) F(sigmoid) F(softplus) \
  F(floor) F(ceil) F(trunc) F(round) F(rint) F(logb) F(fabs) F(sign)

#define BINARY_REFERENCES(F) \
  F(pow) F(hypot) F(atan2) F(fmod) F(remainder) F(copysign) F(fmin) F(fmax) F(fdim) \
  F(logaddexp) F(xlogy) F(mod)

/// The standard library has these for std::complex<long double>.
#define COMPLEX_FUNCTIONS(F) \
  F(exp) F(log) F(sqrt) F(sin) F(cos) F(tan) F(sinh) F(cosh) F(tanh) F(asin) F(acos) F(atan) F(asinh) F(acosh) F(atanh)

#define FROM_CMATH_1(name) inline real name(real x) { return std::name(x); }
#define FROM_CMATH_2(name) inline real name(real x, real y) { return std::name(x, y); }

namespace reference {

using real = long double;
inline constexpr real pi = std::numbers::pi_v<real>;

FROM_CMATH_1(exp) FROM_CMATH_1(exp2) FROM_CMATH_1(expm1) FROM_CMATH_1(log) FROM_CMATH_1(log2)
FROM_CMATH_1(log10) FROM_CMATH_1(log1p) FROM_CMATH_1(sqrt) FROM_CMATH_1(cbrt) FROM_CMATH_1(sin)
FROM_CMATH_1(cos) FROM_CMATH_1(tan) FROM_CMATH_1(asin) FROM_CMATH_1(acos) FROM_CMATH_1(atan)
FROM_CMATH_1(sinh) FROM_CMATH_1(cosh) FROM_CMATH_1(tanh) FROM_CMATH_1(asinh) FROM_CMATH_1(acosh)
FROM_CMATH_1(atanh) FROM_CMATH_1(erf) FROM_CMATH_1(erfc) FROM_CMATH_1(tgamma) FROM_CMATH_1(lgamma)
FROM_CMATH_1(floor) FROM_CMATH_1(ceil) FROM_CMATH_1(trunc) FROM_CMATH_1(round) FROM_CMATH_1(rint)
FROM_CMATH_1(logb) FROM_CMATH_1(fabs)
FROM_CMATH_2(pow) FROM_CMATH_2(hypot) FROM_CMATH_2(atan2) FROM_CMATH_2(fmod) FROM_CMATH_2(remainder)
FROM_CMATH_2(copysign) FROM_CMATH_2(fmin) FROM_CMATH_2(fmax) FROM_CMATH_2(fdim)

inline real rsqrt(real x) { return 1 / std::sqrt(x); }
// clang-format on
inline real sign(real x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
inline real normcdf(real x) { return std::erfc(-x / std::sqrt(2.0L)) / 2; }
inline real sigmoid(real x) { return 1 / (1 + std::exp(-x)); }
inline real softplus(real x) { return x > 1000 ? x : std::log1p(std::exp(x)); }
inline real xlogy(real x, real y) { return x == 0 && !std::isnan(y) ? 0 : x * std::log(y); }

inline real sinpi(real x) {
  const real whole = std::rint(x);
  if (x == whole && std::isfinite(x)) return std::copysign(0, x);
  return (std::fmod(whole, 2) == 0 ? 1 : -1) * std::sin(pi * (x - whole));
}

inline real cospi(real x) {
  const real sine = sinpi(0.5L - std::fmod(std::fabs(x), 2));
  return sine == 0 ? 0 : sine;
}

/// By bisection.
inline real erfinv(real x) {
  const real size = std::fabs(x);
  if (!(size < 1)) return size == 1 ? x * HUGE_VALL : NAN;
  real low = size / 2;
  real high = 7 * size;
  for (int i = 0; i < 70; ++i) {
    const real middle = (low + high) / 2;
    ((size < 0.5 ? std::erf(middle) < size : std::erfc(middle) > 1 - size) ? low : high) = middle;
  }
  return std::copysign(low, x);
}

inline real digamma(real x) {
  if (x < 0) return x == std::rint(x) ? NAN : digamma(1 - x) - pi * cospi(x) / sinpi(x);
  real sum = 0;
  for (; x < 200; ++x) sum -= 1 / x;
  const real s = 1 / (x * x);
  return sum + std::log(x) - 0.5L / x - s * (1.0L / 12 - s * (1.0L / 120 - s / 252));
}

/// For n > 0 and x > -20: the defining sum, and Euler and Maclaurin's formula for its tail.
inline real polygamma(int n, real x) {
  if (x < 0 && x == std::rint(x)) return NAN;
  real sum = 0;
  for (; x < 400; ++x) sum += std::pow(x, -n - 1);
  const real s = 1 / (x * x);
  const real rest = 1 - (n + 2) * (n + 3) * s / 60 * (1 - (n + 4) * (n + 5) * s / 42);
  sum += std::pow(x, -n) * (1.0L / n + 0.5L / x + (n + 1) * s / 12 * rest);
  return (n % 2 == 0 ? -1 : 1) * std::tgamma(n + 1.0L) * sum;
}

inline real logaddexp(real x, real y) {
  if (x == y) return x + std::log(2.0L);
  return std::isnan(x - y) ? NAN : std::fmax(x, y) + std::log1p(std::exp(-std::fabs(x - y)));
}

inline real mod(real x, real y) {
  const real rest = std::fmod(x, y);
  return rest == 0 ? std::copysign(0, y) : (rest < 0) != (y < 0) ? rest + y : rest;
}

inline real fld(real x, real y) {
  const real rest = std::fmod(x, y);
  if (std::isnan(rest)) return x / y;
  const bool rounds_down = rest != 0 && (rest < 0) != (y < 0);
  return std::copysign(std::rint((x - rest) / y) - (rounds_down ? 1 : 0), x / y);
}

}  // namespace reference
