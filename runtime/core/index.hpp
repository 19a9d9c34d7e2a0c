// The integer type of sizes and positions, and arithmetic on it.
#pragma once

#include <bit>
#include <cstdint>

#include "dotcast/runtime/core/compiler.hpp"

namespace dotcast {

using index = std::int64_t;

namespace detail {

inline constexpr int max_rank = 8;

DOTCAST_INLINE constexpr index divide_up(index count, index group) {
  return (count + group - 1) / group;
}

DOTCAST_INLINE constexpr index round_up(index count, index group) {
  return divide_up(count, group) * group;
}

/// log2, rounded up.
inline int bits_for(index count) {
  return count <= 1 ? 0 : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

inline int floor_bits(index count) { return bits_for(count + 1) - 1; }

}  // namespace detail
}  // namespace dotcast
