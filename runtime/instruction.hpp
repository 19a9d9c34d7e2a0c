// One step of a program. Programs are built at compile time; reports read them at run time.
#pragma once

#include <cstdint>

#include "dotcast/runtime/math/op.hpp"
#include "dotcast/runtime/number/dtype.hpp"

namespace dotcast::detail {

/// The position of an instruction in its program, which also names its result.
using slot = int;
inline constexpr slot no_slot = -1;

struct instruction {
  op code = op::constant;
  dtype type = dtype::boolean;
  slot operands[3] = {no_slot, no_slot, no_slot};
  /// If set, the result is needed only where this slot is true.
  slot guard = no_slot;
  /// A constant (a double's bits, or an integer), a `source`, or `approximate`.
  std::uint64_t bits = 0;
};

/// The `bits` of an instruction under dc::fast.
inline constexpr std::uint64_t approximate = 1;

/// The `bits` of an instruction that reads one part of a leaf of the expression.
DOTCAST_INLINE constexpr std::uint64_t source(int leaf, int part = 0) {
  return static_cast<std::uint64_t>(leaf) << 32 | static_cast<std::uint64_t>(part);
}
DOTCAST_INLINE constexpr int leaf_of(std::uint64_t bits) { return static_cast<int>(bits >> 32); }
DOTCAST_INLINE constexpr int part_of(std::uint64_t bits) { return static_cast<int>(bits & ~0U); }

constexpr bool is_approximate(const instruction& step) {
  return step.code > op::part && step.bits == approximate;
}

}  // namespace dotcast::detail
