// The kernels of top-k. A warp streams through a line, and notes in shared memory each entry that
// beats the k-th best so far. When that room is full it sorts, which raises the bar.
#pragma once

#include "dotcast/runtime/gpu/bitonic.hpp"
#include "dotcast/runtime/gpu/folding.hpp"

namespace dotcast::detail {

DOTCAST_KERNEL_PART wide_entry* warp_entries(int capacity) {
  extern __shared__ word16 shared_memory[];
  return reinterpret_cast<wide_entry*>(shared_memory) +
         threadIdx.x / warp_threads * padded_slot(capacity);
}

/// Sorts the first `count`.
DOTCAST_KERNEL_PART void sort_in_warp(wide_entry* entries, int count) {
  int bits = held_bits;
  while (1 << bits < count) ++bits;
  for (int i = count + own_lane(); i < 1 << bits; i += warp_threads)
    entries[padded_slot(i)] = wide_entry::last();
  __syncwarp();
  sort_runs(entries, 1 << bits, bits, warp_team{});
}

/// All lanes of a warp must make each call.
class warp_best {
 public:
  DOTCAST_KERNEL_PART explicit warp_best(const top_k_tiling& tiling)
      : k_(tiling.k), capacity_(tiling.capacity), entries_(warp_entries(capacity_)) {}

  /// Only entries before this one are wanted.
  DOTCAST_KERNEL_PART const wide_entry& bar() const { return bar_; }

  /// Offers `entry_of(items[i], i)` for each bit i of the lane's `pending`.
  template <class Item, int Count, class EntryOf>
  DOTCAST_KERNEL_PART void offer(const pack<Item, Count>& items, unsigned pending,
                                 const EntryOf& entry_of) {
#pragma unroll 1
    for (; __any_sync(~0U, pending != 0); pending &= pending - 1) {
      const int next = __ffs(static_cast<int>(pending)) - 1;
      // Registers cannot be indexed at run time.
      Item item = items[0];
      DOTCAST_UNROLL
      for (int i = 1; i < Count; ++i) item = i == next ? items[i] : item;
      take(pending != 0 ? entry_of(item, next) : wide_entry::last());
    }
  }

  /// Writes the k best in order, and fills up with entries that lose to all others.
  DOTCAST_KERNEL_PART void write(wide_entry* to) {
    keep_best();
    for (int i = own_lane(); i < k_; i += warp_threads)
      to[i] = i < count_ ? entries_[padded_slot(i)] : wide_entry::last();
  }

 private:
  DOTCAST_KERNEL_PART void take(const wide_entry& entry) {
    const bool is_wanted = entry < bar_;
    const unsigned takers = __ballot_sync(~0U, is_wanted);
    if (is_wanted)
      entries_[padded_slot(count_ + __popc(takers & ((1U << own_lane()) - 1)))] = entry;
    count_ += __popc(takers);
    if (count_ + warp_threads > capacity_) keep_best();
  }

  DOTCAST_KERNEL_PART void keep_best() {
    sort_in_warp(entries_, count_);
    if (count_ < k_) return;
    count_ = k_;
    bar_ = entries_[padded_slot(k_ - 1)];
  }

  int k_, capacity_;
  wide_entry* entries_;
  int count_ = 0;
  wide_entry bar_ = wide_entry::last();
};

/// A bit for each of `bits`, which are those of Ts, whose key may be below `bar` or a tie that
/// counts.
template <class T, class Word, int Count>
DOTCAST_KERNEL_PART unsigned contenders(const pack<Word, Count>& bits, const key_map<Word>& keys,
                                        Word bar, bool takes_ties) {
  unsigned found = 0;
  if constexpr (std::is_same_v<T, float>) {
    if (const auto screen = float_screen::below(keys, bar + (takes_ties ? 1 : 0));
        !screen.is_open()) {
      DOTCAST_UNROLL
      for (int i = 0; i < Count; ++i) found |= screen.passes(bits_as<float>(bits[i])) ? 1U << i : 0;
      return found;
    }
  }
  DOTCAST_UNROLL
  for (int i = 0; i < Count; ++i) {
    const Word key = keys.key_of(bits[i]);
    found |= key < bar || (key == bar && takes_ties) ? 1U << i : 0;
  }
  return found;
}

/// A bit for each place of a fragment that holds an element.
template <int Width, int Count, int Operands>
DOTCAST_KERNEL_PART unsigned elements_in(const fragment<Width, Count, Operands>& here) {
  unsigned found = 0;
  DOTCAST_UNROLL
  for (int p = 0; p < Count; ++p) found |= ((1U << ::max(here.sizes[p], 0)) - 1) << (p * Width);
  return found;
}

/// Leaves k entries for each split of each line in `best`.
template <int Width, int Count, class Fused, class Word>
__global__ void __launch_bounds__(block_threads, 2)
    top_k_lines(const __grid_constant__ Fused code, const __grid_constant__ key_map<Word> keys,
                const __grid_constant__ top_k_tiling tiling,
                const __grid_constant__ thread_map lines,
                const __grid_constant__ fold_accessors<Fused> line_accessors,
                const __grid_constant__ thread_map along,
                const __grid_constant__ fold_accessors<Fused> accessors, channel_ref to_host,
                wide_entry* best) {
  if constexpr (Fused::has_effects) open_channel(to_host, false);
  if (own_warp() >= tiling.warps()) return;
  // Neighbouring warps take neighbouring lines, which may share their inputs.
  const index split = own_warp() / tiling.lines;
  const auto start = offsets_at(lines, line_accessors, own_warp() % tiling.lines);
  const index end = ::min((split + 1) * tiling.span, along.fragments);
  warp_best kept(tiling);
#pragma unroll 1
  for (index first = split * tiling.span; first < end; first += warp_threads) {
    const index number = first + own_lane();
    const auto here = fragment_at<Width, Count>(along, accessors, ::min(number, end - 1), start);
    const cursor& position = here.cursors[Fused::input_count + 1];
    const auto bar = static_cast<Word>(kept.bar().key);
    // A fragment's positions rise, so after the bar's own, a tie cannot win.
    const bool takes_ties = position.offset < kept.bar().position();
    pack<Word, Width * Count> bits{};
    unsigned pending = 0;
    if (number < end) {
      const auto results = compute_fragment(code, here);
      DOTCAST_UNROLL
      for (int i = 0; i < Width * Count; ++i)
        bits[i] = repacked<Word>(unwrap(results[i / Width][i % Width]));
      pending = contenders<decltype(unwrap(results[0][0]))>(bits, keys, bar, takes_ties) &
                elements_in(here);
    }
    kept.offer(bits, pending, [&](Word element, int i) {
      return wide_entry::of(keys.key_of(element), position.at(i / Width, i % Width),
                            element >= keys.sign_bit);
    });
  }
  kept.write(best + (start[Fused::input_count] * tiling.splits + split) * tiling.k);
}

/// The same for lines of `length` entries. It is a template so that only its engine compiles it.
template <int Count>
__global__ void __launch_bounds__(block_threads, 2)
    merge_top_k(const __grid_constant__ top_k_tiling tiling, const wide_entry* entries,
                index length, wide_entry* best) {
  if (own_warp() >= tiling.warps()) return;
  const wide_entry* const line = entries + own_warp() / tiling.splits * length;
  const index begin = own_warp() % tiling.splits * tiling.span * Count;
  const index end = ::min(begin + tiling.span * Count, length);
  warp_best kept(tiling);
#pragma unroll 1
  for (index first = begin; first < end; first += Count * warp_threads) {
    pack<wide_entry, Count> loaded;
    unsigned pending = 0;
    DOTCAST_UNROLL
    for (int i = 0; i < Count; ++i) {
      const index place = first + i * warp_threads + own_lane();
      loaded[i] = place < end ? line[place] : wide_entry::last();
      if (loaded[i] < kept.bar()) pending |= 1U << i;
    }
    kept.offer(loaded, pending, [](const wide_entry& entry, int) { return entry; });
  }
  kept.write(best + own_warp() * tiling.k);
}

}  // namespace dotcast::detail
