// Finding GPUs, checking calls and launching kernels.
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <atomic>
#include <limits>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/cuda/calls.hpp"

namespace dotcast::detail {
namespace driver {
namespace {

std::atomic<std::uint64_t> used_gpus = 0;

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

cudaError_t enqueue(const void* kernel, dim3 blocks, void** arguments, shared_memory_use shared,
                    cudaStream_t stream) {
  // The plain call is a little quicker, which shows on small arrays.
  if (shared.percent == 0)
    return cudaLaunchKernel(kernel, blocks, block_threads, arguments, shared.bytes, stream);
  cudaLaunchAttribute split{};
  split.id = cudaLaunchAttributePreferredSharedMemoryCarveout;
  split.val.sharedMemCarveout = static_cast<unsigned>(shared.percent);
  const cudaLaunchConfig_t settings{blocks, block_threads, shared.bytes, stream, &split, 1};
  return cudaLaunchKernelExC(&settings, kernel, arguments);
}

}  // namespace

void check(cudaError_t status, const char* operation, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Reported here, so it must not surprise the user's next CUDA call.
  fail<device_error>(operation, call, " failed: ", cudaGetErrorString(status), ".", advice(status));
}

using_gpu::using_gpu(int ordinal) : current_(ordinal) {
  DOTCAST_CUDA_CALL("device", cudaGetDevice, &previous_);
  if (previous_ != current_) DOTCAST_CUDA_CALL("device", cudaSetDevice, current_);
}

using_gpu::~using_gpu() {
  if (previous_ != current_) cudaSetDevice(previous_);
}

void note_used(device where) {
  if (!is_used(where.ordinal())) used_gpus |= std::uint64_t{1} << where.ordinal();
}

bool is_used(int ordinal) {
  return (used_gpus.load(std::memory_order_relaxed) >> ordinal & 1U) != 0;
}

const census& find_gpus() {
  // Never destroyed, so that arrays with static lifetime can still ask.
  static const census* const found = [] {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    cudaGetLastError();
    return new census{status == cudaSuccess ? std::min(count, max_gpus) : 0,
                      text("CUDA finds none (", cudaGetErrorString(status), ")")};
  }();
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

device home_of(const void* pointer, device expected) {
  if (find_gpus().count == 0) return cpu;
  cudaPointerAttributes found{};
  DOTCAST_CUDA_CALL("wrap", cudaPointerGetAttributes, &found, pointer);
  if (found.type == cudaMemoryTypeManaged) return expected;
  return found.type == cudaMemoryTypeDevice ? gpu(found.device) : cpu;
}

void launch(const char* operation, device where, kernel_finder kernel, index blocks,
            std::initializer_list<const void*> arguments, shared_memory_use shared) {
  if (blocks > std::numeric_limits<std::int32_t>::max()) {
    fail<shape_error>(operation, "the result needs ", blocks, " blocks; a GPU launches 2^31 - 1.");
  }
  const using_gpu selected(where);
  note_used(where);
  const void* handle = kernel();
  if (shared.bytes > ordinary_shared_bytes) {
    // Always the most, so that threads that launch one kernel cannot lower each other's limit.
    DOTCAST_CUDA_CALL(operation, cudaFuncSetAttribute, handle,
                      cudaFuncAttributeMaxDynamicSharedMemorySize, shared_memory_of(where));
  }
  char label[64] = "dotcast::";
  std::string_view(operation).copy(label + 9, sizeof(label) - 10);
  nvtxRangePushA(label);
  const cudaError_t status =
      enqueue(handle, dim3(static_cast<unsigned>(blocks)), const_cast<void**>(arguments.begin()),
              shared, current_stream(where));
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
