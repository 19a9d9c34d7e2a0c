// The math that the CPU inlines, as it does arithmetic: the float tanh, and the approximations of
// dc::fast.
#pragma once

#include "dotcast/runtime/core/instruction.hpp"
#include "dotcast/runtime/cpu/vectors.hpp"

namespace dotcast::detail {

/// Whether the CPU's vector loops call a kernel for this step. They inline all others.
constexpr bool needs_kernel(const instruction& step) {
  const bool is_inlined = (step.code == op::tanh && step.type == dtype::f32) ||
                          (is_approximate(step) && (step.code == op::exp || step.code == op::log));
  return has(step.code, op_trait::primitive | op_trait::draws) && !is_inlined;
}

/// tanh(x) = t / (t + 1), where t = (exp(2x) - 1) / 2, and 2x = n ln(2) + 2r.
template <class V>
DOTCAST_VECTOR_PART void precise_tanh(V& out, const V& x) {
  using vector = typename V::vector;
  using bits = typename V::unsigned_bits;
  // A minimax fit of ((exp(2r) - 1) / 2 - r) / r^2.
  constexpr float c[] = {0.99999988F, 0.666660784F, 0.333347171F, 0.133900747F, 0.0442061872F};
  const auto size = vector(bits(x.v) & 0x7fffffffU);
  // Adding this leaves the nearest integer, plus the exponent's bias, in the lowest bits.
  constexpr float rounder = 0x1.8p23F + 127;
  const vector shifted = size * 2.88539008F + rounder;
  // One part of ln(2) is enough, since the quotient loses an error of t as t grows.
  const vector r = size - (shifted - rounder) * 0.346573591F;
  const vector s = r * r;
  const vector growth = r + s * (c[0] + c[1] * r + s * (c[2] + c[3] * r + s * c[4]));
  const auto scale = vector(bits(shifted) << 23);
  const vector t = growth * scale + (0.5F * scale - 0.5F);
  // Beyond 10 it rounds to 1, and the steps above may overflow.
  const vector ratio = size > 10.0F ? vector{} + 1.0F : t / (t + 1);
  out.v = vector(bits(ratio) | (bits(x.v) & 0x80000000U));
}

template <class V>
DOTCAST_VECTOR_PART void approximate_lanes(op_tag<op::exp>, V& out, const V& x) {
  using vector = typename V::vector;
  // A minimax fit of 2^(f + 1) on [-1/2, 1/2].
  constexpr float c[] = {1.38629396F, 0.480444842F, 0.111014675F, 0.0193430264F, 0.00265294575F};
  // Adding this leaves the nearest integer, plus the exponent's bias less 1, in the lowest bits.
  constexpr float rounder = 0x1.8p23F + 126;
  const vector power = x.v * 1.44269504F;
  const vector shifted = power + rounder;
  const vector f = power - (shifted - rounder);
  const vector mantissa = 2 + f * (c[0] + f * (c[1] + f * (c[2] + f * (c[3] + f * c[4]))));
  out.v = mantissa * vector(typename V::unsigned_bits(shifted) << 23);
  out.v = x.v < -87.0F ? vector{} : out.v;
  out.v = x.v > 89.0F ? vector{} + infinity<float> : out.v;
}

template <class V>
DOTCAST_VECTOR_PART void approximate_lanes(op_tag<op::log>, V& out, const V& x) {
  using vector = typename V::vector;
  using bits = typename V::unsigned_bits;
  // A minimax fit of (log(1 + t) - t) / t^2, for 1 + t within a factor of sqrt(2) of 1.
  constexpr float c[] = {-0.500008486F, 0.333192212F,  -0.24919063F,
                         0.204491225F,  -0.185876047F, 0.119494283F};
  const auto is_subnormal = x.v < smallest_normal<float>;
  const auto normal = bits(is_subnormal ? x.v * 0x1p23F : x.v);
  const auto exponent = typename V::bits(normal - 0x3f3504f3U) >> 23;
  const vector t = vector(normal - (bits(exponent) << 23)) - 1;
  const vector s = t * t;
  const vector series = t + s * (c[0] + c[1] * t + s * (c[2] + c[3] * t + s * (c[4] + c[5] * t)));
  const vector power = __builtin_convertvector(is_subnormal ? exponent - 23 : exponent, vector);
  out.v = x.v < infinity<float> ? series + 0.693147181F * power : x.v;
  out.v = x.v == 0 ? vector{} - infinity<float> : out.v;
  out.v = x.v < 0 ? vector{} + not_a_number<float> : out.v;
}

/// A minimax ratio of polynomials, up to where that reaches 1.
template <class V>
DOTCAST_VECTOR_PART void approximate_lanes(op_tag<op::tanh>, V& out, const V& x) {
  using vector = typename V::vector;
  using bits = typename V::unsigned_bits;
  const vector s = x.v * x.v;
  const vector above = x.v * (1 + s * (0.102143F + s * 0.000659184755F));
  const vector below = 1 + s * (0.435209764F + s * 0.0127196103F);
  if constexpr (V::count == 16) {
    // A division of 16 lanes takes longer than two of Newton's steps from a guess in the bits.
    auto inverse = vector(0x7ef311c7U - bits(below));
    inverse *= 2 - below * inverse;
    out.v = above * inverse * (2 - below * inverse);
  } else {
    out.v = above / below;
  }
  out.v = s > 26.7F ? vector((bits(x.v) & 0x80000000U) | 0x3f800000U) : out.v;
}

}  // namespace dotcast::detail
