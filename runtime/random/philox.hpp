// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits from a counter and a key.
#pragma once

#include <cstdint>

#include "dotcast/runtime/tuple.hpp"

namespace dotcast::detail {

using random_bits = pack<std::uint32_t, 4>;

DOTCAST_INLINE constexpr random_bits philox(random_bits words, std::uint64_t key) {
  auto low_key = static_cast<std::uint32_t>(key);
  auto high_key = static_cast<std::uint32_t>(key >> 32);
  DOTCAST_UNROLL
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53U} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57U} * words[2];
    words = {{static_cast<std::uint32_t>(second >> 32) ^ words[1] ^ low_key,
              static_cast<std::uint32_t>(second),
              static_cast<std::uint32_t>(first >> 32) ^ words[3] ^ high_key,
              static_cast<std::uint32_t>(first)}};
    low_key += 0x9E3779B9U;
    high_key += 0xBB67AE85U;
  }
  return words;
}

/// The blocks of one random array.
struct random_stream {
  std::uint64_t seed;
  /// Which of its generator's arrays this is; 48 bits count.
  std::uint64_t draw;

  DOTCAST_INLINE constexpr random_bits block(std::uint64_t number, std::uint32_t retry = 0) const {
    return philox({{static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(number >> 32),
                    static_cast<std::uint32_t>(draw),
                    static_cast<std::uint32_t>(draw >> 32) ^ (retry << 16)}},
                  seed);
  }
};

DOTCAST_INLINE constexpr std::uint64_t wide_word(const random_bits& bits, int which) {
  return std::uint64_t{bits[2 * which + 1]} << 32 | bits[2 * which];
}

}  // namespace dotcast::detail
