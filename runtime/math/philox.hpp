// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits from a counter and a key.
#pragma once

#include <cstdint>

#include "dotcast/runtime/core/tuple.hpp"

namespace dotcast::detail {

using random_bits = pack<std::uint32_t, 4>;

DOTCAST_INLINE std::uint64_t wide_product(std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  std::uint64_t product;  // nvcc would multiply 64 bits by 64.
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
#else
  return std::uint64_t{a} * b;
#endif
}

/// The keys of all rounds are worked out once, which saves a kernel a third of its integer work.
class philox {
 public:
  DOTCAST_INLINE explicit philox(std::uint64_t key) {
    DOTCAST_UNROLL
    for (std::uint32_t round = 0; round < rounds; ++round) {
      keys_[round][0] = static_cast<std::uint32_t>(key) + round * 0x9E3779B9U;
      keys_[round][1] = static_cast<std::uint32_t>(key >> 32) + round * 0xBB67AE85U;
    }
  }

  DOTCAST_INLINE std::uint64_t key() const {
    return std::uint64_t{keys_[0][1]} << 32 | keys_[0][0];
  }

  bool operator==(const philox&) const = default;

  DOTCAST_INLINE random_bits operator()(random_bits words) const {
    DOTCAST_UNROLL
    for (const auto& key : keys_) {
      const std::uint64_t first = wide_product(0xD2511F53U, words[0]);
      const std::uint64_t second = wide_product(0xCD9E8D57U, words[2]);
      words = {{static_cast<std::uint32_t>(second >> 32) ^ words[1] ^ key[0],
                static_cast<std::uint32_t>(second),
                static_cast<std::uint32_t>(first >> 32) ^ words[3] ^ key[1],
                static_cast<std::uint32_t>(first)}};
    }
    return words;
  }

 private:
  static constexpr std::uint32_t rounds = 10;
  std::uint32_t keys_[rounds][2];
};

/// The blocks of one random array.
struct random_stream {
  philox cipher;
  /// Which of its generator's arrays this is; 48 bits count.
  std::uint64_t draw;

  bool operator==(const random_stream&) const = default;

  DOTCAST_INLINE random_bits block(std::uint64_t number, std::uint32_t retry = 0) const {
    return cipher({{static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(number >> 32),
                    static_cast<std::uint32_t>(draw),
                    static_cast<std::uint32_t>(draw >> 32) ^ (retry << 16)}});
  }
};

DOTCAST_INLINE constexpr std::uint64_t wide_word(const random_bits& bits, int which) {
  return std::uint64_t{bits[2 * which + 1]} << 32 | bits[2 * which];
}

}  // namespace dotcast::detail
