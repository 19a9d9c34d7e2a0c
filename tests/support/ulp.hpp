// Errors in units in the last place, and the inputs that they are measured on.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <random>

#include "support/test.hpp"

/// With DOTCAST_SHOW_ULP set, the tests take more samples and print each function's worst error.
inline bool shows_ulp() { return std::getenv("DOTCAST_SHOW_ULP") != nullptr; }

template <class T>
std::vector<T> special_values() {
  using limits = std::numeric_limits<T>;
  std::vector<T> all{limits::quiet_NaN()};
  for (const T x : {T{0}, limits::denorm_min(), limits::min(), T{0.5}, T{1}, T{2}, T{3},
                    limits::max(), limits::infinity()}) {
    all.insert(all.end(), {x, -x});
  }
  return all;
}

/// Everyday numbers, those near 1 and near exp's limits, and those of every exponent.
template <class T>
std::vector<T> sample_values(unsigned seed) {
  using limits = std::numeric_limits<T>;
  std::mt19937 engine(seed);
  std::uniform_real_distribution<T> unit(-1, 1);
  std::uniform_int_distribution<int> exponent(limits::min_exponent - limits::digits,
                                              limits::max_exponent);
  std::vector<T> all;
  for (int i = 0; i < (shows_ulp() ? 20'000 : 400); ++i) {
    all.insert(
        all.end(),
        {unit(engine), 10 * unit(engine), 1 + std::ldexp(unit(engine), -(i % limits::digits)),
         (1 + unit(engine) / 50) * std::log(limits::max()) * static_cast<T>(i % 2 * 2 - 1),
         std::ldexp(unit(engine), exponent(engine))});
  }
  return all;
}

template <class T>
long double ulp_at(long double size) {
  using limits = std::numeric_limits<T>;
  const int exponent = size == 0 ? limits::min_exponent : std::ilogb(size) + 1;
  return std::ldexp(
      1.0L, std::clamp(exponent, limits::min_exponent, limits::max_exponent) - limits::digits);
}

/// The error in ULP of a number of magnitude `size`; infinite for a wrong NaN or infinity.
template <class T>
double ulp_error(T actual, long double expected, long double size) {
  const auto rounded = static_cast<T>(expected);
  if (!std::isfinite(actual) || !std::isfinite(rounded))
    return is_close(actual, rounded, 0) ? 0 : inf;
  return static_cast<double>(std::fabs(actual - expected) / ulp_at<T>(size));
}

struct worst_error {
  double ulp = 0;
  std::string where;

  template <class Describe>
  void note(double error, const Describe& describe) {
    if (error <= ulp) return;
    std::ostringstream text;
    text.precision(17);
    describe(text);
    *this = {error, text.str()};
  }

  void check(const std::string& name, const char* type, double limit) const {
    if (shows_ulp()) std::printf("ulp %s %s %.2f\n", name.c_str(), type, ulp);
    CHECK_MESSAGE(ulp <= limit, name, " in ", std::string(type), ": ", where);
  }
};
