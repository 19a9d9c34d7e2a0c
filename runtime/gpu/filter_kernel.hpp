// The kernel of a filter. It has the tiles of a scan of one line, and counts by the same look-back.
#pragma once

#include "dotcast/runtime/gpu/scan_kernel.hpp"

namespace dotcast::detail {

/// Appends the flagged values of a warp's fragments to `kept`, in order, and gives their number.
///
/// A fragment is `Pieces` stretches of `Length` neighbours, with a bit of `flags` for each value.
/// Groups of `between` lanes come in order. Within one, each lane's first piece comes before any
/// second.
template <int Length, int Pieces, class T, class ValueAt>
DOTCAST_KERNEL_PART int append_flagged(T* kept, unsigned flags, int between, ValueAt value_at) {
  // A byte counts each piece over the warp, so one shuffle serves four.
  static_assert(Length * warp_threads < 256);
  using counts = pack<unsigned, divide_up(Pieces, 4)>;
  const auto count_of = [](const counts& all, int piece) {
    return all[piece / 4] >> piece % 4 * 8 & 0xffU;
  };
  const auto total_of = [](const counts& all) {
    unsigned total = 0;
    DOTCAST_UNROLL
    for (const unsigned four : all.items) total = __dp4a(four, 0x01010101U, total);
    return total;
  };
  counts own{};
  DOTCAST_UNROLL
  for (int piece = 0; piece < Pieces; ++piece)
    own[piece / 4] += __popc(flags >> piece * Length & ((1U << Length) - 1)) << piece % 4 * 8;
  counts through = own;
  counts before;
  DOTCAST_UNROLL
  for (int word = 0; word < divide_up(Pieces, 4); ++word) {
    DOTCAST_UNROLL
    for (int distance = 1; distance < warp_threads; distance *= 2) {
      const unsigned earlier = __shfl_up_sync(~0U, through[word], distance);
      if (distance <= own_lane()) through[word] += earlier;
    }
    before[word] = through[word] - own[word];
  }
  const counts before_group = from_lane(before, own_lane() & -between);
  const counts through_group = from_lane(through, own_lane() | (between - 1));

  unsigned start = total_of(before_group);
  DOTCAST_UNROLL
  for (int piece = 0; piece < Pieces; ++piece) {
    start -= count_of(before_group, piece);
    T* place = kept + (start + count_of(before, piece));
    DOTCAST_UNROLL
    for (int i = piece * Length; i < (piece + 1) * Length; ++i) {
      if ((flags >> i & 1U) != 0) *place++ = value_at(i);
    }
    start += count_of(through_group, piece);
  }
  return static_cast<int>(from_lane(start, warp_threads - 1));
}

/// The same for a fragment's pairs of a value and a flag.
template <class T, class Pair, int Width, int Count>
DOTCAST_KERNEL_PART int append_flagged(T* kept, const packets_of<Pair, Width, Count>& pairs,
                                       const pack<int, Count>& sizes, int between,
                                       bool is_interleaved) {
  unsigned flags = 0;
  unsigned present = 0;
  DOTCAST_UNROLL
  for (int i = 0; i < Width * Count; ++i) flags |= at<1>(pairs[i / Width][i % Width]) ? 1U << i : 0;
  DOTCAST_UNROLL
  for (int p = 0; p < Count; ++p) present |= ((1U << ::max(sizes[p], 0)) - 1) << p * Width;
  const auto value_at = [&](int i) -> const T& { return at<0>(pairs[i / Width][i % Width]); };
  if (Width > 1 && is_interleaved)
    return append_flagged<1, Width * Count>(kept, flags & present, between, value_at);
  return append_flagged<Width, Count>(kept, flags & present, between, value_at);
}

/// Each warp packs what it keeps into shared memory, where that waits until its place is known.
template <int Width, int Count, int Run, class Fused, class Emitter>
__global__ void __launch_bounds__(block_threads, Fused::resident_blocks)
    filter_tiles(const __grid_constant__ Fused code, const __grid_constant__ Emitter emitter,
                 const __grid_constant__ scan_tiling threads,
                 const __grid_constant__ thread_map map,
                 const __grid_constant__ fold_accessors<Fused> accessors, channel_ref to_host,
                 void* tile_states, unsigned* tiles_taken) {
  if constexpr (Fused::has_effects) open_channel(to_host, false);
  using T = typename Emitter::result;
  constexpr int rounds = Run / (Width * Count);
  constexpr int warps = block_threads / warp_threads;
  alignas(T) __shared__ char memory[warps][warp_threads * Run * sizeof(T)];
  const unsigned warp = threadIdx.x / warp_threads;
  T* const kept = reinterpret_cast<T*>(memory[warp]);
  const unsigned tile = take_tile(threads, tiles_taken).along;

  int count = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const index number =
        ((index{tile} * warps + warp) * rounds + round) * warp_threads + own_lane();
    const auto here = fragment_at<Width, Count>(map, accessors, number);
    const auto results = compute_fragment(code, here);
    prefetch_fragment(code, map, accessors, here);
    count += append_flagged(kept + count, results, here.sizes, threads.threads_between,
                            map.step_shift > 0);
  }

  const run_total<index> own{own_lane() == warp_threads - 1 ? count : 0, 0};
  const index start =
      total_before(run_merger<Emitter>{emitter}, threads, own, tile, 0, tile_states).total;
  T* const results = static_cast<T*>(accessors[Fused::input_count].data) + start;
  const int written = emitter.fitting(start, count);
  // Starting early keeps each of a warp's writes to whole sectors.
  const int first = own_lane() - static_cast<int>(start & (warp_threads - 1));
  if (first >= 0 && first < written) results[first] = kept[first];
#pragma unroll 4
  for (int i = first + warp_threads; i < written; i += warp_threads) results[i] = kept[i];
  if (tile + 1 == threads.tiles_along && threadIdx.x == block_threads - 1)
    emitter.emit_total(start + count);
}

}  // namespace dotcast::detail
