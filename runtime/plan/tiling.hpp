// How a GPU reduces the result of a nested reduction without storing it.
//
// The outer reduction has lines and values along them, and each such pair is an inner reduction of
// some depth. If each inner input varies with the line or with the value, but not with both, a
// block stages the two sides in shared memory, as a matrix product does, and each thread keeps a
// tile of pairs in registers.
#pragma once

#include <optional>
#include <vector>

#include "dotcast/runtime/plan/nested_reader.hpp"
#include "dotcast/runtime/plan/thread_map.hpp"

namespace dotcast::detail {

/// A thread's tile has this many lines.
inline constexpr int tile_lines = 4;
/// The kernel has a loop for each way to divide these into two sides.
inline constexpr int max_staged_inputs = 4;

/// An input of the outer reduction, its target, or the position in a line.
struct tile_operand {
  void* data;
  index origin, per_batch, per_line, per_value;
  /// From a thread's tile to its next.
  index advance;
  bool is_packed;

  DOTCAST_INLINE index at(index batch, index line, index value) const {
    return origin + batch * per_batch + line * per_line + value * per_value;
  }
};

/// An input of the inner reduction. Its places are lines or values, whichever it varies with.
struct staged_input {
  index origin, per_batch, per_place, per_depth, places;
  /// In shared memory, from `first_byte` on, each depth has a row of `width` places.
  int first_byte, width, pitch;
  /// Threads load it in memory order, and this is the extent of the faster coordinate.
  bool is_depth_faster;
  fast_divisor<int> faster;
};

struct tiling {
  /// Its lines are threads of `tile_lines` lines each, and its fragments are values.
  block_layout threads;
  unsigned groups_per_batch;
  index lines, values;
  /// The values of all tiles that a block holds at once.
  int round;
  /// The depths and the values that are staged at a time.
  int chunk, span;
  /// Bit t is set if inner input t varies with the line.
  unsigned line_side;
};

struct tile_plan {
  tiling tiles;
  std::vector<staged_input> staged;
  std::vector<tile_operand> operands;
  std::size_t shared_bytes;
  /// If each result has several states, the target's offsets are those of the first.
  split_lines results;
};

/// The nested reduction that one input of a producer reads.
struct nested_source {
  std::size_t input;
  nested_axes axes;
  std::span<const nested_input> inputs;
};

/// `packets` hold a tile's values of one line. Gives nothing if tiles do not apply.
std::optional<tile_plan> plan_tiles(const producer& source, const line_set& lines,
                                    const nested_source& nested, packet_shape packets,
                                    int processors);

}  // namespace dotcast::detail
