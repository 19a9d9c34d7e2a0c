// Streams, graphs and delays for the tests that nvcc builds.
#pragma once

#include "support/test.hpp"

namespace stream_tests {

struct stream {
  cudaStream_t handle = nullptr;

  stream() { REQUIRE(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking) == cudaSuccess); }
  ~stream() { cudaStreamDestroy(handle); }
};

/// What `action` queues on a stream.
class graph {
 public:
  template <class Action>
  graph(cudaStream_t handle, const Action& action) : stream_(handle) {
    REQUIRE(cudaStreamBeginCapture(handle, cudaStreamCaptureModeGlobal) == cudaSuccess);
    action();
    cudaGraph_t captured = nullptr;
    REQUIRE(cudaStreamEndCapture(handle, &captured) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&ready_, captured) == cudaSuccess);
    cudaGraphDestroy(captured);
  }
  ~graph() { cudaGraphExecDestroy(ready_); }

  void replay() const { REQUIRE(cudaGraphLaunch(ready_, stream_) == cudaSuccess); }

 private:
  cudaStream_t stream_;
  cudaGraphExec_t ready_ = nullptr;
};

DOTCAST_INLINE void spin([[maybe_unused]] long long cycles) {
#ifdef __CUDA_ARCH__
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
#endif
}

static __global__ void spin_kernel(long long cycles) { spin(cycles); }

/// By default for milliseconds, so that work on another stream overtakes this one unless it waits.
[[maybe_unused]] static void keep_busy(cudaStream_t handle, long long cycles = 20'000'000) {
  spin_kernel<<<1, 1, 0, handle>>>(cycles);
}

}  // namespace stream_tests
