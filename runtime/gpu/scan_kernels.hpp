// The scan kernels. Both read and write each element once, and repeat bit for bit.
#pragma once

#include "dotcast/runtime/gpu/crew.hpp"

namespace dotcast::detail {

/// Takes in one packet, and writes the running results. A reducer with `emit` writes its own.
template <class Reducer, class State, class Outputs, int Width>
DOTCAST_KERNEL_PART State scan_packet(const Reducer& reducer, State state,
                                      const pack<Outputs, Width>& results, const cursor& target,
                                      int packet, int size) {
  using value = decltype(unwrap(results[0]));
  constexpr bool emits = requires { &Reducer::emit; };
  [[maybe_unused]] pack<typename Reducer::result, Width> running{};
  DOTCAST_UNROLL
  for (int lane = 0; lane < Width; ++lane) {
    if (lane >= size) continue;
    state = reducer.fold(state, pack<value, 1>{{unwrap(results[lane])}}, 0, 0);
    if constexpr (emits) {
      reducer.emit(state, unwrap(results[lane]), target.data);
    } else {
      running[lane] = reducer.finish(state, 0);
    }
  }
  if constexpr (!emits) store_packet(running, target, packet, size);
  return state;
}

/// For many lines side by side in memory: each thread runs down one.
template <int Width, int Count, class Fused, class Reducer>
__global__ void __launch_bounds__(block_threads)
    scan_lines(const __grid_constant__ Fused code, const __grid_constant__ Reducer reducer,
               const __grid_constant__ walk lines,
               const __grid_constant__ fold_tracks<Fused> line_tracks,
               const __grid_constant__ walk along,
               const __grid_constant__ fold_tracks<Fused> tracks, channel* to_host) {
  if constexpr (Fused::has_effects || Reducer::has_effects) open_channel(to_host, true);
  const index line = index{blockIdx.x} * block_threads + threadIdx.x;
  if (line >= lines.stops) return;
  const auto start = offsets_at(lines, line_tracks, line);
  typename Reducer::state state = reducer.identity();
#pragma unroll 1
  for (index number = 0; number < along.stops; ++number) {
    const auto here = stop_at<Width, Count>(along, tracks, number, start);
    const auto results = compute_stop(code, here);
    DOTCAST_UNROLL
    for (int p = 0; p < Count; ++p) {
      state = scan_packet(reducer, state, results[p], here.cursors[Fused::input_count], p,
                          here.sizes[p]);
    }
  }
}

/// Scans many lines as one sequence: a run in which a line starts forgets what came before.
template <class Reducer>
struct run_merger {
  struct state {
    typename Reducer::state total;
    int has_start;
  };
  const Reducer& reducer;

  DOTCAST_KERNEL_PART state identity() const { return {reducer.identity(), 0}; }
  DOTCAST_KERNEL_PART state merge(const state& earlier, const state& later) const {
    if (later.has_start != 0) return later;
    return {reducer.merge(earlier.total, later.total), earlier.has_start};
  }
};

/// A state that other blocks wait for. Each word carries its own flag, so no fence is needed.
template <class State>
struct bulletin {
  static constexpr int word_count = sizeof(words_of<State>) / 4;
  unsigned long long flagged[word_count];

  DOTCAST_KERNEL_PART void post(const State& state) volatile {
    const auto words = repacked<words_of<State>>(state);
    DOTCAST_UNROLL
    for (int i = 0; i < word_count; ++i) flagged[i] = 1ULL << 32 | words[i];
  }

  DOTCAST_KERNEL_PART State await() const volatile {
    words_of<State> words;
    for (unsigned is_complete = 0; is_complete == 0;) {
      is_complete = 1;
      DOTCAST_UNROLL
      for (int i = 0; i < word_count; ++i) {
        const unsigned long long seen = flagged[i];
        words[i] = static_cast<unsigned>(seen);
        is_complete &= static_cast<unsigned>(seen >> 32);
      }
    }
    return repacked<State>(words);
  }
};

/// Posts this tile's total, and gives the total of all tiles before it. The earlier tiles of its
/// group are merged as one fixed tree, so the result does not depend on which finished first.
/// Blocks start in order, so those that this one waits for are running.
template <class Merger, class State>
DOTCAST_KERNEL_PART State look_back(const Merger& merger, const State& own,
                                    volatile bulletin<State>* tiles) {
  __shared__ words_of<State> shared;
  volatile bulletin<State>* groups = tiles + gridDim.x;
  const unsigned group = blockIdx.x / tiles_per_group;
  const unsigned earlier_tiles = blockIdx.x % tiles_per_group;
  if (threadIdx.x == 0) tiles[blockIdx.x].post(own);

  State before = merger.identity();
  if (threadIdx.x == 0) {
    if (group > 0) before = groups[group - 1].await();
  } else if (threadIdx.x <= earlier_tiles) {
    before = tiles[blockIdx.x - earlier_tiles + threadIdx.x - 1].await();
  }
  before = merge_parts(merger, before, 8, 1);
  if (threadIdx.x == 0) {
    if (earlier_tiles == tiles_per_group - 1) groups[group].post(merger.merge(before, own));
    shared = repacked<words_of<State>>(before);
  }
  __syncthreads();
  return repacked<State>(shared);
}

/// Gives each lane the total of the lanes before it, and adds the whole warp's to `carry`.
template <class Reducer, class Run>
DOTCAST_KERNEL_PART Run scan_warp(const run_merger<Reducer>& merger, const Run& own, Run& carry) {
  const int lane = own_lane();
  const unsigned starts = __ballot_sync(~0U, own.has_start);
  const unsigned starts_so_far = starts << (warp_threads - 1 - lane);
  const int reach = starts_so_far == 0 ? lane : __clz(static_cast<int>(starts_so_far));
  auto total = own.total;
  DOTCAST_UNROLL
  for (int distance = 1; distance < warp_threads; distance *= 2) {
    const auto earlier = from_lane(total, lane - distance);
    if (distance <= reach) total = merger.reducer.merge(earlier, total);
  }
  const Run previous{from_lane(total, lane - 1), starts_so_far << 1 != 0};
  const Run before = lane == 0 ? carry : merger.merge(carry, previous);
  carry = merger.merge(carry, {from_lane(total, warp_threads - 1), starts != 0});
  return before;
}

/// For lines of any length, laid end to end. A warp takes `Count` rounds of 32 packets.
template <int Width, int Count, class Fused, class Reducer>
__global__ void __launch_bounds__(block_threads)
    scan_tiles(const __grid_constant__ Fused code, const __grid_constant__ Reducer reducer,
               const __grid_constant__ walk route,
               const __grid_constant__ fold_tracks<Fused> tracks, channel* to_host,
               void* bulletins) {
  if constexpr (Fused::has_effects || Reducer::has_effects) open_channel(to_host, false);
  using run = typename run_merger<Reducer>::state;
  constexpr int target = Fused::input_count;
  constexpr int warps = block_threads / warp_threads;
  const run_merger<Reducer> merger{reducer};
  const int warp = static_cast<int>(threadIdx.x) / warp_threads;
  const index first = (index{blockIdx.x} * warps + warp) * (Count * warp_threads) + own_lane();

  pack<stop<Width, 1, target + 2>, Count> stops;
  pack<pack<typename Fused::outputs, Width>, Count> results;
  DOTCAST_UNROLL
  for (int r = 0; r < Count; ++r) stops[r] = stop_at<Width, 1>(route, tracks, first + r * warp_threads);
  DOTCAST_UNROLL
  for (int r = 0; r < Count; ++r) results[r] = compute_stop(code, stops[r])[0];

  pack<run, Count> within_warp;
  run warp_total = merger.identity();
  DOTCAST_UNROLL
  for (int r = 0; r < Count; ++r) {
    run own{reducer.identity(), stops[r].cursors[target + 1].offset == 0};
    DOTCAST_UNROLL
    for (int lane = 0; lane < Width; ++lane) {
      const pack<decltype(unwrap(results[r][lane])), 1> one{{unwrap(results[r][lane])}};
      if (lane < stops[r].sizes[0]) own.total = reducer.fold(own.total, one, 0, 0);
    }
    within_warp[r] = scan_warp(merger, own, warp_total);
    if (own.has_start != 0) within_warp[r] = {reducer.identity(), 1};
  }

  __shared__ words_of<run> warp_totals[warps];
  if (own_lane() == 0) warp_totals[warp] = repacked<words_of<run>>(warp_total);
  __syncthreads();
  run earlier_warps = merger.identity();
  run tile_total = merger.identity();
  DOTCAST_UNROLL
  for (int other = 0; other < warps; ++other) {
    if (other == warp) earlier_warps = tile_total;
    tile_total = merger.merge(tile_total, repacked<run>(warp_totals[other]));
  }
  const run before = merger.merge(
      look_back(merger, tile_total, static_cast<bulletin<run>*>(bulletins)), earlier_warps);

  DOTCAST_UNROLL
  for (int r = 0; r < Count; ++r) {
    scan_packet(reducer, merger.merge(before, within_warp[r]).total, results[r],
                stops[r].cursors[target], 0, stops[r].sizes[0]);
  }
}

}  // namespace dotcast::detail
