// The two kernels of a map: one for contiguous data, and one for every other layout.
#pragma once

#include "dotcast/runtime/fused.hpp"
#include "dotcast/runtime/map.hpp"

#ifdef __CUDACC__
#include "dotcast/runtime/gpu/find_kernel.hpp"
#include "dotcast/runtime/gpu/packets.hpp"
#include "dotcast/runtime/gpu/short_name.hpp"
#endif

namespace dotcast::detail {

#ifdef __CUDACC__
template <std::size_t Output, class Results, int Width, int Count, int Operands>
DOTCAST_KERNEL_PART void store_output(const Results& results, const cursor& to,
                                      const stop<Width, Count, Operands>& here) {
  packets_of<std::remove_cvref_t<decltype(at<Output>(results[0][0]))>, Width, Count> values;
  DOTCAST_UNROLL
  for (int i = 0; i < Width * Count; ++i)
    values[i / Width][i % Width] = at<Output>(results[i / Width][i % Width]);
  store_packets(values, to, here);
}

template <class Fused, class Stop, std::size_t... Output>
DOTCAST_KERNEL_PART void map_stop(const Fused& code, const Stop& here,
                                  std::index_sequence<Output...>) {
  const auto results = compute_stop(code, here);
  (store_output<Output>(results, here.cursors[Fused::input_count + Output], here), ...);
}

template <int Width, int Count, int Operands, class Code>
__global__ void __launch_bounds__(block_threads)
    contiguous_map(const __grid_constant__ Code code,
                   const __grid_constant__ pack<anchor, Operands> anchors, index size,
                   channel* to_host) {
  using full = std::remove_cvref_t<decltype(in_full(code))>;
  if constexpr (full::has_effects) open_channel(to_host, true);
  constexpr int jump = block_threads * Width;
  const index first = index{blockIdx.x} * (jump * Count) + threadIdx.x * Width;
  stop<Width, Count, Operands> here;
  DOTCAST_UNROLL
  for (int t = 0; t < Operands; ++t) {
    here.cursors[t] = {anchors[t].data, anchors[t].origin + first, 1, jump, true};
  }
  here.left = size - first;
  if (here.left <= 0) return;
  here.sizes = packet_sizes<Width, Count>(here.left, jump, 0);
  map_stop(in_full(code), here, std::make_index_sequence<full::output_count>{});
}

template <int Width, int Count, int Operands, int ResidentBlocks, class Code>
__global__ void __launch_bounds__(block_threads, ResidentBlocks)
    strided_map(const __grid_constant__ Code code, const __grid_constant__ walk route,
                const __grid_constant__ tracks_for<Operands> tracks, channel* to_host) {
  using full = std::remove_cvref_t<decltype(in_full(code))>;
  if constexpr (full::has_effects) open_channel(to_host, true);
  const index number = index{blockIdx.x} * block_threads + threadIdx.x;
  auto here = stop_at<Width, Count>(route, tracks, number);
  if (__all_sync(~0U, here.left <= 0)) return;
  // Fewer inputs leave enough loads in flight, and the mere branch would slow a transpose by 2%.
  if constexpr (full::input_count >= 4) prefetch_stop(in_full(code), route, tracks, here);
  DOTCAST_UNROLL
  for (int t = 0; t < full::input_count; ++t) {
    here.cursors[t].lane_stride = tracks[t].is_shared ? tracks[t].strides[0] : 0;
  }
  map_stop(in_full(code), here, std::make_index_sequence<full::output_count>{});
}

template <int Width, int Contiguous, int Strided, class Fused, class Code>
void find_map_kernels(map_kernels& kernels, const Code& /*shortened*/) {
  constexpr int operands = Fused::input_count + Fused::output_count;
  kernels.contiguous = find_kernel<contiguous_map<Width, Contiguous, operands, Code>>;
  kernels.strided =
      find_kernel<strided_map<Width, Strided, operands, Fused::resident_blocks, Code>>;
}
#endif

/// How many packets give a thread about `elements` elements. A long or direct function gets one:
/// it has enough to do while memory answers, and every further copy of it costs compile time.
template <class Fused>
constexpr int packets_for(int elements, int width) {
  return Fused::cost > 200 || width >= elements ? 1 : elements / width;
}

template <class Fused, class Outputs>
inline constexpr int map_packet_width = 0;
template <class Fused, class... T>
inline constexpr int map_packet_width<Fused, tuple<T...>> = Fused::template packet_width<T...>;

inline namespace DOTCAST_BUILD {

template <class Function, class... Readers>
map_kernels map_kernels_for([[maybe_unused]] const fused<Function, Readers...>& example) {
  using code = fused<Function, Readers...>;
  constexpr int width = map_packet_width<code, typename Function::outputs>;
  // With no memory to wait for, what a thread spends on starting shows.
  constexpr bool only_computes = code::cost > 80 && !(reads_memory<Readers> || ...);
  constexpr int contiguous = packets_for<code>(only_computes ? 8 : 4, width);
  constexpr int strided =
      packets_for<code>(code::cost > 40 || code::input_count > 8 ? 4 : 8, width);
  map_kernels kernels{nullptr, nullptr, {width, contiguous}, {width, strided}};
#ifdef __CUDACC__
  find_map_kernels<width, contiguous, strided, code>(kernels, shortened(example));
#endif
  return kernels;
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
