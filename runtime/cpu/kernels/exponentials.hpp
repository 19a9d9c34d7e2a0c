// The precise float exp, which is quicker than SLEEF's.
#pragma once

#include "dotcast/runtime/cpu/kernels/native.hpp"

namespace dotcast::detail {
namespace {

/// x as n ln(2) + r, with |r| <= ln(2) / 2.
struct reduced_exponent {
  using floats = vector<float>;
  using bits = vector<std::uint32_t>;

  explicit reduced_exponent(floats x) {
    // A minimax fit of (exp(r) - 1 - r) / r^2.
    constexpr float c[] = {0.49999994F, 0.166665196F, 0.0416683964F, 0.00836879667F,
                           0.00138144335F};
    // Adding this leaves the nearest integer, plus twice the exponent's bias, in the lowest bits.
    constexpr float rounder = 0x1.8p23F + 254;
    const floats shifted = x * 1.44269504F + rounder;
    n = shifted - rounder;
    // The first part of ln(2) is so short that `high` is exact.
    const floats high = x - n * 0x1.62e8p-1F;
    const floats low = n * 2.90889711e-5F;
    const floats r = high + low;
    const floats s = r * r;
    growth = high + (low + s * (c[0] + c[1] * r + s * (c[2] + c[3] * r + s * c[4])));
    twice_biased = bits(shifted);
  }

  /// exp(r) - 1.
  floats growth;
  floats n;
  bits twice_biased;
};

/// It is inlined, which SLEEF's cannot be.
inline vector<float> own_exp(vector<float> x) {
  using floats = vector<float>;
#if DOTCAST_VECTOR_BYTES == 64
  // One instruction scales to the subnormals and infinity, and skips what would vanish.
  const __mmask16 remains = _mm512_cmp_ps_mask(x, floats{} - 104.0F, _CMP_NLT_UQ);
  const reduced_exponent parts(_mm512_maskz_min_ps(remains, floats{} + 89.0F, x));
  return _mm512_maskz_scalef_ps(remains, 1 + parts.growth, parts.n);
#else
  using bits = vector<std::uint32_t>;
  // Most vectors are far from the limits. Either way gives a lane the same result.
  if (is_all_zero(floats(bits(x) & 0x7fffffffU) > 87.0F)) [[likely]] {
    const reduced_exponent parts(x);
    return (1 + parts.growth) * floats((parts.twice_biased - 127) << 23);
  }
  // A product that vanishes is slow on many CPUs, and masks give many.
  const auto vanishes = x < -104.0F;
  const reduced_exponent parts(vanishes ? floats{} : x > 89.0F ? floats{} + 89.0F : x);
  // Two factors reach the subnormals and infinity, which one cannot.
  const bits half = parts.twice_biased >> 1;
  const floats result =
      (1 + parts.growth) * floats(half << 23) * floats((parts.twice_biased - half) << 23);
  return vanishes ? floats{} : result;
#endif
}

}  // namespace
}  // namespace dotcast::detail
