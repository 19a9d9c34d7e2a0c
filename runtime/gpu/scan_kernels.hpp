// The scan kernels. All read and write each element once, and repeat bit for bit.
#pragma once

#include "dotcast/runtime/gpu/look_back.hpp"
#include "dotcast/runtime/plan/lines.hpp"

namespace dotcast::detail {

/// For very many lines, or very short ones: a thread takes a packet of lines, and runs down them
/// side by side.
template <int Width, int Count, class Fused, class Reducer>
__global__ void __launch_bounds__(block_threads)
    scan_lines(const __grid_constant__ Fused code, const __grid_constant__ Reducer reducer,
               const __grid_constant__ thread_map lines,
               const __grid_constant__ fold_accessors<Fused> accessors, channel_ref to_host,
               line_steps steps) {
  if constexpr (Fused::has_effects || Reducer::has_effects) open_channel(to_host, true);
  constexpr int target = Fused::input_count;
  auto here =
      fragment_at<Width, Count>(lines, accessors, index{blockIdx.x} * block_threads + threadIdx.x);
  if (here.left <= 0) return;
  fold_side_by_side(code, reducer, accessors, here, steps.length, [&](const auto& states) {
    store_finished(reducer, states, 0, here);
    here.cursors[target].offset += accessors[target].advance;
  });
}

/// Bit i stands for item i of a thread's run.
struct run_marks {
  unsigned elements, starts;
};

DOTCAST_KERNEL_PART run_marks marks_of(const scan_tiling& threads, index first, int run) {
  run_marks marks{};
  const index room = ::min(threads.items - first, index{run});
  index place = threads.items > threads.padded_row ? first % threads.padded_row : first;
  for (index done = 0; done < room; done += threads.padded_row - place, place = 0) {
    const index count = ::min(room - done, threads.row_length - place);
    if (count <= 0) continue;
    marks.elements |= ~0U >> (32 - count) << done;
    const index length = threads.restarts_after;
    if (length == 0) continue;
    for (index i = length - 1 - (place + length - 1) % length; i < count; i += length) {
      marks.starts |= 1U << (done + i);
    }
  }
  return marks;
}

/// Scans a thread's run from `total` on. `each(item, total)` sees every element once it is in.
template <int Run, class Reducer, class Total, class Item, class Each>
DOTCAST_KERNEL_PART Total scan_run(const Reducer& reducer, Total total, Item* items,
                                   run_marks marks, Each each) {
  if (marks.elements == 0) return total;
  if (marks.starts == 0 && marks.elements == ~0U >> (32 - Run)) {
#pragma unroll(Run < 16 ? Run : 16)
    for (int i = 0; i < Run; ++i) each(items[i], total = fold_one(reducer, total, items[i].value));
    return total;
  }
#pragma unroll(Run < 4 ? Run : 4)
  for (int i = 0; i < Run; ++i, marks.elements >>= 1, marks.starts >>= 1) {
    const auto value = items[i].value;
    if ((marks.starts & 1U) != 0) total = reducer.identity();
    if ((marks.elements & 1U) != 0) each(items[i], total = fold_one(reducer, total, value));
  }
  return total;
}

/// Where a item of a line lies in a tile. This is additive over numbers that share no bits.
template <int Run>
DOTCAST_KERNEL_PART unsigned place_of(index item) {
  const auto number = static_cast<unsigned>(item);
  return number + number / Run * (padded_run(Run) - Run);
}

/// Has an emitter write the items of a warp's runs that `kept` marks. Lanes take them side by side,
/// so that their writes are too. Gives the count up to the end of those runs.
template <int Run, class Emitter, class Item>
DOTCAST_KERNEL_PART index emit_from_warp(const Emitter& emitter, index before, const Item* own,
                                         unsigned kept, void* target) {
  const int lane = own_lane();
  const Item* const first = own - lane * padded_run(Run);
  const index start = from_lane(before, 0);
  int count = 0;
#pragma unroll(Run < 8 ? Run : 8)
  for (int i = lane; i < lane + Run * warp_threads; i += warp_threads) {
    const bool is_kept = (from_lane(kept, i / Run) >> i % Run & 1U) != 0;
    const unsigned lanes =
        Run == warp_threads ? from_lane(kept, i / Run) : __ballot_sync(~0U, is_kept);
    const int earlier = count + __popc(lanes & ((1U << lane) - 1));
    if (is_kept) emitter.emit(start + earlier, first[place_of<Run>(i)].value, target);
    count += __popc(lanes);
  }
  return start + count;
}

/// An emitter's flags lie apart from its items, or they would double the tile's size.
template <class Fused, class Reducer>
union tile_item {
  std::conditional_t<emitter<Reducer>, typename Reducer::result, typename Fused::outputs> value;
  typename Reducer::result running;
};

/// Five are quickest, but Turing holds only 1,024 threads.
#if __CUDA_ARCH__ == 750
inline constexpr int resident_tiles = 4;
#else
inline constexpr int resident_tiles = 5;
#endif

/// For any lines. A tile passes through shared memory: it is filled and emptied in the order that
/// suits global memory, and scanned in a run of `Run` items a thread, which takes the least
/// merging.
template <int Width, int Count, int Run, class Fused, class Reducer>
__global__ void __launch_bounds__(block_threads, Fused::resident_blocks > 2 ? resident_tiles : 1)
    scan_tiles(const __grid_constant__ Fused code, const __grid_constant__ Reducer reducer,
               const __grid_constant__ scan_tiling threads, const __grid_constant__ thread_map map,
               const __grid_constant__ fold_accessors<Fused> accessors, channel_ref to_host,
               void* tile_states, unsigned* tiles_taken) {
  if constexpr (Fused::has_effects || Reducer::has_effects) open_channel(to_host, false);
  using item = tile_item<Fused, Reducer>;
  constexpr int slots = block_threads * padded_run(Run) + max_tile_padding;
  alignas(item) __shared__ char memory[slots][sizeof(item)];
  [[maybe_unused]] __shared__ bool flags[emitter<Reducer> ? slots : 1];
  item* const items = reinterpret_cast<item*>(memory);
  constexpr int target = Fused::input_count;
  constexpr int rounds = Run / (Width * Count);
  const int thread = static_cast<int>(threadIdx.x);
  const tile_place place = take_tile(threads, tiles_taken);
  const unsigned tile = place.along;
  const index first_line = index{place.across} * threads.lines.divisor;
  const int lines = threads.lines_from(first_line);
  const int parts = threads.parts.divisor;

  const auto for_each_own_fragment = [&](bool is_along, auto visit) {
    const auto [slower, faster] = (is_along ? threads.parts : threads.lines).divide(thread);
    const int part = is_along ? faster : slower;
    const int line = is_along ? slower : faster;
    if (part >= parts || line >= lines) return;
    const accessor& along = accessors[target + 2];
    const int within = part & (threads.threads_between - 1);
    item* const of_line = items + line * threads.pitch;
    pack<index, target + 2 + coordinate_accessors> start{};
    DOTCAST_UNROLL
    for (int t = 0; t <= target; ++t) start[t] = (first_line + line) * accessors[t].advance;
#pragma unroll 1
    for (int number = part; number < rounds * parts; number += parts) {
      item* const first = of_line + place_of<Run>((number - within) * (Width * Count) +
                                                  within * (along.step == 1 ? Width : 1));
      visit(
          fragment_at<Width, Count>(map, accessors, index{tile} * (rounds * parts) + number, start),
          [&](int p, int lane) -> item& {
            return (first + place_of<Run>(p * along.jump))[place_of<Run>(lane * along.step)];
          });
    }
  };

  for_each_own_fragment(threads.loads_along, [&](const auto& here, auto item_at) {
    const auto results = compute_fragment(code, here);
    prefetch_fragment(code, map, accessors, here);
    DOTCAST_UNROLL
    for (int i = 0; i < Width * Count; ++i) {
      item& filled = item_at(i / Width, i % Width);
      if constexpr (emitter<Reducer>) {
        filled.value = at<0>(results[i / Width][i % Width]);
        flags[static_cast<unsigned>(&filled - items)] = at<1>(results[i / Width][i % Width]);
      } else {
        filled.value = results[i / Width][i % Width];
      }
    }
  });
  const auto [line, part] = threads.parts.divide(thread);
  item* const own = items + line * threads.pitch + part * padded_run(Run);
  const run_marks marks =
      line < lines ? marks_of(threads, (index{tile} * parts + part) * Run, Run) : run_marks{};
  __syncthreads();

  const auto with_earlier = [&](const typename Reducer::state& total) {
    return total_before(run_merger<Reducer>{reducer}, threads,
                        typename run_merger<Reducer>::state{total, marks.starts != 0}, tile,
                        first_line, tile_states)
        .total;
  };
  if constexpr (emitter<Reducer>) {
    unsigned kept = 0;
    DOTCAST_UNROLL
    for (int i = 0; i < Run; ++i) kept += unsigned{flags[thread * padded_run(Run) + i]} << i;
    kept &= marks.elements;
    const index count =
        emit_from_warp<Run>(reducer, with_earlier(__popc(kept)), own, kept, accessors[target].data);
    if (tile + 1 == threads.tiles_along && thread == block_threads - 1) reducer.emit_total(count);
  } else {
    const auto before =
        with_earlier(scan_run<Run>(reducer, reducer.identity(), own, marks, [](const auto&...) {}));
    scan_run<Run>(reducer, before, own, marks,
                  [&](item& at, const auto& so_far) { at.running = reducer.finish(so_far, 0); });
    __syncthreads();
    for_each_own_fragment(threads.stores_along, [&](const auto& here, auto item_at) {
      packets_of<typename Reducer::result, Width, Count> running;
      DOTCAST_UNROLL
      for (int i = 0; i < Width * Count; ++i)
        running[i / Width][i % Width] = item_at(i / Width, i % Width).running;
      store_packets(running, here.cursors[target], here);
    });
  }
}

}  // namespace dotcast::detail
