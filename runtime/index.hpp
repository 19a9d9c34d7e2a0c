// The integer type of sizes and positions, and arithmetic on it.
#pragma once

#include <cstdint>

#include "dotcast/runtime/compiler.hpp"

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

}  // namespace detail
}  // namespace dotcast
