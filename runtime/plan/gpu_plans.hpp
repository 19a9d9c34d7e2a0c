// Lays a loop nest out over GPU threads. Plain arithmetic, so it is tested without a GPU.
#pragma once

#include <bit>
#include <optional>
#include <vector>

#include "dotcast/runtime/plan/loop_nest.hpp"
#include "dotcast/runtime/plan/row_tiling.hpp"
#include "dotcast/runtime/plan/scan_tiling.hpp"
#include "dotcast/runtime/plan/thread_map.hpp"
#include "dotcast/runtime/plan/tuning.hpp"

namespace dotcast::detail {

/// How a thread's elements lie on the axis of its packets.
enum class spacing {
  /// Side by side, so that aligned operands move 16 bytes at a time.
  adjacent,
  /// Apart, with neighbouring threads between them, so that any operand moves in whole sectors.
  interleaved,
  /// Side by side on an axis that an input has innermost, while threads lie along the output's.
  tiled,
};

struct thread_plan {
  thread_map map;
  std::vector<accessor> accessors;
  int packet_axis;
  spacing style;

  /// The blocks that give each thread one fragment.
  index blocks() const { return divide_up(map.fragments, block_threads); }
};

/// Whether the kernel for contiguous data applies.
bool is_contiguous(const loop_nest& loops, int packet_width);

/// Whether the kernel of pieces, which reuses and prefetches planes, suits a map without
/// boundaries.
bool is_large_stencil(const loop_nest& loops);

thread_plan plan_map_threads(const loop_nest& loops, packet_shape packets);

/// For loops in the order of their output. Gives nothing unless an input lies in another.
std::optional<thread_plan> plan_tiled_map(const loop_nest& loops, const loop_nest* outer,
                                          packet_shape packets);

/// Large enough that a pass to reorder memory costs less than scattered reads or writes would.
inline constexpr index worth_reordering = 1 << 18;

/// As `plan_fold`, but threads share a line if its neighbours are too few to fill a sector.
line_nests plan_gpu_fold(const producer& source, const line_set& lines);

/// Whether a reduction should write its results in its input's order, to be copied from there.
bool scatters_results(const line_nests& nests);

/// Cuts each line into pieces that are lines of their own, where a reduction in order would cross
/// its input's memory. Gives their number. The target's offsets then count the pieces.
index cut_crossing_lines(line_nests& nests);

struct fold_plan {
  thread_plan lines, along;
  block_layout threads;
};

fold_plan plan_reduction(const line_nests& nests, packet_shape packets, int processors);

/// log2 of the threads that merge the splits of one line.
inline int merging_part_bits(const split_lines& lines) {
  return std::clamp(floor_bits(lines.splits) - 2, 0, floor_bits(block_threads));
}

struct crossed_plan {
  crossed_strips strips;
  /// The fragments of the first row. Each accessor's `advance` leads to the next.
  thread_plan along;
};

/// Gives nothing unless the lines are the rows of a matrix, and long enough to fill a warp.
std::optional<crossed_plan> plan_crossed(const line_nests& nests, packet_shape packets,
                                         int processors);

struct row_plan {
  row_tiling tiling;
  /// Its fragments are the tiles.
  thread_plan tiles;
  std::vector<row_operand> operands;
  int shared_bytes;
};

/// Shared memory starts with `state_size` bytes for each thread. Gives nothing if several passes
/// over memory would be quicker.
std::optional<row_plan> plan_rows(const line_nests& nests, int state_size, int processors,
                                  index shared_limit);

struct histogram_plan {
  fold_plan folds;
  /// How many of a line's bins, from the last, a block keeps in shared memory.
  int shared_bins;
};

/// A block may have up to `shared_limit` bytes of shared memory.
histogram_plan plan_histogram(const line_nests& nests, packet_shape packets, const bin_table& table,
                              int processors, index shared_limit);

/// log2 of the copies of each bin that a block has room for, and elements enough to pay for.
int copy_bits_for(const block_layout& threads, packet_shape packets, const bin_table& table);

/// Whether a reduction does best with whole lines for each thread.
bool has_short_lines(const line_nests& nests, int processors);

/// Packets of lines; each accessor's `advance` and `carry` lead along them.
thread_plan plan_line_threads(const line_nests& nests, packet_shape packets);

inline line_steps steps_along(const line_nests& nests) {
  return {static_cast<int>(nests.along.size()), static_cast<int>(nests.along.extents[0])};
}

struct scan_nests : line_nests {
  /// Set where a tile turns its elements: its lines are neighbours only in the other operand.
  bool loads_along = false, stores_along = false;
  /// The first axes of the lines, which lie side by side in a tile. The rest lie end to end.
  int neighbour_axes = 0;

  bool turns() const { return loads_along || stores_along; }
};

scan_nests plan_scan_nests(const producer& source, const line_set& lines);

/// Whether the leading input should first be copied into the target's order.
bool scatters_scan(const scan_nests& nests);

struct scan_plan {
  /// Each accessor's `advance` leads from a line of a tile to the next.
  thread_plan along;
  scan_tiling threads;
  index tile_states;
  /// See `shared_memory_use`.
  int shared_percent;
};

/// A thread scans `run` items in a row.
scan_plan plan_scan(const scan_nests& nests, packet_shape packets, int run, int processors);

}  // namespace dotcast::detail
