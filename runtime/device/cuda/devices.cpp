// Finding GPUs, checking calls and launching kernels.
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <limits>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/cuda/streams.hpp"

namespace dotcast::detail {
namespace driver {
namespace {

const char* advice(cudaError_t status) {
  switch (status) {
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorSymbolNotFound:
      return " nvcc and the host compiler may have traced a function differently. That happens "
             "when both operands of one operator, such as +=, contain branches: give one of them "
             "a variable of its own.";
    case cudaErrorNoKernelImageForDevice:
      return " Add this GPU's architecture to CMAKE_CUDA_ARCHITECTURES.";
    default: return "";
  }
}

int attribute(cudaDeviceAttr which, device where) {
  int value = 0;
  DOTCAST_CUDA_CALL("device", cudaDeviceGetAttribute, &value, which, where.ordinal());
  return value;
}

cudaError_t enqueue(const void* kernel, launch_shape shape, void** arguments, cudaStream_t stream) {
  const dim3 blocks(static_cast<unsigned>(shape.blocks));
  const shared_memory_use& shared = shape.shared;
  // The plain call is a little quicker, which shows on small arrays.
  if (shared.percent == 0 && !shape.is_cooperative)
    return cudaLaunchKernel(kernel, blocks, block_threads, arguments, shared.bytes, stream);
  cudaLaunchAttribute wish{};
  if (shape.is_cooperative) {
    wish.id = cudaLaunchAttributeCooperative;
    wish.val.cooperative = 1;
  } else {
    wish.id = cudaLaunchAttributePreferredSharedMemoryCarveout;
    wish.val.sharedMemCarveout = static_cast<unsigned>(shared.percent);
  }
  const cudaLaunchConfig_t settings{blocks, block_threads, shared.bytes, stream, &wish, 1};
  return cudaLaunchKernelExC(&settings, kernel, arguments);
}

/// Always the most, so that threads that launch one kernel cannot lower each other's limit.
void allow_shared_memory(const char* operation, device where, const void* kernel,
                         std::size_t bytes) {
  if (bytes <= ordinary_shared_bytes) return;
  DOTCAST_CUDA_CALL(operation, cudaFuncSetAttribute, kernel,
                    cudaFuncAttributeMaxDynamicSharedMemorySize, shared_memory_of(where));
}

std::string version_name(int version) { return text(version / 1000, ".", version % 1000 / 10); }

census take_census() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return {std::min(count, max_gpus), "CUDA finds none"};
  int supported = 0;  // Stays so where no driver is installed.
  cudaDriverGetVersion(&supported);
  cudaGetLastError();
  if (status == cudaErrorInsufficientDriver && supported > 0) {
    return {0,
            text("the NVIDIA driver is for CUDA ", version_name(supported),
                 ", but this program was built with CUDA ", version_name(CUDART_VERSION),
                 ", so update the driver"),
            true};
  }
  return {0, text("CUDA finds none (", cudaGetErrorString(status), ")"),
          supported > 0 && status != cudaErrorNoDevice && status != cudaErrorStubLibrary};
}

}  // namespace

void check(cudaError_t status, const char* operation, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Reported here, so it must not surprise the user's next CUDA call.
  fail<device_error>(operation, call, " failed: ", cudaGetErrorString(status), ".", advice(status));
}

const census& find_gpus() {
  // Never destroyed, so that arrays with static lifetime can still ask.
  static const census* const found = new census(take_census());
  return *found;
}

std::string model_name(device where) {
  cudaDeviceProp properties{};
  DOTCAST_CUDA_CALL("device", cudaGetDeviceProperties, &properties, where.ordinal());
  return properties.name;
}

int processor_count(device where) { return attribute(cudaDevAttrMultiProcessorCount, where); }

int shared_memory_of(device where) {
  return attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, where) - static_shared_bytes;
}

int cooperative_blocks(device where, kernel_finder kernel, std::size_t shared_bytes) {
  if (attribute(cudaDevAttrCooperativeLaunch, where) == 0) return 0;
  const using_gpu selected(where);
  allow_shared_memory("launch", where, kernel(), shared_bytes);
  int blocks = 0;
  DOTCAST_CUDA_CALL("launch", cudaOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel(),
                    block_threads, shared_bytes);
  return blocks * processor_count(where);
}

void launch(const char* operation, device where, kernel_finder kernel, launch_shape shape,
            std::initializer_list<const void*> arguments) {
  if (shape.blocks > std::numeric_limits<std::int32_t>::max()) {
    fail<shape_error>(operation, "the result needs ", shape.blocks,
                      " blocks; a GPU launches 2^31 - 1.");
  }
  const using_gpu selected(where);
  const void* handle = kernel();
  allow_shared_memory(operation, where, handle, shape.shared.bytes);
  char label[64] = "dotcast::";
  std::string_view(operation).copy(label + 9, sizeof(label) - 10);
  nvtxRangePushA(label);
  const cudaError_t status =
      enqueue(handle, shape, const_cast<void**>(arguments.begin()), current_stream(where));
  nvtxRangePop();
  check(status, operation, "cudaLaunchKernel");
  ++thread_counters().kernels;
}

kernel_facts describe(device where, kernel_finder kernel) {
  const using_gpu selected(where);
  cudaFuncAttributes attributes{};
  DOTCAST_CUDA_CALL("explain", cudaFuncGetAttributes, &attributes, kernel());
  int blocks = 0;
  DOTCAST_CUDA_CALL("explain", cudaOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel(),
                    block_threads, 0);
  const double room = attribute(cudaDevAttrMaxThreadsPerMultiProcessor, where);
  return {attributes.numRegs, static_cast<int>(attributes.localSizeBytes),
          blocks * block_threads / room};
}

}  // namespace driver

const void* checked_kernel(int cuda_status, const void* handle) {
  driver::check(static_cast<cudaError_t>(cuda_status), "launch", "cudaGetKernel");
  return handle;
}

}  // namespace dotcast::detail
