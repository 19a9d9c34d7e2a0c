// The kernel of a plain step of the compiled runtime, which does one thing for each index.
#pragma once

#include "dotcast/runtime/device/fault.hpp"

namespace dotcast::detail {

inline constexpr int indices_per_thread = 4;

#ifdef __CUDACC__
template <class Step>
__global__ void __launch_bounds__(block_threads)
    run_step(const __grid_constant__ Step step, index count, channel_ref to_host) {
  if (to_host.shared != nullptr) open_channel(to_host, false);
  const index first = index{blockIdx.x} * block_threads * indices_per_thread + threadIdx.x;
  DOTCAST_UNROLL
  for (int i = 0; i < indices_per_thread; ++i) {
    if (first + i * block_threads < count) step(first + i * block_threads);
  }
}
#endif

}  // namespace dotcast::detail
