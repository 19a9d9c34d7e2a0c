// Lays a loop nest out over GPU threads. Plain arithmetic, so it is tested without a GPU.
#pragma once

#include <bit>
#include <vector>

#include "dotcast/runtime/gpu/scan_crew.hpp"
#include "dotcast/runtime/gpu/walk.hpp"
#include "dotcast/runtime/plan/nest.hpp"

namespace dotcast::detail {

/// log2, rounded up.
inline int bits_for(index count) {
  return count <= 1 ? 0 : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

inline int floor_bits(index count) { return bits_for(count + 1) - 1; }

/// How a thread's elements lie on the axis of its packets.
enum class spacing {
  /// Side by side, so that aligned operands move 16 bytes at a time.
  adjacent,
  /// Apart, with neighbouring threads between them, so that any operand moves in whole sectors.
  interleaved,
  /// Side by side on an axis that an input has innermost, while threads lie along the output's.
  tiled,
};

struct walk_plan {
  walk head;
  std::vector<track> tracks;
  int packet_axis;
  spacing style;
};

/// Whether the kernel for contiguous data applies.
bool is_contiguous(const nest& loops, int packet_width);

walk_plan plan_map_walk(const nest& loops, packet_shape packets);

struct fold_walks {
  walk_plan lines, along;
  crew threads;
};

/// `min_stops` is the least work worth a thread; `max_line_bits` limits the lines of a block.
fold_walks plan_fold_walks(const fold_nests& nests, const fold& how, int processors,
                           int max_line_bits, index min_stops);

/// Whether a reduction does best with whole lines for each thread.
bool has_short_lines(const fold_nests& nests, int processors);

/// Packets of lines; each track's `advance` leads along them.
walk_plan plan_line_walk(const fold_nests& nests, packet_shape packets);

struct scan_plan {
  /// Each track's `advance` leads from a line of a tile to the next.
  walk_plan along;
  scan_crew threads;
  index bulletins;
  /// See `shared_memory_use`.
  int shared_percent;
  /// Whether whole lines for each thread would do better than these tiles.
  bool prefers_lines;
};

scan_plan plan_scan(const fold_nests& nests, const fold& how, int processors);

}  // namespace dotcast::detail
