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

fold_walks plan_reduction(const fold_nests& nests, const fold& how, int processors);

struct tally_plan {
  fold_walks walks;
  /// How many of a line's slots, from the last, a block keeps in shared memory.
  int shared_slots;
};

/// A block may have up to `shared_limit` bytes of shared memory.
tally_plan plan_tally(const fold_nests& nests, const fold& how, const tally_shape& table,
                      int processors, index shared_limit);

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
};

scan_plan plan_scan(const fold_nests& nests, const fold& how, int processors);

/// Whether whole lines for each thread would scan better than these tiles.
bool prefers_whole_lines(const fold_nests& nests, const fold& how, const scan_crew& threads,
                         int processors);

}  // namespace dotcast::detail
