// A double with an exponent of its own, for running results that may leave a double's range and
// come back. Within that range it costs one comparison.
#pragma once

#include <cmath>

#include "dotcast/runtime/core/complex.hpp"
#include "dotcast/runtime/core/index.hpp"

namespace dotcast::detail {

DOTCAST_INLINE double magnitude_of(double x) { return std::fabs(x); }

DOTCAST_INLINE double magnitude_of(const complex<double>& z) {
  return std::fmax(std::fabs(z.real()), std::fabs(z.imag()));
}

DOTCAST_INLINE double times_power_of_two(double x, index exponent) {
  constexpr index enough = 4096;
  return std::ldexp(x, static_cast<int>(exponent > enough    ? enough
                                        : exponent < -enough ? -enough
                                                             : exponent));
}

DOTCAST_INLINE complex<double> times_power_of_two(const complex<double>& z, index exponent) {
  return {times_power_of_two(z.real(), exponent), times_power_of_two(z.imag(), exponent)};
}

DOTCAST_INLINE double plain_product(double x, double y) { return x * y; }

DOTCAST_INLINE complex<double> plain_product(const complex<double>& x, const complex<double>& y) {
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

/// `fraction` times 2^exponent. T is double or complex<double>.
template <class T>
struct extended {
  T fraction;
  index exponent;

  extended() = default;
  DOTCAST_INLINE extended(T value, index power = 0) : fraction(value), exponent(power) {}

  DOTCAST_INLINE T value() const { return exponent == 0 ? fraction : rescaled_value(*this); }

  /// The same number, with a fraction near 1 if it is finite and not 0.
  DOTCAST_INLINE extended normalised() const {
    const double size = magnitude_of(fraction);
    const int shift = size > 0 && size < HUGE_VAL ? std::ilogb(size) : 0;
    return {times_power_of_two(fraction, -shift), exponent + shift};
  }

  DOTCAST_INLINE extended operator*(const extended& other) const {
    const T product = plain_product(fraction, other.fraction);
    const double size = magnitude_of(product);
    const bool is_safe =
        size < largest_safe && (size > 1 / largest_safe || magnitude_of(fraction) == 0);
    return is_safe ? extended{product, exponent + other.exponent} : rescaled_product(*this, other);
  }

  DOTCAST_INLINE extended operator+(const extended& other) const {
    const T sum = fraction + other.fraction;
    const bool is_safe = exponent == other.exponent && magnitude_of(sum) < largest_safe;
    return is_safe ? extended{sum, exponent} : rescaled_sum(*this, other);
  }

 private:
  static constexpr double largest_safe = 0x1p960;

  // Not inlined: these are rare, and a kernel would hold a copy for each lane.
  DOTCAST_HOST_DEVICE __attribute__((noinline)) static T rescaled_value(extended x) {
    return times_power_of_two(x.fraction, x.exponent);
  }

  DOTCAST_HOST_DEVICE __attribute__((noinline)) static extended rescaled_product(extended a,
                                                                                 extended b) {
    a = a.normalised();
    b = b.normalised();
    return extended{plain_product(a.fraction, b.fraction), a.exponent + b.exponent}.settled();
  }

  DOTCAST_HOST_DEVICE __attribute__((noinline)) static extended rescaled_sum(extended a,
                                                                             extended b) {
    if (a.fraction == 0 || b.fraction == 0) return a.fraction == 0 ? b : a;
    a = a.normalised();
    b = b.normalised();
    const index larger = a.exponent > b.exponent ? a.exponent : b.exponent;
    return extended{times_power_of_two(a.fraction, a.exponent - larger) +
                        times_power_of_two(b.fraction, b.exponent - larger),
                    larger}
        .settled();
  }

  /// Without an exponent if it needs none, so that what follows takes the quick way again.
  DOTCAST_INLINE extended settled() const {
    const bool is_ordinary = (exponent > -900 && exponent < 900) || magnitude_of(fraction) == 0;
    return is_ordinary ? extended{value()} : *this;
  }
};

}  // namespace dotcast::detail
