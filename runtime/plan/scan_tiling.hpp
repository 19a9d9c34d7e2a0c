// The layout of a scan's tiles, which the planner sets and the kernel follows.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "dotcast/runtime/plan/thread_map.hpp"

namespace dotcast::detail {

/// How the threads of a scan share a tile: `lines` side by side, with `parts` threads on each.
///
/// Each of these lines is a sequence of items: the rows of a thread map, padded to whole fragments.
/// A row may hold several of the lines that are scanned, end to end.
struct scan_tiling {
  fast_divisor<int> lines, parts;
  /// The lines on the inner of up to two axes; see `accessor::carry`.
  fast_divisor<index> line_run;
  /// The items that a thread scans in a row.
  int run;
  /// Threads that load one stretch of a line together.
  int threads_between;
  /// The distance between lines in shared memory.
  int pitch;
  /// Tiles look back through `levels` of groups, with 2^radix_bits members each.
  int radix_bits, levels;
  unsigned tiles_across, tiles_along;
  index line_count, items, padded_row, row_length;
  /// 0 if the scan never starts again.
  index restarts_after;
  /// Whether neighbouring threads share a line, where they would otherwise take neighbouring ones.
  bool loads_along, stores_along;

  DOTCAST_INLINE unsigned groups_at(int level) const {
    return (tiles_along >> ((level + 1) * radix_bits)) + 1;
  }

  /// The last member of a group has no tile state, since it posts the whole group's total instead.
  DOTCAST_INLINE unsigned states_at(int level) const {
    return groups_at(level) * ((1U << radix_bits) - 1);
  }

  /// The lines of the tile that starts with `first_line`.
  DOTCAST_INLINE int lines_from(index first_line) const {
    const index left = line_count - first_line;
    return left < lines.divisor ? static_cast<int>(left) : lines.divisor;
  }
};

/// The most lines of a scan's tile, and the most items that their pitch adds.
inline constexpr int max_tile_lines = 128;
inline constexpr int max_tile_padding = 128;

/// A place in shared memory, before and after it is scanned.
template <class Fused, class Reducer>
union scan_item {
  typename Fused::outputs value;
  typename Reducer::result running;
};

inline constexpr std::size_t max_scan_element = 80;

/// The items of a thread, such that a tile and its totals fit 48 KiB of shared memory.
constexpr int scan_run_for(std::size_t element_size) {
  const std::size_t room = element_size <= 16 ? 128 : max_scan_element;
  return static_cast<int>(std::bit_floor(std::clamp<std::size_t>(room / element_size, 1, 32)));
}

/// A thread's run of items is followed by a gap, which keeps the runs on different banks.
DOTCAST_INLINE constexpr int padded_run(int items) { return items | 1; }

/// What one tile of a scan posts for others. Each half is a word of a state under a flag of its
/// own, so no fence is needed. One flag would not do: ptxas splits a 16-byte load if a part is
/// unused.
struct alignas(16) tile_descriptor {
  static constexpr int word_count = 2;
  unsigned long long halves[word_count];
};

DOTCAST_INLINE constexpr index descriptors_for(std::size_t state_size) {
  return divide_up(static_cast<index>(state_size), tile_descriptor::word_count * sizeof(unsigned));
}

}  // namespace dotcast::detail
