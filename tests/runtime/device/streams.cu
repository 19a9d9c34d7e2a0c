#include <thread>

#include "support/test.hpp"

namespace stream_tests {

struct stream {
  cudaStream_t handle = nullptr;

  stream() { REQUIRE(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking) == cudaSuccess); }
  ~stream() { cudaStreamDestroy(handle); }
};

/// Takes milliseconds, so that work on another stream would overtake it unless it waits.
DOTCAST_FN(slowly, (float x)) {
#ifdef __CUDA_ARCH__
  for (const long long start = clock64(); clock64() - start < 20'000'000;) {
  }
#endif
  return x;
}

}  // namespace stream_tests

using namespace stream_tests;

GPU_TEST_CASE("an array made on one stream is safe to read and free on another") {
  dc::array<float, 1> made;
  {
    const stream first;
    const dc::stream_scope scope(first.handle);
    made = dc::broadcast(slowly, vec({1, 2}));
  }
  const stream second;
  dc::array<float, 1> late;
  {
    const dc::stream_scope scope(second.handle);
    late = dc::broadcast(slowly, made);
  }
  made = {};
  const auto reuser = vec({8, 9});
  CHECK(values(late) == list{1, 2});
}

GPU_TEST_CASE("a scope holds for its own thread alone, and its arrays reach other threads") {
  const stream own;
  const dc::stream_scope scope(own.handle);
  const dc::array made = dc::broadcast(slowly, vec({3}));
  list seen;
  std::thread([&] { seen = values(made + 1); }).join();
  CHECK(seen == list{4});
}

GPU_TEST_CASE("assignments and on-device reductions replay from a graph") {
  const dc::array<float, 1> x = dc::zeros<float>({1'000'000});
  dc::array<float, 0> total;
  const stream own;
  const dc::stream_scope scope(own.handle);
  REQUIRE(cudaStreamBeginCapture(own.handle, cudaStreamCaptureModeGlobal) == cudaSuccess);
  x += dc::reverse(x) * 0 + 1;
  total = dc::sum(x, dc::on_device);
  CHECK_THROWS_WITH_AS(dc::sum(x), doctest::Contains("captured"), dc::device_error);
  CHECK_THROWS_WITH_AS(x.at(0), doctest::Contains("captured"), dc::device_error);
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(own.handle, &graph) == cudaSuccess);
  cudaGraphExec_t replay = nullptr;
  REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);
  cudaGraphDestroy(graph);

  for (int round = 1; round <= 3; ++round) {
    REQUIRE(cudaGraphLaunch(replay, own.handle) == cudaSuccess);
    CHECK(total.at() == 1e6F * static_cast<float>(round));
  }
  cudaGraphExecDestroy(replay);
}

GPU_TEST_CASE("a kernel that the device compiler never saw is reported with its cause") {
  static void (*const absent)() = [] {};
  cudaKernel_t handle = nullptr;
  const cudaError_t status = cudaGetKernel(&handle, reinterpret_cast<const void*>(absent));
  CHECK_ERROR(device_error, "traced a function differently",
              dc::detail::checked_kernel(status, handle));
}
