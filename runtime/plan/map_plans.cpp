// The thread maps of maps.
#include "dotcast/runtime/plan/thread_map_builder.hpp"

namespace dotcast::detail {
namespace {

/// Far enough ahead to hide the wait for memory, and near enough to stay in the L2 cache.
constexpr index prefetched_elements = 1 << 20;

/// Whether what a row reads is read again for the next, as in a stencil or from a long stretched
/// row.
bool rows_share_memory(const loop_nest& loops) {
  constexpr index stays_cached = 1 << 20;
  for (int t = 0; t < loops.accessors && loops.rank > 1; ++t) {
    if (!loops.is_memory(t)) continue;
    if (loops.strides[1][t] == 0 && loops.strides[0][t] != 0 && loops.extents[0] > stays_cached)
      return true;
    for (int u = 0; u < t; ++u) {
      const index apart = std::abs(loops.offsets[t] - loops.offsets[u]);
      if (loops.operands[u]->storage == loops.operands[t]->storage && apart != 0 &&
          apart == std::abs(loops.strides[1][t]))
        return true;
    }
  }
  return false;
}

/// Keeps neighbouring rows within a thread or a block, so that the L1 cache serves what they share.
thread_plan build_stacked_map(const loop_nest& loops, packet_shape packets, spacing style) {
  if (loops.extents[1] >= index{8} * packets.elements()) {
    thread_plan plan = build_thread_map(loops, nullptr, packets, {1, spacing::interleaved, 1});
    // So many views take so many registers that few loads are in flight, unless threads prefetch.
    const index jumps = prefetched_elements / (loops.extents[0] * packets.width);
    if (jumps >= packets.count) set_prefetch(plan, loops, jumps);
    return plan;
  }
  thread_map_builder builder(loops, nullptr);
  builder.set_packets({0, style, warp_threads}, packets);
  builder.add_axis(0, warp_threads, style == spacing::interleaved ? 1 : packets.width);
  builder.add_rest(1, 1);
  builder.add_rest(0, index{warp_threads} * packets.elements());
  for (int axis = 2; axis < loops.rank; ++axis) builder.add_rest(axis, 1);
  return builder.finish();
}

}  // namespace

bool is_contiguous(const loop_nest& loops, int packet_width) {
  if (loops.rank > 1) return false;
  for (int t = 0; t < loops.accessors; ++t) {
    const bool only_counts = !loops.operands[t]->has_packets && loops.strides[0][t] == 1;
    if (!only_counts && !is_packable(loops, t, 0, packet_width)) return false;
  }
  return true;
}

bool is_large_stencil(const loop_nest& loops) {
  return loops.size() >= prefetched_elements && loops.extents[0] >= warp_threads &&
         disputed_axis(loops) == 0 && rows_share_memory(loops);
}

thread_plan plan_map_threads(const loop_nest& loops, packet_shape packets) {
  if (auto tiled = plan_tiled_map(loops, nullptr, packets)) return *std::move(tiled);
  const packet_choice choice = choose_packets(loops, nullptr, packets, warp_threads, 1);
  if (choice.axis == 0 && choice.threads_between == warp_threads && rows_share_memory(loops)) {
    return build_stacked_map(loops, packets, choice.style);
  }
  return build_thread_map(loops, nullptr, packets, choice);
}

}  // namespace dotcast::detail
