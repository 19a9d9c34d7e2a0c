// The kernel of histograms, bincount and sum_by.
//
// A binner has `entries_of(pack<value, N>, position, step)`, which gives a bin and an amount for
// each value, and the types `shared` and `total` that a block and the result add amounts up in. One
// that `takes_copies` has a block keep each bin several times, so that its lanes seldom collide.
#pragma once

#include "dotcast/runtime/gpu/atomics.hpp"
#include "dotcast/runtime/gpu/folding.hpp"
#include "dotcast/runtime/plan/lines.hpp"

namespace dotcast::detail {

/// Holds back amounts while they go to one bin, so that a crowded bin sees few atomics.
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

/// Adds a packet's entries, or hands them to `add_alike` as one if they share their bin. That
/// takes fewer registers than a `streak`, which is too slow for the path through shared memory.
template <class Entry, int Width, class Add, class AddAlike>
DOTCAST_KERNEL_PART void add_packet(const pack<Entry, Width>& entries, Add add,
                                    AddAlike add_alike) {
  // The hardware merges a warp's increments of one counter, but not its additions to one sum.
  bool merges = !std::is_same_v<decltype(entries[0].amount), unsigned>;
  auto amount = entries[0].amount;
  DOTCAST_UNROLL
  for (int lane = 1; lane < Width; ++lane) merges &= entries[lane].bin == entries[0].bin;
  if (merges) {
    DOTCAST_UNROLL
    for (int lane = 1; lane < Width; ++lane) amount = amount + entries[lane].amount;
    return add_alike(entries[0].bin, amount);
  }
  DOTCAST_UNROLL
  for (const Entry& entry : entries.items) add(entry.bin, entry.amount);
}

/// If all lanes are here with one bin, one of them gets the sum of their amounts, and the others
/// false.
template <class T>
DOTCAST_KERNEL_PART bool leads_warp(int bin, T& amount) {
  if (__activemask() != ~0U || !__all_sync(~0U, bin == from_lane(bin, 0))) return true;
  DOTCAST_UNROLL
  for (int apart = 1; apart < warp_threads; apart *= 2)
    amount = amount + from_lane(amount, own_lane() ^ apart);
  // A lane of its own for each warp, so that they take different copies of the bin.
  return own_lane() == static_cast<int>(threadIdx.x) / warp_threads;
}

/// Calls `add(bin, amount)` for each element of a thread's range.
template <int Width, int Count, class Fused, class Binner, class Start, class Add, class AddAlike>
DOTCAST_KERNEL_PART void for_each_entry(const Fused& code, const Binner& binner,
                                        const thread_map& along,
                                        const fold_accessors<Fused>& accessors, const Start& start,
                                        const fragment_range& own, Add add, AddAlike add_alike) {
  for_each_fragment<Width, Count>(along, accessors, start, own, [&](const auto& here, int) {
    const auto results = compute_fragment(code, here);
    const cursor& position = here.cursors[Fused::input_count + 1];
    DOTCAST_UNROLL
    for (int p = 0; p < Count; ++p) {
      pack<decltype(unwrap(results[0][0])), Width> values;
      DOTCAST_UNROLL
      for (int lane = 0; lane < Width; ++lane) values[lane] = unwrap(results[p][lane]);
      if (!here.is_whole()) {
        if (here.sizes[p] <= 0) return;
        // Junk beyond the end could be taken for a bad label.
        DOTCAST_UNROLL
        for (int lane = 1; lane < Width; ++lane) {
          if (lane >= here.sizes[p]) values[lane] = values[0];
        }
      }
      const auto entries = binner.entries_of(values, position.at(p), position.step);
      if (here.is_whole()) {
        add_packet(entries, add, add_alike);
        continue;
      }
      DOTCAST_UNROLL
      for (int lane = 0; lane < Width; ++lane) {
        if (lane < here.sizes[p]) add(entries[lane].bin, entries[lane].amount);
      }
    }
  });
}

/// Adds the 2^copy_bits neighbouring copies of each bin into the first. It ends with a barrier.
template <class T>
DOTCAST_KERNEL_PART void merge_copies(T* sums, int bins, int copy_bits) {
  const int last = (1 << copy_bits) - 1;
  for (int bin = threadIdx.x; bin < bins; bin += block_threads) {
    T* const copies = sums + (bin << copy_bits);
    T sum{};
    // Each lane starts at a bank of its own.
    for (int copy = 0; copy <= last; ++copy) sum = sum + copies[(copy + bin) & last];
    copies[0] = sum;
  }
  __syncthreads();
}

/// A block adds up the last `bins` bins of its lines in shared memory first. Unless those are
/// all, and it has whole lines to itself, the target starts as zeros.
template <int Width, int Count, bool AllFit, class Fused, class Binner>
__global__ void __launch_bounds__(block_threads, Fused::resident_blocks)
    histogram_lines(const __grid_constant__ Fused code, const __grid_constant__ Binner binner,
                    const __grid_constant__ block_layout threads,
                    const __grid_constant__ thread_map lines,
                    const __grid_constant__ fold_accessors<Fused> line_accessors,
                    const __grid_constant__ thread_map along,
                    const __grid_constant__ fold_accessors<Fused> accessors, channel_ref to_host,
                    const __grid_constant__ bin_table table, int bins, int copy_bits) {
  if constexpr (Fused::has_effects || Binner::has_effects) open_channel(to_host, false);
  using shared = typename Binner::shared;
  using total = typename Binner::total;
  constexpr int target = Fused::input_count;
  const thread_role self = role_of(threads, blockIdx.x, threadIdx.x);
  const bool has_line = self.line < lines.fragments;
  const auto start = offsets_at(lines, line_accessors, self.line);
  const fragment_range own = range_of<false>(threads, self, has_line ? along.fragments : 0);
  total* totals = static_cast<total*>(accessors[target].data);

  // Lines that are neighbours in a warp get neighbouring banks.
  extern __shared__ word16 shared_memory[];
  __shared__ index line_offsets[block_threads];
  const int bin_stride = 1 << (threads.lines_are_innermost ? threads.line_bits : copy_bits);
  const int line_stride = threads.lines_are_innermost ? 1 : bins;
  shared* sums = reinterpret_cast<shared*>(shared_memory);
  for (int i = threadIdx.x; i < bins << (threads.line_bits + copy_bits); i += block_threads)
    sums[i] = shared{};
  if (self.part == 0) line_offsets[self.line_in_block] = has_line ? start[target] : -1;
  __syncthreads();

  shared* const own_sums =
      sums + self.line_in_block * line_stride + (self.part & ((1 << copy_bits) - 1));
  const auto add_shared = [&](index bin, shared amount) {
    add_atomically(own_sums + static_cast<int>(bin) * bin_stride, amount);
  };
  const index skipped = AllFit ? 0 : table.bins - bins;
  if constexpr (AllFit) {
    for_each_entry<Width, Count>(
        code, binner, along, accessors, start, own, add_shared, [&](index bin, shared amount) {
          if (threads.lines_are_innermost || 1 << threads.part_bits < warp_threads ||
              leads_warp(static_cast<int>(bin), amount))
            add_shared(bin, amount);
        });
  } else {
    streak<total> held{totals};
    const auto add = [&](index bin, shared amount) {
      if (bin >= skipped) return add_shared(bin - skipped, amount);
      held.add(table.offset(start[target], bin), static_cast<total>(amount));
    };
    for_each_entry<Width, Count>(code, binner, along, accessors, start, own, add, add);
    held.flush();
  }
  __syncthreads();
  if (Binner::takes_copies && copy_bits > 0) merge_copies(sums, bins, copy_bits);

  const auto write_out = [&](unsigned line, unsigned bin, index offset) {
    if (line_offsets[line] < 0) return;
    const auto sum = static_cast<total>(sums[line * line_stride + bin * bin_stride]);
    if (threads.splits == 1) {
      totals[offset] = sum;
    } else if (sum != total{}) {
      add_atomically(totals + offset, sum);
    }
  };
  // Threads follow the order of the target's memory.
  const auto row_bins = static_cast<unsigned>(::max(table.row_bins - skipped, index{0}));
  const unsigned in_rows = row_bins << threads.line_bits;
  for (unsigned i = threadIdx.x; i < in_rows; i += block_threads) {
    write_out(i / row_bins, i % row_bins,
              table.in_row(line_offsets[i / row_bins], skipped + i % row_bins));
  }
  for (unsigned i = in_rows + threadIdx.x; i < bins << threads.line_bits; i += block_threads) {
    const unsigned bin = i >> threads.line_bits;
    const unsigned line = i - (bin << threads.line_bits);
    write_out(line, bin, table.in_plane(line_offsets[line], skipped + bin));
  }
}

}  // namespace dotcast::detail
