// The engine of histograms, bincount and sum_by.
#pragma once

#include "dotcast/runtime/cpu/histogram_folder.hpp"
#include "dotcast/runtime/plan/thread_map.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/histogram_kernel.hpp"
#endif

namespace dotcast::detail {

struct histogram_job {
  producer source;
  line_set lines;
  cpu_folder folder;
  reducer_ref binner;
  bin_table table;
  bool takes_copies;

  packet_shape packets;
  /// For tables that shared memory holds, and for larger ones.
  kernel<void(code_ref, reducer_ref, block_layout, thread_map lines, accessor_list,
              thread_map along, accessor_list, channel_ref, bin_table, int shared_bins,
              int copy_bits)>
      few_bins, many_bins;
};

void run(const histogram_job& job, device where);

inline namespace DOTCAST_BUILD {

template <class Fused, class Outputs, class Binner>
histogram_job make_histogram_job(const Fused& /*code*/, const producer& source,
                                 const histogram_folder<Outputs, Binner>& folder, axis_set axes,
                                 const operand& target) {
  constexpr packet_shape packets = fold_packets(Fused::profile, Binner::most_entries);
  return {source,
          {.axes = axes, .target = target, .needs_positions = Binner::has_effects},
          folder.erased(),
          {&folder.binner},
          folder.table,
          Binner::takes_copies,
          packets,
          DOTCAST_KERNEL(histogram_lines<packets.width, packets.count, true, Fused, Binner>),
          DOTCAST_KERNEL(histogram_lines<packets.width, packets.count, false, Fused, Binner>)};
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
