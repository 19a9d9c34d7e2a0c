// The CPU's approximations for dc::fast. They have no branches, so loops over them vectorise.
#pragma once

#include <cstdint>

#include "dotcast/runtime/math/scalar.hpp"

namespace dotcast::detail {

DOTCAST_INLINE float approximate_on_cpu(op_tag<op::exp>, float x) {
  // A minimax fit of (2^f - 1) / f on [0, 1].
  constexpr float c[] = {0.693151312F, 0.24016445F, 0.0557999141F, 0.00901702896F, 0.0018671307F};
  // Adding this leaves the nearest integer, plus the exponent's bias, in the lowest bits.
  constexpr float rounder = 0x1.8p23F + 127;
  float power = x * 1.44269504F - 0.5F;
  power = power < -127.0F ? -127.0F : power;
  power = power > 128.0F ? 128.0F : power;
  const float shifted = power + rounder;
  const float f = power - (shifted - rounder) + 0.5F;
  const float mantissa = 1 + f * (c[0] + f * (c[1] + f * (c[2] + f * (c[3] + f * c[4]))));
  return mantissa * bits_as<float>(bits_as<std::uint32_t>(shifted) << 23);
}

DOTCAST_INLINE float approximate_on_cpu(op_tag<op::log>, float x) {
  const bool is_subnormal = x < smallest_normal<float>;
  const auto bits = bits_as<std::uint32_t>(is_subnormal ? x * 0x1p23F : x);
  const auto exponent = static_cast<std::int32_t>(bits - 0x3f3504f3U) >> 23;
  const auto near_one = bits_as<float>(bits - (static_cast<std::uint32_t>(exponent) << 23));
  const float s = (near_one - 1) / (near_one + 1);
  const float series = s * (2 + s * s * (2.0F / 3 + s * s * (2.0F / 5 + s * s * (2.0F / 7))));
  const float result =
      series + 0.693147181F * static_cast<float>(exponent - (is_subnormal ? 23 : 0));
  const float special = x == 0 ? -infinity<float> : x > 0 ? x : not_a_number<float>;
  return x > 0 && x < infinity<float> ? result : special;
}

/// Lambert's continued fraction, cut where it reaches 1.
DOTCAST_INLINE float approximate_on_cpu(op_tag<op::tanh>, float x) {
  constexpr float limit = 4.97F;
  x = x < -limit ? -limit : x;
  x = x > limit ? limit : x;
  const float s = x * x;
  return x * (135135 + s * (17325 + s * (378 + s))) / (135135 + s * (62370 + s * (3150 + s * 28)));
}

}  // namespace dotcast::detail
