// Finds a kernel of the user's file, for the runtime to launch.
#pragma once

#include <cuda_runtime_api.h>

namespace dotcast::detail {

const void* checked_kernel(int cuda_status, const void* handle);

/// A handle, unlike a function pointer, means the same to every copy of CUDA's runtime in a
/// process.
template <auto Kernel>
const void* find_kernel() {
  static const void* const found = [] {
    cudaKernel_t handle = nullptr;
    const cudaError_t status = cudaGetKernel(&handle, reinterpret_cast<const void*>(Kernel));
    return checked_kernel(status, handle);
  }();
  return found;
}

}  // namespace dotcast::detail
