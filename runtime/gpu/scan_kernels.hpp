// The scan kernels. Both read and write each element once, and repeat bit for bit.
#pragma once

#include "dotcast/runtime/gpu/crew.hpp"

namespace dotcast::detail {

template <class Reducer>
inline constexpr bool emits = requires { &Reducer::emit; };

/// Takes in one packet, and gives the running results. A reducer with `emit` writes its own.
template <class Reducer, class State, class Outputs, int Width>
DOTCAST_KERNEL_PART auto scan_packet(const Reducer& reducer, State& state,
                                     const pack<Outputs, Width>& results, int size,
                                     [[maybe_unused]] void* target) {
  pack<typename Reducer::result, Width> running{};
  DOTCAST_UNROLL
  for (int lane = 0; lane < Width; ++lane) {
    if (lane >= size) continue;
    state = fold_one(reducer, state, results[lane]);
    if constexpr (emits<Reducer>) {
      reducer.emit(state, unwrap(results[lane]), target);
    } else {
      running[lane] = reducer.finish(state, 0);
    }
  }
  return running;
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
  for_each_stop<Width, Count>(along, tracks, start, {0, along.stops, 0}, [&](const auto& here) {
    const auto results = compute_stop(code, here);
    const cursor& target = here.cursors[Fused::input_count];
    packets_of<typename Reducer::result, Width, Count> running;
    DOTCAST_UNROLL
    for (int p = 0; p < Count; ++p)
      running[p] = scan_packet(reducer, state, results[p], here.sizes[p], target.data);
    store_packets(running, target, here);
  });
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

inline constexpr int block_warps = block_threads / warp_threads;

/// The totals of the warps before `warp`, merged.
template <class Merger, class State>
DOTCAST_KERNEL_PART State merge_warps(const Merger& merger, const words_of<State>* totals,
                                      int warp) {
  State before = merger.identity();
#pragma unroll 1
  for (int other = 0; other < warp; ++other)
    before = merger.merge(before, repacked<State>(totals[other]));
  return before;
}

/// Posts this tile's total, and gives the total of all tiles before it. The earlier tiles of its
/// group are merged as one fixed tree, so the result does not depend on which finished first.
/// Blocks start in order, so those that this one waits for are running.
template <class Merger, class State>
DOTCAST_KERNEL_PART State look_back(const Merger& merger, const words_of<State>* warp_totals,
                                    volatile bulletin<State>* tiles) {
  __shared__ words_of<State> found[block_warps];
  volatile bulletin<State>* groups = tiles + gridDim.x;
  const unsigned group = blockIdx.x / tiles_per_group;
  const unsigned earlier_tiles = blockIdx.x % tiles_per_group;
  State own = merger.identity();
  if (threadIdx.x == 0) {
    own = merge_warps<Merger, State>(merger, warp_totals, block_warps);
    tiles[blockIdx.x].post(own);
  }
  __syncwarp();

  State before = merger.identity();
  if (threadIdx.x == 0 ? group > 0 : threadIdx.x <= earlier_tiles) {
    before =
        (threadIdx.x == 0 ? groups[group - 1] : tiles[blockIdx.x - earlier_tiles + threadIdx.x - 1])
            .await();
  }
  before = merge_lanes(merger, before, 1, warp_threads);
  if (own_lane() == 0) found[threadIdx.x / warp_threads] = repacked<words_of<State>>(before);
  __syncthreads();
  before =
      merge_warps<Merger, State>(merger, found, static_cast<int>(earlier_tiles) / warp_threads + 1);
  if (threadIdx.x == 0 && earlier_tiles == tiles_per_group - 1)
    groups[group].post(merger.merge(before, own));
  return before;
}

/// Gives each lane the total of the lanes up to itself.
template <class Merger, class State>
DOTCAST_KERNEL_PART State scan_lanes(const Merger& merger, State total) {
  DOTCAST_UNROLL
  for (int distance = 1; distance < warp_threads; distance *= 2) {
    const State earlier = from_lane(total, own_lane() - distance);
    if (distance <= own_lane()) total = merger.merge(earlier, total);
  }
  return total;
}

/// A tile in shared memory. It is filled and emptied across the lanes of a warp, which suits
/// global memory, and scanned in runs of `Count` packets a thread, which takes the least merging.
template <int Width, int Count, class Outputs, class Result>
struct scan_tile {
  union alignas(sizeof(Outputs) * Width % 16 == 0    ? 16
                : alignof(Outputs) > alignof(Result) ? alignof(Outputs)
                                                     : alignof(Result)) packet {
    pack<Outputs, Width> values;
    pack<Result, Width> running;
  };
  /// A packet's size, and whether it starts a line.
  static constexpr int starts_line = 128;

  // One gap after each run keeps the threads' runs on different banks.
  alignas(16) char packets[(Count + 1) * block_threads][sizeof(packet)];
  unsigned char marks[Count * block_threads];

  DOTCAST_KERNEL_PART packet& operator[](int i) {
    return *reinterpret_cast<packet*>(packets[i + i / Count]);
  }
};

/// For lines of any length, laid end to end.
template <int Width, int Count, class Fused, class Reducer>
__global__ void __launch_bounds__(block_threads, 4)
    scan_tiles(const __grid_constant__ Fused code, const __grid_constant__ Reducer reducer,
               const __grid_constant__ walk route,
               const __grid_constant__ fold_tracks<Fused> tracks, channel* to_host,
               void* bulletins) {
  if constexpr (Fused::has_effects || Reducer::has_effects) open_channel(to_host, false);
  using run = typename run_merger<Reducer>::state;
  using tile_type = scan_tile<Width, Count, typename Fused::outputs, typename Reducer::result>;
  __shared__ tile_type tile;
  __shared__ words_of<run> warp_totals[block_warps];
  constexpr int target = Fused::input_count;
  constexpr int together = Fused::cost > 40 || Count < 4 ? 1 : 4;
  const run_merger<Reducer> merger{reducer};
  const int warp = static_cast<int>(threadIdx.x) / warp_threads;
  const int across = warp * (Count * warp_threads) + own_lane();
  const int own_run = static_cast<int>(threadIdx.x) * Count;
  const index first = index{blockIdx.x} * (Count * block_threads);

#pragma unroll 1
  for (int round = 0; round < Count; round += together) {
    pack<stop<Width, 1, target + 2>, together> stops;
    pack<pack<typename Fused::outputs, Width>, together> values;
    DOTCAST_UNROLL
    for (int r = 0; r < together; ++r) {
      const int i = across + (round + r) * warp_threads;
      stops[r] = stop_at<Width, 1>(route, tracks, first + i);
      const bool starts = stops[r].cursors[target + 1].offset == 0;
      tile.marks[i] = ::max(stops[r].sizes[0], 0) + (starts ? tile_type::starts_line : 0);
      values[r] = compute_stop(code, stops[r])[0];
    }
    DOTCAST_UNROLL
    for (int r = 0; r < together; ++r) tile[across + (round + r) * warp_threads].values = values[r];
  }
  __syncwarp();

  run total = merger.identity();
#pragma unroll 2
  for (int i = own_run; i < own_run + Count; ++i) {
    const int mark = tile.marks[i];
    if (mark >= tile_type::starts_line) total = {reducer.identity(), 1};
    const auto values = tile[i].values;
    DOTCAST_UNROLL
    for (int lane = 0; lane < Width; ++lane) {
      if (lane < mark % tile_type::starts_line)
        total.total = fold_one(reducer, total.total, values[lane]);
    }
  }
  total = scan_lanes(merger, total);
  if (own_lane() == warp_threads - 1) warp_totals[warp] = repacked<words_of<run>>(total);
  const run earlier_lanes = from_lane(total, own_lane() - 1);
  __syncthreads();
  run before = look_back(merger, warp_totals, static_cast<volatile bulletin<run>*>(bulletins));
  before = merger.merge(before, merge_warps<run_merger<Reducer>, run>(merger, warp_totals, warp));
  if (own_lane() > 0) before = merger.merge(before, earlier_lanes);

#pragma unroll 2
  for (int i = own_run; i < own_run + Count; ++i) {
    const int mark = tile.marks[i];
    if (mark >= tile_type::starts_line) before.total = reducer.identity();
    const auto values = tile[i].values;
    tile[i].running = scan_packet(reducer, before.total, values, mark % tile_type::starts_line,
                                  tracks[target].data);
  }
  __syncwarp();

  if constexpr (!emits<Reducer>) {
#pragma unroll 1
    for (int i = across; i < across + Count * warp_threads; i += warp_threads) {
      const auto here = stop_at<Width, 1>(route, tracks, first + i);
      const packets_of<typename Reducer::result, Width, 1> running{{tile[i].running}};
      store_packets(running, here.cursors[target], here);
    }
  }
}

}  // namespace dotcast::detail
