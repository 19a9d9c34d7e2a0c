// A bitonic sort of short runs in shared memory. It compiles for the host too, where it is tested.
//
// A team is the threads that sort together: it has a `rank()`, a `size` and a barrier, `sync()`.
#pragma once

#include "dotcast/runtime/plan/order_plans.hpp"

namespace dotcast::detail {

/// Orders the pairs among a thread's entries, which lie 2^low apart, for each distance below
/// 2^high. If the order `alternates`, every other run of 2^merged_bits falls.
template <class Entry>
DOTCAST_KERNEL_PART void exchange_held(Entry* entries, int thread, int low, int high,
                                       int merged_bits, bool alternates) {
  constexpr int count = 1 << held_bits;
  const int first = ((thread >> low) << (low + held_bits)) | (thread & ((1 << low) - 1));
  Entry* const own = entries + padded_slot(first);
  pack<Entry, count> held;
  DOTCAST_UNROLL
  for (int i = 0; i < count; ++i) held[i] = own[padded_slot(i << low)];
  DOTCAST_UNROLL
  for (int bit = held_bits - 1; bit >= 0; --bit) {
    if (low + bit >= high) continue;
    DOTCAST_UNROLL
    for (int i = 0; i < count; ++i) {
      const int partner = i | 1 << bit;
      if (partner == i) continue;
      const Entry a = held[i];
      const Entry b = held[partner];
      const bool swaps = (b < a) != (alternates && ((first | i << low) >> merged_bits & 1) != 0);
      held[i] = swaps ? b : a;
      held[partner] = swaps ? a : b;
    }
  }
  DOTCAST_UNROLL
  for (int i = 0; i < count; ++i) own[padded_slot(i << low)] = held[i];
}

/// The next exchanges of the merge into runs of 2^merged_bits. It ends with a barrier.
template <class Entry, class Team>
DOTCAST_KERNEL_PART void exchange_all(Entry* entries, int count, int high, int merged_bits,
                                      int run_bits, const Team& team) {
  const int low = high > held_bits ? high - held_bits : 0;
  DOTCAST_NO_UNROLL
  for (int thread = team.rank(); thread < count >> held_bits; thread += Team::size)
    exchange_held(entries, thread, low, high, merged_bits, merged_bits < run_bits);
  team.sync();
}

/// Sorts each run of 2^run_bits among `count` entries in padded slots. That count is a multiple of
/// the run, and of 2^held_bits. The whole team must call this, after a barrier.
template <class Entry, class Team>
DOTCAST_KERNEL_PART void sort_runs(Entry* entries, int count, int run_bits, const Team& team) {
  DOTCAST_NO_UNROLL
  for (int merged_bits = 1; merged_bits <= run_bits; ++merged_bits) {
    DOTCAST_NO_UNROLL
    for (int high = merged_bits; high > 0; high -= held_bits)
      exchange_all(entries, count, high, merged_bits, run_bits, team);
  }
}

/// The same for a tile, unrolled. That is much more code, but its distances are constants.
template <int MergedBits = 1, int High = MergedBits, class Entry, class Team>
DOTCAST_KERNEL_PART void sort_runs_of_tile(Entry* entries, int run_bits, const Team& team) {
  if (MergedBits > run_bits) return;
  exchange_all(entries, sort_tile_size, High, MergedBits, run_bits, team);
  if constexpr (High > held_bits) {
    sort_runs_of_tile<MergedBits, High - held_bits>(entries, run_bits, team);
  } else if constexpr (1 << MergedBits < sort_tile_size) {
    sort_runs_of_tile<MergedBits + 1>(entries, run_bits, team);
  }
}

#ifdef __CUDACC__
struct block_team {
  static constexpr int size = block_threads;
  DOTCAST_KERNEL_PART int rank() const { return static_cast<int>(threadIdx.x); }
  DOTCAST_KERNEL_PART void sync() const { __syncthreads(); }
};

struct warp_team {
  static constexpr int size = warp_threads;
  DOTCAST_KERNEL_PART int rank() const { return static_cast<int>(threadIdx.x) % size; }
  DOTCAST_KERNEL_PART void sync() const { __syncwarp(); }
};
#endif

}  // namespace dotcast::detail
