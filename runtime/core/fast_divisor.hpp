// Division by a number that is known before a launch, as a multiplication and a shift (Granlund and
// Montgomery, 1994).
#pragma once

#include "dotcast/runtime/core/index.hpp"

namespace dotcast::detail {

template <class Integer>
struct division {
  Integer quotient, remainder;
};

template <class Divisor>
struct fast_divisor {
  Divisor divisor;
  std::uint32_t multiplier, shift;

  static fast_divisor of(Divisor divisor) {
    const int bits = bits_for(divisor);
    if (divisor <= 0 || bits > 31) return {divisor, 0, 0};
    const index excess = (index{1} << bits) - divisor;
    return {divisor, static_cast<std::uint32_t>((excess << 32) / divisor + 1),
            static_cast<std::uint32_t>(bits)};
  }

  /// `number` is not negative. Only 32-bit numbers take the fast way.
  template <class Integer>
  DOTCAST_INLINE division<Integer> divide(Integer number) const {
    Integer quotient;
    if constexpr (sizeof(Integer) == 4) {
      const auto word = static_cast<std::uint32_t>(number);
      const std::uint32_t high = DOTCAST_HOST_OR_DEVICE(std::uint64_t{word} * multiplier >> 32,
                                                        __umulhi(word, multiplier));
      quotient = static_cast<Integer>((high + word) >> shift);
    } else {
      quotient = number / divisor;
    }
    return {quotient, number - quotient * static_cast<Integer>(divisor)};
  }
};

}  // namespace dotcast::detail
