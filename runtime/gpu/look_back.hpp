// How a thread of a scan learns the total of all before it. Totals merge in a tree whose shape
// does not depend on which tile finished first, so results repeat bit for bit.
#pragma once

#include "dotcast/runtime/gpu/tile_state.hpp"

namespace dotcast::detail {

/// Scans many lines as one sequence: a run in which a line starts forgets what came before.
template <class Reducer>
struct run_merger {
  using state = run_total<typename Reducer::state>;
  const Reducer& reducer;

  DOTCAST_KERNEL_PART state identity() const { return {reducer.identity(), 0}; }
  DOTCAST_KERNEL_PART state merge(const state& earlier, const state& later) const {
    if (later.has_start != 0) return later;
    return {reducer.merge(earlier.total, later.total), earlier.has_start};
  }
};

struct tile_place {
  unsigned along, across;
};

/// The block's tile. CUDA may start blocks in any order, so a block's own number would let the
/// running ones wait for one that finds no room. `tiles_taken` is null if no tile waits.
DOTCAST_KERNEL_PART tile_place take_tile(const scan_tiling& threads, unsigned* tiles_taken) {
  __shared__ tile_place place;
  if (threadIdx.x == 0) {
    const unsigned taken = tiles_taken != nullptr ? atomicAdd(tiles_taken, 1) : blockIdx.x;
    place.along = taken / threads.tiles_across;
    place.across = taken - place.along * threads.tiles_across;
  }
  __syncthreads();
  return place;
}

/// Posts `own`, the total of tile `number` of one line, and gives the total of the tiles before it.
///
/// Tiles form groups, and those form groups again, for some levels; the last tile of a group posts
/// the group's total. The largest groups hand on a running total. Tiles are taken in order, so
/// those that this one waits for are running.
///
/// A thread for each member of a group calls this, and the first gets the result. `states` is the
/// line's first tile state, or null for lanes that only fill the warp.
template <class Merger, class Run>
DOTCAST_KERNEL_PART Run look_back(const Merger& merger, const scan_tiling& threads, unsigned number,
                                  const Run& own, tile_state<Run>* states) {
  const unsigned last = (1U << threads.radix_bits) - 1;
  const unsigned member = threadIdx.x & last;
  const auto at = [&](unsigned place) { return states + place * threads.line_count; };
  bool posts = states != nullptr && member == 0;
  Run before = merger.identity();
  unsigned level_start = 0;
#pragma unroll 1
  for (int level = 0; level < threads.levels; ++level) {
    const unsigned earlier_members = number & last;
    number >>= threads.radix_bits;
    const unsigned group_start = level_start + number * last;
    level_start += threads.states_at(level);
    if (posts && earlier_members < last) {
      at(group_start + earlier_members)->post(merger.merge(before, own));
      posts = false;
    }
    // Each wait takes a microsecond, so the first thread fetches the running total meanwhile.
    const bool waits =
        member > 0 ? member <= earlier_members : level == threads.levels - 1 && number > 0;
    Run earlier = merger.identity();
    if (states != nullptr && waits)
      earlier = at((member > 0 ? group_start + member : level_start + number) - 1)->await();
    before = merger.merge(merge_lanes(merger, earlier, 1, static_cast<int>(last) + 1), before);
  }
  if (posts) at(level_start + number)->post(merger.merge(before, own));
  return before;
}

/// Gives each thread the total of all that comes before its `own` run of a line, in this tile and
/// in earlier ones. Threads are in the order of their runs, line after line.
template <class Merger, class Run>
DOTCAST_KERNEL_PART Run total_before(const Merger& merger, const scan_tiling& threads, Run own,
                                     unsigned tile, index first_line, void* tile_states) {
  __shared__ words_of<Run> warp_totals[block_threads / warp_threads], of_line[max_tile_lines];
  const int thread = static_cast<int>(threadIdx.x);
  const auto [line, part] = threads.parts.divide(thread);
  const int parts = threads.parts.divisor;
  const int lines = threads.lines_from(first_line);
  const int earlier_lanes = ::min(own_lane(), part);
  DOTCAST_UNROLL
  for (int distance = 1; distance < warp_threads; distance *= 2) {
    const Run earlier = from_lane(own, own_lane() - distance);
    if (distance <= earlier_lanes) own = merger.merge(earlier, own);
  }
  if (own_lane() == warp_threads - 1)
    warp_totals[thread / warp_threads] = repacked<words_of<Run>>(own);
  if (part == parts - 1 && line < lines) of_line[line] = repacked<words_of<Run>>(own);
  own = from_lane(own, own_lane() - 1);
  __syncthreads();

  // What the warps from that of thread `first` up to that of `last` add to a total within a warp.
  const auto with_earlier_warps = [&](int first, int last, Run total) {
#pragma unroll 1
    for (int warp = last / warp_threads; warp-- > first / warp_threads;) {
      total = merger.merge(repacked<Run>(warp_totals[warp]), total);
    }
    return total;
  };
  const int sought = thread >> threads.radix_bits;
  if ((thread - own_lane()) >> threads.radix_bits < lines) {
    const bool has_line = sought < lines;
    const bool leads = has_line && sought << threads.radix_bits == thread;
    const Run whole = leads ? with_earlier_warps(sought * parts, (sought + 1) * parts - 1,
                                                 repacked<Run>(of_line[sought]))
                            : merger.identity();
    auto* const states = static_cast<tile_state<Run>*>(tile_states) + first_line + sought;
    const Run before = look_back(merger, threads, tile, whole, has_line ? states : nullptr);
    if (leads) of_line[sought] = repacked<words_of<Run>>(before);
  }
  own = with_earlier_warps(thread - part, thread, earlier_lanes > 0 ? own : merger.identity());
  __syncthreads();
  return line < lines ? merger.merge(repacked<Run>(of_line[line]), own) : own;
}

}  // namespace dotcast::detail
