// The kernel of scans with many lines; see runtime/plan/scan_boxes.hpp.
#pragma once

#include "dotcast/runtime/gpu/box_fragments.hpp"
#include "dotcast/runtime/gpu/scan_kernel.hpp"

namespace dotcast::detail {

template <class Item, int Width, int Count, int Operands, class Visit>
DOTCAST_KERNEL_PART void for_each_item(Item* items, cursor places,
                                       const fragment<Width, Count, Operands>& here, Visit visit) {
  places.data = items;
  if (here.is_whole()) return for_each_address<true, Item, Width>(places, here.sizes, visit);
  for_each_address<false, Item, Width>(places, here.sizes, visit);
}

template <int Width, int Count, class Fused, class Reducer>
__global__ void __launch_bounds__(block_threads, resident_scan_blocks<Fused>)
    scan_boxes(const __grid_constant__ Fused code, const __grid_constant__ Reducer reducer,
               const __grid_constant__ box_tiling boxes,
               const __grid_constant__ box_accessors_for<Fused::input_count> inputs,
               const __grid_constant__ box_accessors_for<0> lines,
               const __grid_constant__ box_accessors_for<1> target, channel_ref to_host) {
  if constexpr (Fused::has_effects || Reducer::has_effects) open_channel(to_host, false);
  using item = scan_item<Fused, Reducer>;
  extern __shared__ word16 shared_memory[];
  item* const items = reinterpret_cast<item*>(shared_memory);
  const int thread = static_cast<int>(threadIdx.x);
  typename Reducer::state total = reducer.identity();
  index box = blockIdx.x * boxes.boxes_along;
#pragma unroll 1
  for (index left = boxes.length; left > 0; left -= boxes.steps, ++box) {
    __syncthreads();
    for_each_box_fragment<Width, Count>(
        boxes, boxes.loading, inputs, box, thread, [&](const auto& here, cursor places) {
          const auto results = compute_fragment(code, here);
          for_each_item(items, places, here,
                        [&](int p, int lane, item& at) { at.value = results[p][lane]; });
        });
    __syncthreads();
    for_each_box_line(boxes, lines, target, box, thread, [&](int place) {
      if (left == boxes.length) total = reducer.identity();
      const int steps = static_cast<int>(::min(left, index{boxes.steps}));
#pragma unroll(Reducer::is_ordered ? 4 : 8)
      for (int i = 0; i < steps; ++i) {
        total = fold_one(reducer, total, items[place + i].value);
        items[place + i].running = reducer.finish(total, 0);
      }
    });
    __syncthreads();
    for_each_box_fragment<Width, Count>(
        boxes, boxes.storing, target, box, thread, [&](const auto& here, cursor places) {
          packets_of<typename Reducer::result, Width, Count> running{};
          for_each_item(items, places, here,
                        [&](int p, int lane, const item& at) { running[p][lane] = at.running; });
          store_packets(running, here.cursors[0], here);
        });
  }
}

}  // namespace dotcast::detail
