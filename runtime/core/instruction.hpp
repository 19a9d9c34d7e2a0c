// One step of a program. Programs are built at compile time; reports read them at run time.
#pragma once

#include <cstdint>

#include "dotcast/runtime/core/dtype.hpp"

namespace dotcast::detail {

/// The table in runtime/math/op.hpp names these.
enum class op : std::uint8_t;

/// The position of an instruction in its program, which also names its result.
using value_id = int;
inline constexpr value_id no_value = -1;

struct instruction {
  op code{};
  dtype type = dtype::boolean;
  value_id operands[3] = {no_value, no_value, no_value};
  /// If set, the result is needed only where this value is true.
  value_id guard = no_value;
  /// A constant (a double's bits, or an integer), a `source`, `approximate`, or what the table
  /// says.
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

}  // namespace dotcast::detail
