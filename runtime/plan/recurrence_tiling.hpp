// How a GPU runs a recurrence.
//
// A block takes some lines, and moves along them a tile of steps at a time. All its threads fill
// the tile in the order that suits the inputs, one thread for each line replaces the values by
// states, and all empty the tile in the order that suits the target.
#pragma once

#include "dotcast/runtime/plan/gpu_plans.hpp"

namespace dotcast::detail {

/// Several threads share a line of a tile, and take its packets or its steps in turn.
struct part_of_line {
  int line, part;
};

/// Numbers those parts as they lie in memory: some lines side by side, then their next parts, and
/// then the next such lines.
struct tile_order {
  fast_divisor<int> side_by_side, parts;
  int count;

  DOTCAST_INLINE part_of_line at(int number) const {
    const auto [rest, neighbour] = side_by_side.divide(number);
    const auto [group, part] = parts.divide(rest);
    return {group * side_by_side.divisor + neighbour, part};
  }
};

/// The steps of one line that a tile holds.
struct step_range {
  index first;
  int count;
};

struct recurrence_tiling {
  int lines, steps;
  /// The distance between lines in shared memory. The item after a line's steps is its state so
  /// far.
  int pitch;
  tile_order loading, storing;
  index length;
  /// A sector that is written in two parts is slow. So a line's tiles are moved back to where
  /// these bits of the target's offset are 0.
  int skew_mask;

  /// For the tile that would start at `first`, on the line that starts at `target_offset`.
  DOTCAST_INLINE step_range steps_at(index first, index target_offset) const {
    const int skew = static_cast<int>(target_offset) & skew_mask;
    const int back = first == 0 ? 0 : skew;
    const int left = length - first < steps ? static_cast<int>(length - first) : steps;
    return {first - back, back + (steps - skew < left ? steps - skew : left)};
  }

  DOTCAST_INLINE index end() const { return length + skew_mask; }

  /// Shared memory holds the offsets of each line in each operand, and then the tile.
  DOTCAST_INLINE index offset_bytes(int operands) const {
    return round_up(index{lines} * operands * index{sizeof(index)}, 16);
  }
};

/// Where one member of the states goes. Offsets count `pitch` bytes each.
struct state_target {
  char* data;
  int pitch;
};

struct recurrence_plan {
  /// Each fragment is a line. `step` and `jump` lead along it, and `is_packed` holds only where an
  /// offset is a multiple of the packets' width.
  thread_plan lines;
  recurrence_tiling tiles;
  std::size_t shared_bytes;

  index blocks() const { return divide_up(lines.map.fragments, tiles.lines); }
};

/// A place of the tile, before and after its step.
template <class Reducer>
union recurrence_item {
  field_t<1, typename Reducer::input> value;
  typename Reducer::result state;
};

recurrence_plan plan_recurrence_tiles(const line_nests& nests, packet_shape packets, int item_size,
                                      int processors);

}  // namespace dotcast::detail
