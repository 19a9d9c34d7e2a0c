// Selection in short rows. A warp holds a row's keys in registers, and finds the wanted one a bit
// at a time, from the top, by counting those below a trial key.
#pragma once

#include "dotcast/runtime/gpu/folding.hpp"
#include "dotcast/runtime/gpu/radix_select.hpp"
#include "dotcast/runtime/plan/order_plans.hpp"

namespace dotcast::detail {

DOTCAST_KERNEL_PART int warp_sum(int count) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(~0U, count);
#else
  for (int apart = 1; apart < warp_threads; apart *= 2) count += __shfl_xor_sync(~0U, count, apart);
  return count;
#endif
}

/// Places beyond the row hold the last key. All lanes of a warp must make each call.
template <class Word>
class warp_keys {
 public:
  DOTCAST_KERNEL_PART warp_keys(const Word* row, int length, const key_map<Word>& map)
      : length_(length) {
    // All loads come first, so that they are in flight together.
    for_each_held([&](int i) { keys_[i] = is_inside(i) ? row[place_of(i)] : Word{}; });
    for_each_held([&](int i) { keys_[i] = is_inside(i) ? map.key_of(keys_[i]) : map.last_key; });
  }

  DOTCAST_KERNEL_PART int count_below(Word bound) const {
    int count = 0;
    for_each_held([&](int i) { count += keys_[i] < bound ? 1 : 0; });
    return warp_sum(count);
  }

  DOTCAST_KERNEL_PART Word key_of_rank(int rank) const {
    Word found = 0;
#pragma unroll 1
    for (Word bit = key_map<Word>::sign_bit; bit != 0; bit >>= 1) {
      if (count_below(found | bit) <= rank) found |= bit;
    }
    return found;
  }

  /// The key after `key`, which has `rank`.
  DOTCAST_KERNEL_PART Word next_key(Word key, int rank) const {
    Word least = key_map<Word>::last_key;
    if (key == least || rank + 1 < count_below(key + 1)) return key;
    for_each_held([&](int i) { least = keys_[i] > key && keys_[i] < least ? keys_[i] : least; });
    for (int apart = 1; apart < warp_threads; apart *= 2) {
      const Word other = from_lane(least, own_lane() ^ apart);
      least = other < least ? other : least;
    }
    return least;
  }

 private:
  static constexpr int held = warp_select_size / warp_threads;

  DOTCAST_KERNEL_PART static int place_of(int i) { return i * warp_threads + own_lane(); }
  DOTCAST_KERNEL_PART bool is_inside(int i) const { return place_of(i) < length_; }

  /// A shorter row skips whole groups of registers.
  template <class Visit>
  DOTCAST_KERNEL_PART void for_each_held(const Visit& visit) const {
    constexpr int group = 8;
    DOTCAST_UNROLL
    for (int first = 0; first < held; first += group) {
      if (first * warp_threads >= length_) return;
      DOTCAST_UNROLL
      for (int i = first; i < first + group; ++i) visit(i);
    }
  }

  int length_;
  pack<Word, held> keys_{};
};

template <class Word>
__global__ void __launch_bounds__(block_threads)
    select_in_warps(const __grid_constant__ quantile_batch<Word> batch) {
  const index search = own_warp();
  if (search >= batch.searches()) return;
  const key_map<Word>& map = batch.rows.keys;
  const auto length = static_cast<int>(batch.rows.length);
  const warp_keys<Word> keys(batch.rows.row(batch.row_of(search)), length, map);
  const int numbers = map.is_floating() ? keys.count_below(map.nan_key()) : length;
  const auto rank = static_cast<int>(batch.place_of(search, numbers).rank);
  const Word key = keys.key_of_rank(rank);
  const Word next = keys.next_key(key, rank);
  if (own_lane() == 0) batch.write(search, numbers, key, next);
}

}  // namespace dotcast::detail
