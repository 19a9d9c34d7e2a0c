// The engine of scans and filters.
#pragma once

#include "dotcast/runtime/cpu/folder.hpp"
#include "dotcast/runtime/plan/scan_boxes.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/box_kernel.hpp"
#include "dotcast/runtime/gpu/filter_kernel.hpp"
#endif

namespace dotcast::detail {

struct scan_job {
  producer source;
  line_set lines;
  cpu_folder folder;

  packet_shape packets;
  /// The items that a thread of a tile scans in a row.
  int run;
  kernel<void(code_ref, reducer_ref, scan_tiling, thread_map, accessor_list, channel_ref,
              void* tile_states, unsigned* tiles_taken)>
      tiles{};
  int item_size = 0;
  kernel<void(code_ref, reducer_ref, box_tiling, accessor_list inputs, accessor_list lines,
              accessor_list target, channel_ref)>
      boxes{};
};

void run(const scan_job& job, device where);

inline namespace DOTCAST_BUILD {

template <class Fused, class Reducer>
scan_job make_scan_job(const Fused& /*code*/, const producer& source, const Reducer& reducer,
                       axis_set axes, const operand& target) {
  constexpr std::size_t result_size = sizeof(typename Reducer::result);
  constexpr std::size_t item_size =
      emitter<Reducer> ? result_size : sizeof(scan_item<Fused, Reducer>);
  static_assert(
      item_size <= max_scan_element || !this_build::has_kernels,
      "dotcast: on a GPU, a scan or filter takes elements of up to 80 bytes. Filter with "
      "dc::findall and dc::gather, or make this call in a file that nvcc does not build.");
  constexpr program_profile profile =
      Fused::profile.moving({result_size, emitter<Reducer> ? 4U : 0U});
  constexpr int run = scan_run_for(item_size);
  constexpr packet_shape packets = fold_packets(profile, run);
  scan_job job{
      source,
      {.axes = axes, .target = target, .is_ordered = true, .is_sequential = reducer.is_sequential},
      folder_of<typename Fused::outputs, Reducer>::for_scan(reducer),
      packets,
      run};
  if constexpr (emitter<Reducer>) {
    job.tiles = DOTCAST_KERNEL(filter_tiles<packets.width, packets.count, run, Fused, Reducer>);
  } else {
    job.tiles = DOTCAST_KERNEL(scan_tiles<packets.width, packets.count, run, Fused, Reducer>);
    job.item_size = item_size;
    job.boxes = DOTCAST_KERNEL(scan_boxes<packets.width, packets.count, Fused, Reducer>);
  }
  return job;
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
