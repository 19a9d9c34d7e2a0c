// The engine of reductions.
#pragma once

#include "dotcast/runtime/cpu/folder.hpp"
#include "dotcast/runtime/plan/thread_map.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/reduce_kernels.hpp"
#endif

namespace dotcast::detail {

struct reduce_job {
  producer source;
  line_set lines;
  cpu_folder folder;

  packet_shape packets;
  kernel<void(code_ref, reducer_ref, block_layout, thread_map lines, accessor_list,
              thread_map along, accessor_list, channel_ref, void* partials)>
      reduce;
  /// Merges the states of lines that were split among blocks.
  kernel<void(reducer_ref, block_layout, index line_count, int part_bits, channel_ref,
              void* partials, void* results)>
      merge;
  packet_shape line_packets{};
  line_kernel short_lines{};
};

class gpu_call;

/// Room for the states of lines that are split among blocks, or null if they are not.
void* partial_states(gpu_call& call, const reduce_job& job, const block_layout& threads,
                     index line_count);
void merge_partial_states(const gpu_call& call, const reduce_job& job, const block_layout& threads,
                          index line_count, void* partials);

/// Refuses empty lines, for a reduction that has no identity.
void check_has_elements(const char* operation, shape_view shape, axis_set axes);

void run(const reduce_job& job, device where);

/// Reduces everything, waits, and writes the result to the host.
void run_to_host(reduce_job job, device where, void* result);

inline namespace DOTCAST_BUILD {

/// A reduction to one result does without the kernel for short lines, which takes time to compile.
template <bool KeepsAxes, class Fused, class Reducer>
reduce_job make_reduce_job(const Fused& /*code*/, const producer& source, const Reducer& reducer,
                           axis_set axes, const operand& target) {
  constexpr packet_shape packets = fold_packets(Fused::profile);
  reduce_job job{
      source,
      {axes, target, Reducer::is_ordered, Reducer::needs_positions, reducer.is_sequential},
      folder_of<typename Fused::outputs, Reducer>::for_reduction(reducer),
      packets,
      DOTCAST_KERNEL(reduce_lines<packets.width, packets.count, Fused, Reducer>),
      DOTCAST_KERNEL(merge_splits<Reducer>)};
  if constexpr (KeepsAxes) {
    constexpr packet_shape lines =
        line_packets(Fused::profile.moving({sizeof(typename Reducer::result)}));
    job.line_packets = lines;
    job.short_lines = DOTCAST_KERNEL(reduce_short_lines<lines.width, lines.count, Fused, Reducer>);
  }
  return job;
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
