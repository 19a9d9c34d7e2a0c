// std::numeric_limits of the 16-bit floats. Device code may call these.
#pragma once

#include <limits>

#include "dotcast/runtime/core/half.hpp"

namespace dotcast::detail {

/// What follows from an IEEE 754 layout whose significand has `Digits` bits, the hidden one too.
template <short_float T, int Digits>
struct short_float_limits : std::numeric_limits<float> {
  static constexpr int digits = Digits;
  static constexpr int max_exponent = 1 << (15 - Digits);
  static constexpr int min_exponent = 3 - max_exponent;

  DOTCAST_INLINE static constexpr T denorm_min() noexcept { return with_bits(1); }
  DOTCAST_INLINE static constexpr T min() noexcept { return power_of_two(min_exponent - 1); }
  DOTCAST_INLINE static constexpr T epsilon() noexcept { return power_of_two(1 - Digits); }
  DOTCAST_INLINE static constexpr T round_error() noexcept { return power_of_two(-1); }
  DOTCAST_INLINE static constexpr T max() noexcept { return with_bits(infinite - 1); }
  DOTCAST_INLINE static constexpr T lowest() noexcept { return with_bits(0x8000 + infinite - 1); }
  DOTCAST_INLINE static constexpr T infinity() noexcept { return with_bits(infinite); }
  // NOLINTBEGIN(readability-identifier-naming): these are the standard's names.
  DOTCAST_INLINE static constexpr T quiet_NaN() noexcept { return with_bits(infinite + unit / 2); }
  DOTCAST_INLINE static constexpr T signaling_NaN() noexcept { return with_bits(infinite + 1); }
  // NOLINTEND(readability-identifier-naming)

 private:
  /// The exponent's lowest bit.
  static constexpr int unit = 1 << (Digits - 1);
  static constexpr int infinite = 0x8000 - unit;

  DOTCAST_INLINE static constexpr T with_bits(int bits) {
    return bits_as<T>(static_cast<std::uint16_t>(bits));
  }

  DOTCAST_INLINE static constexpr T power_of_two(int exponent) {
    return with_bits((exponent + max_exponent - 1) * unit);
  }
};

}  // namespace dotcast::detail

template <>
struct std::numeric_limits<dotcast::half> : dotcast::detail::short_float_limits<dotcast::half, 11> {
  static constexpr int digits10 = 3;
  static constexpr int max_digits10 = 5;
  static constexpr int min_exponent10 = -4;
  static constexpr int max_exponent10 = 4;
};

template <>
struct std::numeric_limits<dotcast::bfloat16>
    : dotcast::detail::short_float_limits<dotcast::bfloat16, 8> {
  static constexpr bool is_iec559 = false;
  static constexpr int digits10 = 2;
  static constexpr int max_digits10 = 4;
};
