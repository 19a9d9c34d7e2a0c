// What the files of the CUDA driver share.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <mutex>

#include "dotcast/runtime/device/driver.hpp"

namespace dotcast::detail {

/// The stream of one stream_scope. It outlives the scope in the arrays that were last used on it.
struct stream_state {
  cudaStream_t handle = nullptr;
  int ordinal = 0;
  /// Recorded when the scope ends, after which the user may destroy the stream.
  cudaEvent_t finished = nullptr;
  bool is_open = true;
  std::shared_ptr<stream_state>* outer = nullptr;

  ~stream_state();
};

namespace driver {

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

/// Makes a GPU current, and then restores the user's.
class using_gpu {
 public:
  explicit using_gpu(int ordinal);
  explicit using_gpu(device where) : using_gpu(where.ordinal()) {}
  ~using_gpu();

  using_gpu(const using_gpu&) = delete;
  using_gpu& operator=(const using_gpu&) = delete;

 private:
  int previous_ = 0;
  int current_;
};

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

cudaStream_t current_stream(device where);
bool is_capturing(device where);
void refuse_during_capture(const char* operation, device where);

/// Makes the current stream wait for the last user of `memory`, outside a capture.
void follow_last_stream(buffer& memory);

/// Puts off what cannot be done during a capture, or on CUDA's own threads.
void defer(std::function<void()> action);
void run_deferred();

/// The GPUs that have been given work.
void note_used(device where);
bool is_used(int ordinal);

}  // namespace driver
}  // namespace dotcast::detail
