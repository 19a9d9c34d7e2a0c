// The two kernels of a map: one for contiguous data, and one for every other layout.
#pragma once

#include "dotcast/runtime/gpu/packets.hpp"
#include "dotcast/runtime/gpu/short_name.hpp"

namespace dotcast::detail {

template <std::size_t Output, class Results, int Width, int Count, int Operands>
DOTCAST_KERNEL_PART void store_output(const Results& results, const cursor& to,
                                      const fragment<Width, Count, Operands>& here) {
  packets_of<std::remove_cvref_t<decltype(at<Output>(results[0][0]))>, Width, Count> values;
  DOTCAST_UNROLL
  for (int i = 0; i < Width * Count; ++i)
    values[i / Width][i % Width] = at<Output>(results[i / Width][i % Width]);
  store_packets(values, to, here);
}

template <class Fused, class Fragment, std::size_t... Output>
DOTCAST_KERNEL_PART void map_fragment(const Fused& code, const Fragment& here,
                                      std::index_sequence<Output...>) {
  const auto results = compute_fragment(code, here);
  (store_output<Output>(results, here.cursors[Fused::input_count + Output], here), ...);
}

template <int Width, int Count, int Operands, class Code>
__global__ void __launch_bounds__(block_threads)
    contiguous_map(const __grid_constant__ Code code,
                   const __grid_constant__ pack<anchor, Operands> anchors, index size,
                   channel_ref to_host) {
  using full = std::remove_cvref_t<decltype(in_full(code))>;
  if constexpr (full::has_effects) open_channel(to_host, true);
  constexpr int jump = block_threads * Width;
  const index first = index{blockIdx.x} * (jump * Count) + threadIdx.x * Width;
  fragment<Width, Count, Operands> here;
  DOTCAST_UNROLL
  for (int t = 0; t < Operands; ++t) {
    here.cursors[t] = {anchors[t].data, anchors[t].origin + first, 1, jump, true};
  }
  here.left = size - first;
  if (here.left <= 0) return;
  here.sizes = packet_sizes<Width, Count>(here.left, jump, 0);
  map_fragment(in_full(code), here, std::make_index_sequence<full::output_count>{});
}

template <int Width, int Count, int Operands, int ResidentBlocks, class Code>
__global__ void __launch_bounds__(block_threads, ResidentBlocks)
    strided_map(const __grid_constant__ Code code, const __grid_constant__ thread_map map,
                const __grid_constant__ accessors_for<Operands> accessors, channel_ref to_host) {
  using full = std::remove_cvref_t<decltype(in_full(code))>;
  if constexpr (full::has_effects) open_channel(to_host, true);
  const index number = index{blockIdx.x} * block_threads + threadIdx.x;
  auto here = fragment_at<Width, Count>(map, accessors, number);
  if (__all_sync(~0U, here.left <= 0)) return;
  // Fewer inputs leave enough loads in flight, and the mere branch would slow a transpose by 2%.
  if constexpr (full::input_count >= 4) prefetch_fragment(in_full(code), map, accessors, here);
  DOTCAST_UNROLL
  for (int t = 0; t < full::input_count; ++t) {
    here.cursors[t].lane_stride = accessors[t].is_shared ? accessors[t].strides[0] : 0;
  }
  map_fragment(in_full(code), here, std::make_index_sequence<full::output_count>{});
}

}  // namespace dotcast::detail
