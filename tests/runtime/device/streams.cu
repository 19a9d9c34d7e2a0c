// Work on the user's streams. Tests run twice where loading a kernel would hide a missing wait.
#include <thread>

#include "support/streams.hpp"

using namespace stream_tests;

namespace {

/// Adds 1 to `x`, some milliseconds from now.
void increment_late(const dc::array<float, 1>& x, cudaStream_t handle) {
  keep_busy(handle);
  x += 1;
}

/// Gives up after some seconds, so that a failing test ends.
__global__ void hold_until(const volatile int* is_released) {
  for (int i = 0; i < 5000 && *is_released == 0; ++i) spin(1'000'000);
}

}  // namespace

GPU_TEST_CASE("an array made on one stream is safe to read and free on another") {
  for (int round = 0; round < 2; ++round) {
    dc::array<float, 1> made;
    {
      const stream first;
      const dc::stream_scope scope(first.handle);
      made = vec({0, 1});
      increment_late(made, first.handle);
    }
    const stream second;
    dc::array<float, 1> late;
    {
      const dc::stream_scope scope(second.handle);
      keep_busy(second.handle);
      late = made + 1;
    }
    made = {};
    const auto reuser = vec({8, 9});
    CHECK(values(late) == list{2, 3});
  }
}

GPU_TEST_CASE("a scope holds for its own thread alone, and its arrays reach other threads") {
  const stream own, other;
  for (cudaStream_t handle : {own.handle, cudaStreamPerThread, own.handle, cudaStreamPerThread}) {
    const dc::stream_scope scope(handle);
    const auto made = vec({3});
    increment_late(made, handle);
    list seen;
    std::thread([&] {
      const dc::stream_scope elsewhere(other.handle);
      seen = values(made);
    }).join();
    CHECK(seen == list{4});
  }
}

GPU_TEST_CASE("readers on two streams do not wait for each other") {
  const auto x = vec({1});
  const stream slow, quick;
  const dc::array warm = x + 1;
  volatile int* is_released = nullptr;
  REQUIRE(cudaMallocHost(const_cast<int**>(&is_released), sizeof(int)) == cudaSuccess);
  *is_released = 0;
  {
    const dc::stream_scope scope(slow.handle);
    hold_until<<<1, 1, 0, slow.handle>>>(is_released);
    dc::assign(warm, x + 1);
  }
  {
    const dc::stream_scope scope(quick.handle);
    CHECK(values(x) == list{1});
  }
  CHECK(cudaStreamQuery(slow.handle) == cudaErrorNotReady);
  *is_released = 1;
  CHECK(values(warm) == list{2});
  cudaFreeHost(const_cast<int*>(is_released));
}

GPU_TEST_CASE("scopes may end in any order, and in another thread") {
  const stream first, second;
  const auto x = vec({0});
  auto scope = std::make_unique<dc::stream_scope>(first.handle);
  scope = std::make_unique<dc::stream_scope>(second.handle);
  const graph on_second(second.handle, [&] { x += 1; });
  CHECK(x.at(0) == 0);
  std::thread([&] { scope.reset(); }).join();
  const graph empty(second.handle, [&] { x += 1; });
  CHECK(x.at(0) == 1);
}

GPU_TEST_CASE("wraps of one pointer are ordered") {
  const auto memory = vec({0, 0});
  float* const address = memory.data();
  const stream own;
  for (int round = 1; round <= 2; ++round) {
    {
      const dc::stream_scope scope(own.handle);
      increment_late(dc::wrap(address, {2}, dc::gpu()), own.handle);
    }
    CHECK(dc::wrap(address, {2}, dc::gpu()).at(1) == round);
  }
}

GPU_TEST_CASE("assignments and on-device reductions replay from a graph") {
  const dc::array<float, 1> x = dc::zeros<float>({1'000'000});
  dc::array<float, 0> total;
  const stream own;
  const dc::stream_scope scope(own.handle);
  const graph step(own.handle, [&] {
    x += dc::reverse(x) * 0 + 1;
    total = dc::sum(x, dc::on_device);
    CHECK_THROWS_WITH_AS(dc::sum(x), doctest::Contains("captured"), dc::device_error);
    CHECK_THROWS_WITH_AS(x.at(0), doctest::Contains("captured"), dc::device_error);
  });
  for (int round = 1; round <= 3; ++round) {
    step.replay();
    CHECK(total.at() == 1e6F * static_cast<float>(round));
  }
}

GPU_TEST_CASE("a fused function replays from a graph, even where its blocks wait for one another") {
  const auto centred = dc::fuse([](auto m) { return m - dc::mean(m, dc::dims(1)); });
  for (const int length : {100, 100'000}) {
    const dc::array<float, 2> x = dc::zeros<float>({3, length});
    dc::array<float, 2> result;
    const stream own;
    const dc::stream_scope scope(own.handle);
    const graph step(own.handle, [&] { result = centred(x); });
    for (int round = 1; round <= 3; ++round) {
      x(2, 0) = round * length;
      step.replay();
      CHECK(result.at(2, length - 1) == static_cast<float>(-round));
    }
  }
}

GPU_TEST_CASE("a replay in a later scope is ordered with other streams, before and after") {
  const auto x = vec({0});
  const stream own, other;
  auto capturing = std::make_unique<dc::stream_scope>(own.handle);
  const graph step(own.handle, [&] { increment_late(x, own.handle); });
  capturing.reset();
  for (int round = 1; round <= 3; ++round) {
    {
      const dc::stream_scope scope(other.handle);
      keep_busy(other.handle, 40'000'000);
      x *= 2;
    }
    {
      const dc::stream_scope scope(own.handle);
      step.replay();
    }
    CHECK(x.at(0) == (1 << round) - 1);
  }
}

GPU_TEST_CASE("a kernel that the device compiler never saw is reported with its cause") {
  static void (*const absent)() = [] {};
  cudaKernel_t handle = nullptr;
  const cudaError_t status = cudaGetKernel(&handle, reinterpret_cast<const void*>(absent));
  CHECK_ERROR(device_error, "traced a function differently",
              dc::detail::checked_kernel(status, handle));
}
