// How a GPU shares out a sort, a selection and a top-k.
#pragma once

#include <optional>

#include "dotcast/runtime/math/order_keys.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"
#include "dotcast/runtime/plan/pair_tiling.hpp"

namespace dotcast::detail {

/// log2 of the entries that a thread of a bitonic sort holds in registers.
inline constexpr int held_bits = 3;

/// A block sorts rows of up to this length in shared memory.
inline constexpr int sort_tile_size = block_threads << held_bits;

/// Where an entry lies in shared memory. The gaps spread the threads' entries over the banks.
DOTCAST_INLINE constexpr int padded_slot(int entry) { return entry + (entry >> held_bits); }

/// Whether to sort rows, rather than to select this many quantiles from each.
constexpr bool prefers_sorting(index length, index quantiles) {
  return length <= std::min<index>(64 * quantiles, block_threads) || quantiles > 16;
}

/// A warp selects from rows of up to this length in its registers.
inline constexpr int warp_select_size = 32 * warp_threads;

/// How blocks share the searches of a radix select: `splits` blocks take `span` keys each.
struct select_plan {
  index splits, span;
};

select_plan plan_select(index searches, index length, int processors);

/// A warp keeps the `k` best entries of one split of a line, in room for `capacity`.
struct top_k_tiling {
  int k, capacity;
  index lines, splits;
  /// The fragments of a split: a multiple of the warp's threads.
  index span;

  DOTCAST_INLINE index warps() const { return lines * splits; }
  index blocks() const { return divide_up(warps() * warp_threads, block_threads); }
  std::size_t shared_bytes() const {
    return sizeof(wide_entry) * padded_slot(capacity) * (block_threads / warp_threads);
  }
};

struct top_k_plan {
  thread_plan lines, along;
  top_k_tiling tiling;
};

/// Gives nothing if `k` is too large for `shared_limit` bytes of shared memory.
std::optional<top_k_plan> plan_top_k(const line_nests& nests, packet_shape packets, index k,
                                     int processors, index shared_limit);

/// As `plan_pairs`, with longer splits.
std::optional<pair_plan> plan_top_k_pairs(const line_nests& nests, int processors);

/// The entries of a fragment, when the best of several splits are merged.
inline constexpr int merged_at_once = 4;

/// The next round, whose lines are the entries that `before` left. It has fewer splits.
top_k_tiling plan_top_k_merge(const top_k_tiling& before, int processors);

}  // namespace dotcast::detail
