#include "dotcast/runtime/plan/order_plans.hpp"

#include "dotcast/runtime/plan/thread_map_builder.hpp"

namespace dotcast::detail {
namespace {

/// Splits lines until the warps fill the GPU, as long as each reads many entries for one it keeps.
top_k_tiling split_among_warps(top_k_tiling tiling, index fragments, int fragment_size,
                               int processors) {
  const index rounds = divide_up(fragments, warp_threads);
  const index least_rounds = divide_up(index{16} * tiling.capacity, warp_threads * fragment_size);
  const index wanted = divide_up(index{processors} * 32, tiling.lines);
  const index rounds_per_split = std::max(divide_up(rounds, wanted), least_rounds);
  tiling.span = rounds_per_split * warp_threads;
  tiling.splits = divide_up(rounds, rounds_per_split);
  return tiling;
}

}  // namespace

select_plan plan_select(index searches, index length, int processors) {
  // A block must read many keys for each counter that it writes out, and it counts in 32 bits.
  constexpr index least_span = index{1} << 15;
  constexpr index most_span = index{1} << 30;
  const index wanted = std::max<index>(index{processors} * 16 / searches, 1);
  const index span =
      std::clamp(round_up(divide_up(length, wanted), sort_tile_size), least_span, most_span);
  return {divide_up(length, span), span};
}

std::optional<top_k_plan> plan_top_k(const line_nests& nests, packet_shape packets, index k,
                                     int processors, index shared_limit) {
  if (k > sort_tile_size) return std::nullopt;
  const int capacity = std::max(2 << bits_for(k), warp_threads << held_bits);
  const top_k_tiling whole{static_cast<int>(k), capacity, nests.lines.size(), 1, 0};
  if (static_cast<index>(whole.shared_bytes()) > shared_limit) return std::nullopt;
  thread_plan along =
      build_thread_map(nests.along, &nests.lines, packets,
                       choose_packets(nests.along, &nests.lines, packets, warp_threads, 1));
  const top_k_tiling tiling =
      split_among_warps(whole, along.map.fragments, packets.elements(), processors);
  return top_k_plan{build_plain_map(nests.lines), std::move(along), tiling};
}

std::optional<pair_plan> plan_top_k_pairs(const line_nests& nests, int processors) {
  // At the start of each split, nearly every value is among the best so far. So this asks for one
  // wave of blocks, where a sum takes 24.
  return plan_pairs(nests, std::max(processors / 24, 1));
}

top_k_tiling plan_top_k_merge(const top_k_tiling& before, int processors) {
  return split_among_warps(before, divide_up(before.splits * before.k, merged_at_once),
                           merged_at_once, processors);
}

}  // namespace dotcast::detail
