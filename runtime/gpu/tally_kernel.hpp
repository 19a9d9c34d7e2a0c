// The kernel of histograms, bincount and sum_by.
//
// A tallier has `entry_of(value, position)`, which gives a slot and an amount, and the types
// `shared` and `total` that a block and the result add amounts up in.
#pragma once

#include "dotcast/runtime/fold.hpp"
#include "dotcast/runtime/gpu/crew.hpp"

namespace dotcast::detail {

template <class T>
DOTCAST_KERNEL_PART void add_atomically(T* to, T amount) {
  if constexpr (is_complex<T>) {
    add_atomically(reinterpret_cast<real_t<T>*>(to), amount.real());
    add_atomically(reinterpret_cast<real_t<T>*>(to) + 1, amount.imag());
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    atomicAdd(reinterpret_cast<unsigned long long*>(to), static_cast<unsigned long long>(amount));
  } else {
    atomicAdd(to, amount);
  }
}

/// Holds back amounts while they go to one slot, so that a crowded slot sees few atomics.
template <class T, class Place>
struct streak {
  T* sums;
  Place place = 0;
  T amount{};

  DOTCAST_KERNEL_PART void flush() const {
    if (amount != T{}) add_atomically(sums + place, amount);
  }

  DOTCAST_KERNEL_PART void add(Place to, T more) {
    if (to == place) {
      amount = static_cast<T>(amount + more);
      return;
    }
    flush();
    amount = more;
    place = to;
  }
};

/// Calls `add(slot, amount)` for each element of a thread's share.
template <int Width, int Count, class Fused, class Tallier, class Start, class Add>
DOTCAST_KERNEL_PART void for_each_entry(const Fused& code, const Tallier& tallier,
                                        const walk& along, const fold_tracks<Fused>& tracks,
                                        const Start& start, const share& own, Add add) {
  for_each_stop<Width, Count>(along, tracks, start, own, [&](const auto& here) {
    const auto results = compute_stop(code, here);
    const cursor& position = here.cursors[Fused::input_count + 1];
    DOTCAST_UNROLL
    for (int i = 0; i < Width * Count; ++i) {
      if (i % Width >= here.sizes[i / Width]) continue;
      const auto entry = tallier.entry_of(unwrap(results[i / Width][i % Width]),
                                          position.at(i / Width, i % Width));
      add(entry.slot, entry.amount);
    }
  });
}

/// With `is_shared`, a block adds up in shared memory first. Unless it then has whole lines to
/// itself, the target starts as zeros.
template <int Width, int Count, class Fused, class Tallier>
__global__ void __launch_bounds__(block_threads, Fused::resident_blocks)
    tally_lines(const __grid_constant__ Fused code, const __grid_constant__ Tallier tallier,
                const __grid_constant__ crew threads, const __grid_constant__ walk lines,
                const __grid_constant__ fold_tracks<Fused> line_tracks,
                const __grid_constant__ walk along,
                const __grid_constant__ fold_tracks<Fused> tracks, channel* to_host,
                const __grid_constant__ tally_shape table, bool is_shared) {
  if constexpr (Fused::has_effects || Tallier::has_effects) open_channel(to_host, false);
  using shared = typename Tallier::shared;
  using total = typename Tallier::total;
  constexpr int target = Fused::input_count;
  const crew_member self = member_of(threads);
  const bool has_line = self.line < lines.stops;
  const auto start = offsets_at(lines, line_tracks, self.line);
  const share own = share_of<false>(threads, self, has_line ? along.stops : 0);
  total* totals = static_cast<total*>(tracks[target].data);

  if (!is_shared) {
    streak<total, index> held{totals};
    for_each_entry<Width, Count>(
        code, tallier, along, tracks, start, own, [&](index slot, shared amount) {
          held.add(table.offset(start[target], slot), static_cast<total>(amount));
        });
    return held.flush();
  }

  // Lines that are neighbours in a warp get neighbouring banks.
  extern __shared__ word16 shared_memory[];
  const int slots = static_cast<int>(table.slots);
  const int slot_stride = threads.lines_are_innermost ? 1 << threads.line_bits : 1;
  shared* all_sums = reinterpret_cast<shared*>(shared_memory);
  shared* sums = all_sums + self.line_in_block * (threads.lines_are_innermost ? 1 : slots);
  for (int i = threadIdx.x; i < slots << threads.line_bits; i += block_threads)
    all_sums[i] = shared{};
  __syncthreads();

  streak<shared, int> held{sums};
  for_each_entry<Width, Count>(code, tallier, along, tracks, start, own,
                               [&](index slot, shared amount) {
                                 const int to = static_cast<int>(slot) * slot_stride;
                                 // The hardware merges a warp's increments of one counter by
                                 // itself.
                                 if constexpr (std::is_same_v<shared, unsigned>) {
                                   atomicAdd(sums + to, amount);
                                 } else {
                                   held.add(to, amount);
                                 }
                               });
  held.flush();
  __syncthreads();

  if (!has_line) return;
  for (int slot = self.part; slot < slots; slot += 1 << threads.part_bits) {
    total* to = totals + table.offset(start[target], slot);
    const auto sum = static_cast<total>(sums[slot * slot_stride]);
    if (threads.splits == 1) {
      *to = sum;
    } else if (sum != total{}) {
      add_atomically(to, sum);
    }
  }
}

}  // namespace dotcast::detail
