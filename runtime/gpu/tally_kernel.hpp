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
template <class T>
struct streak {
  T* sums;
  index place = 0;
  T amount{};

  DOTCAST_KERNEL_PART void flush() const {
    if (amount != T{}) add_atomically(sums + place, amount);
  }

  DOTCAST_KERNEL_PART void add(index to, T more) {
    if (to == place) {
      amount = static_cast<T>(amount + more);
      return;
    }
    flush();
    amount = more;
    place = to;
  }
};

/// Adds a packet's entries, as one if they share their slot. That takes fewer registers than a
/// `streak`, which is too slow for the path through shared memory.
template <class Entry, int Width, class Add>
DOTCAST_KERNEL_PART void add_packet(const pack<Entry, Width>& entries, Add add) {
  bool share_slot = true;
  DOTCAST_UNROLL
  for (const Entry& entry : entries.items) share_slot &= entry.slot == entries[0].slot;
  auto amount = entries[0].amount;
  DOTCAST_UNROLL
  for (int lane = 1; lane < Width; ++lane) {
    if (share_slot) {
      amount = amount + entries[lane].amount;
    } else {
      add(entries[lane].slot, entries[lane].amount);
    }
  }
  add(entries[0].slot, amount);
}

/// Calls `add(slot, amount)` for each element of a thread's share.
template <int Width, int Count, class Fused, class Tallier, class Start, class Add>
DOTCAST_KERNEL_PART void for_each_entry(const Fused& code, const Tallier& tallier,
                                        const walk& along, const fold_tracks<Fused>& tracks,
                                        const Start& start, const share& own, Add add) {
  for_each_stop<Width, Count>(along, tracks, start, own, [&](const auto& here) {
    const auto results = compute_stop(code, here);
    const cursor& position = here.cursors[Fused::input_count + 1];
    const auto entry_at = [&](int p, int lane) {
      return tallier.entry_of(unwrap(results[p][lane]), position.at(p, lane));
    };
    DOTCAST_UNROLL
    for (int p = 0; p < Count; ++p) {
      // The hardware merges a warp's increments of one counter, but not its additions to one sum.
      if constexpr (!std::is_same_v<typename Tallier::shared, unsigned>) {
        if (here.is_whole()) {
          pack<decltype(entry_at(0, 0)), Width> entries;
          DOTCAST_UNROLL
          for (int lane = 0; lane < Width; ++lane) entries[lane] = entry_at(p, lane);
          add_packet(entries, add);
          continue;
        }
      }
      DOTCAST_UNROLL
      for (int lane = 0; lane < Width; ++lane) {
        if (lane >= here.sizes[p]) continue;
        const auto entry = entry_at(p, lane);
        add(entry.slot, entry.amount);
      }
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
    streak<total> held{totals};
    for_each_entry<Width, Count>(
        code, tallier, along, tracks, start, own, [&](index slot, shared amount) {
          held.add(table.offset(start[target], slot), static_cast<total>(amount));
        });
    return held.flush();
  }

  // Lines that are neighbours in a warp get neighbouring banks.
  extern __shared__ word16 shared_memory[];
  __shared__ index line_offsets[block_threads];
  const int slots = static_cast<int>(table.slots);
  const int slot_stride = threads.lines_are_innermost ? 1 << threads.line_bits : 1;
  const int line_stride = threads.lines_are_innermost ? 1 : slots;
  shared* sums = reinterpret_cast<shared*>(shared_memory);
  for (int i = threadIdx.x; i < slots << threads.line_bits; i += block_threads) sums[i] = shared{};
  if (self.part == 0) line_offsets[self.line_in_block] = has_line ? start[target] : -1;
  __syncthreads();

  shared* const own_sums = sums + self.line_in_block * line_stride;
  for_each_entry<Width, Count>(
      code, tallier, along, tracks, start, own, [&](index slot, shared amount) {
        add_atomically(own_sums + static_cast<int>(slot) * slot_stride, amount);
      });
  __syncthreads();

  const auto write_out = [&](unsigned line, unsigned slot, index offset) {
    if (line_offsets[line] < 0) return;
    const auto sum = static_cast<total>(sums[line * line_stride + slot * slot_stride]);
    if (threads.splits == 1) {
      totals[offset] = sum;
    } else if (sum != total{}) {
      add_atomically(totals + offset, sum);
    }
  };
  // Threads follow the order of the target's memory.
  const auto row_slots = static_cast<unsigned>(table.row_slots);
  const unsigned in_rows = row_slots << threads.line_bits;
  for (unsigned i = threadIdx.x; i < in_rows; i += block_threads) {
    write_out(i / row_slots, i % row_slots,
              table.in_row(line_offsets[i / row_slots], i % row_slots));
  }
  for (unsigned i = in_rows + threadIdx.x; i < slots << threads.line_bits; i += block_threads) {
    const unsigned slot = i >> threads.line_bits;
    const unsigned line = i - (slot << threads.line_bits);
    write_out(line, slot, table.in_plane(line_offsets[line], slot));
  }
}

}  // namespace dotcast::detail
