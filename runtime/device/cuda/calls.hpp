// What the files of the CUDA driver share.
#pragma once

#include <cuda_runtime_api.h>

#include <exception>

#include "dotcast/runtime/device/driver.hpp"

struct CUctx_st;

namespace dotcast::detail::driver {

inline constexpr int max_gpus = 64;

void check(cudaError_t status, const char* operation, const char* call);

#define DOTCAST_CUDA_CALL(operation, call, ...) \
  ::dotcast::detail::driver::check(call(__VA_ARGS__), operation, #call)

/// For destructors, which cannot throw. CUDA keeps a real failure for the next checked call.
template <class Action>
void ignoring_errors(Action action) noexcept {
  try {
    action();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// Makes a GPU current, and then restores the user's. Most of CUDA's calls need one of these, or
/// they would create a context on GPU 0. Throws if the GPU has been reset.
class using_gpu {
 public:
  explicit using_gpu(int ordinal);
  explicit using_gpu(device where) : using_gpu(where.ordinal()) {}
  ~using_gpu();

  using_gpu(const using_gpu&) = delete;
  using_gpu& operator=(const using_gpu&) = delete;

 private:
  CUctx_st* previous_ = nullptr;
  bool has_switched_ = false;
};

/// Whether dotcast has ever made this GPU current.
bool is_used(int ordinal);

device device_of(cudaStream_t stream);

/// Allows calls such as cudaMalloc while some stream is being captured.
class outside_capture {
 public:
  outside_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~outside_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

  outside_capture(const outside_capture&) = delete;
  outside_capture& operator=(const outside_capture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace dotcast::detail::driver
