// The kernel of scans with long lines. It reads and writes each element once, and repeats bit for
// bit.
#pragma once

#include "dotcast/runtime/gpu/look_back.hpp"
#include "dotcast/runtime/plan/lines.hpp"

namespace dotcast::detail {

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

/// Where an item of a line lies in a tile. This is additive over numbers that share no bits.
template <int Run>
DOTCAST_KERNEL_PART unsigned place_of(index item) {
  const auto number = static_cast<unsigned>(item);
  return number + number / Run * (padded_run(Run) - Run);
}

/// Five are quickest, but Turing holds only 1,024 threads.
#if __CUDA_ARCH__ == 750
inline constexpr int resident_tiles = 4;
#else
inline constexpr int resident_tiles = 5;
#endif

template <class Fused>
inline constexpr int resident_scan_blocks = Fused::resident_blocks > 2 ? resident_tiles : 1;

/// A tile passes through shared memory: it is filled and emptied in the order that
/// suits global memory, and scanned in a run of `Run` items a thread, which takes the least
/// merging.
template <int Width, int Count, int Run, class Fused, class Reducer>
__global__ void __launch_bounds__(block_threads, resident_scan_blocks<Fused>)
    scan_tiles(const __grid_constant__ Fused code, const __grid_constant__ Reducer reducer,
               const __grid_constant__ scan_tiling threads, const __grid_constant__ thread_map map,
               const __grid_constant__ fold_accessors<Fused> accessors, channel_ref to_host,
               void* tile_states, unsigned* tiles_taken) {
  if constexpr (Fused::has_effects || Reducer::has_effects) open_channel(to_host, false);
  using item = scan_item<Fused, Reducer>;
  constexpr int slots = block_threads * padded_run(Run) + max_tile_padding;
  alignas(item) __shared__ char memory[slots][sizeof(item)];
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
    const int runs = threads.line_run.divide(static_cast<int>(first_line) + line).quotient;
    DOTCAST_UNROLL
    for (int t = 0; t <= target; ++t)
      start[t] = (first_line + line) * accessors[t].advance + runs * accessors[t].carry;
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
    for (int i = 0; i < Width * Count; ++i)
      item_at(i / Width, i % Width).value = results[i / Width][i % Width];
  });
  const auto [line, part] = threads.parts.divide(thread);
  item* const own = items + line * threads.pitch + part * padded_run(Run);
  const run_marks marks =
      line < lines ? marks_of(threads, (index{tile} * parts + part) * Run, Run) : run_marks{};
  __syncthreads();

  const run_total<typename Reducer::state> of_run{
      scan_run<Run>(reducer, reducer.identity(), own, marks, [](const auto&...) {}),
      marks.starts != 0};
  const auto before =
      total_before(run_merger<Reducer>{reducer}, threads, of_run, tile, first_line, tile_states);
  scan_run<Run>(reducer, before.total, own, marks,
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

}  // namespace dotcast::detail
