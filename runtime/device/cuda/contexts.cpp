// What takes libcuda's own interface, because the runtime's would create a context or hide a reset.
#include <cuda.h>
#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>
#include <mutex>
#include <string_view>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/cuda/calls.hpp"

namespace dotcast::detail::driver {
namespace {

/// Looked up at run time, so that programs start on machines without a driver.
struct libcuda_calls {
  // Never closed: static arrays may be destroyed after the runtime has let go of it.
  void* library = dlopen("libcuda.so.1", RTLD_NOW);

#define DOTCAST_FROM_LIBCUDA(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(dlsym(library, #name))
  DOTCAST_FROM_LIBCUDA(cuCtxGetCurrent);
  DOTCAST_FROM_LIBCUDA(cuCtxSetCurrent);
  DOTCAST_FROM_LIBCUDA(cuCtxGetId);
  DOTCAST_FROM_LIBCUDA(cuDeviceGet);
  DOTCAST_FROM_LIBCUDA(cuDevicePrimaryCtxRetain);
  DOTCAST_FROM_LIBCUDA(cuPointerGetAttributes);
  DOTCAST_FROM_LIBCUDA(cuStreamGetCtx);
#undef DOTCAST_FROM_LIBCUDA
};

const libcuda_calls& libcuda() {
  static const libcuda_calls calls;
  return calls;
}

// The two interfaces number their errors alike.
#define DOTCAST_LIBCUDA_CALL(call, ...) \
  check(static_cast<cudaError_t>(libcuda().call(__VA_ARGS__)), "device", #call)

bool is_libcuda_loaded() {
  const auto is_libcuda = [](dl_phdr_info* library, std::size_t, void*) -> int {
    return std::string_view(library->dlpi_name).find("libcuda.so") != std::string_view::npos;
  };
  return dl_iterate_phdr(is_libcuda, nullptr) != 0;
}

constexpr unsigned long long no_context = 0;

/// A context keeps its handle through a reset, but not its number.
unsigned long long current_context_number() {
  unsigned long long id = 0;
  return libcuda().cuCtxGetId(nullptr, &id) == CUDA_SUCCESS ? id + 1 : no_context;
}

struct gpu_contexts {
  /// The one in which dotcast first worked.
  std::once_flag is_noted;
  CUcontext first = nullptr;
  std::atomic<unsigned long long> first_number = no_context;

  std::once_flag is_retained;
  CUcontext primary = nullptr;
};

constinit std::array<gpu_contexts, max_gpus> contexts;

CUcontext primary_context(int ordinal) {
  gpu_contexts& known = contexts[static_cast<std::size_t>(ordinal)];
  std::call_once(known.is_retained, [&] {
    CUdevice handle = 0;
    DOTCAST_LIBCUDA_CALL(cuDeviceGet, &handle, ordinal);
    DOTCAST_LIBCUDA_CALL(cuDevicePrimaryCtxRetain, &known.primary, handle);
  });
  return known.primary;
}

int current_ordinal() {
  int ordinal = 0;
  DOTCAST_CUDA_CALL("device", cudaGetDevice, &ordinal);
  return ordinal;
}

}  // namespace

using_gpu::using_gpu(int ordinal) {
  gpu_contexts& known = contexts[static_cast<std::size_t>(ordinal)];
  unsigned long long number = current_context_number();
  if (number != no_context && number == known.first_number) return;

  DOTCAST_LIBCUDA_CALL(cuCtxGetCurrent, &previous_);
  CUcontext context = previous_;
  if (current_ordinal() != ordinal) {
    // cudaSetDevice could not go back to having no context.
    context = primary_context(ordinal);
    DOTCAST_LIBCUDA_CALL(cuCtxSetCurrent, context);
    has_switched_ = true;
  } else if (context == nullptr || (number == no_context && !is_used(ordinal))) {
    DOTCAST_CUDA_CALL("device", cudaSetDevice, ordinal);
    DOTCAST_LIBCUDA_CALL(cuCtxGetCurrent, &context);
  }
  number = current_context_number();
  std::call_once(known.is_noted, [&] {
    known.first = context;
    known.first_number = number;
  });
  if (context != known.first || number == known.first_number) return;
  if (has_switched_) libcuda().cuCtxSetCurrent(previous_);
  fail<device_error>("device", gpu(ordinal),
                     " has been reset, or a kernel has crashed on it, which destroyed what dotcast "
                     "kept there. Call "
                     "cudaDeviceReset only after the last use of dotcast.");
}

using_gpu::~using_gpu() {
  if (has_switched_) libcuda().cuCtxSetCurrent(previous_);
}

bool is_used(int ordinal) {
  return contexts[static_cast<std::size_t>(ordinal)].first_number != no_context;
}

device device_of(cudaStream_t stream) {
  CUcontext own = nullptr;
  // This fails for a default stream in a thread without a context.
  if (libcuda().cuStreamGetCtx(stream, &own) != CUDA_SUCCESS) return gpu(current_ordinal());
  CUcontext previous = nullptr;
  DOTCAST_LIBCUDA_CALL(cuCtxGetCurrent, &previous);
  DOTCAST_LIBCUDA_CALL(cuCtxSetCurrent, own);
  int ordinal = 0;
  const cudaError_t status = cudaGetDevice(&ordinal);
  DOTCAST_LIBCUDA_CALL(cuCtxSetCurrent, previous);
  check(status, "stream_scope", "cudaGetDevice");
  return gpu(ordinal);
}

device home_of(const void* pointer, device expected) {
  // Without a running driver there is no GPU memory, and asking must not start one.
  if (!expected.is_gpu() && (is_forked_child() || !is_libcuda_loaded())) return cpu;
  std::array questions{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                       CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned type = 0;
  unsigned is_managed = 0;
  int ordinal = 0;
  std::array<void*, questions.size()> answers{&type, &is_managed, &ordinal};
  const auto ask = libcuda().cuPointerGetAttributes;
  if (ask == nullptr || ask(questions.size(), questions.data(), answers.data(),
                            reinterpret_cast<CUdeviceptr>(pointer)) != CUDA_SUCCESS) {
    return cpu;
  }
  if (is_managed != 0) return expected;
  return type == CU_MEMORYTYPE_DEVICE ? gpu(ordinal) : cpu;
}

}  // namespace dotcast::detail::driver
