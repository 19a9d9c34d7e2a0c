// Each of these needs a process to itself, which starts without a CUDA context.
#include <cuda.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "support/streams.hpp"

namespace {

bool hides_pools = false;

bool has_context(int ordinal) {
  const auto ask = reinterpret_cast<decltype(&cuDevicePrimaryCtxGetState)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDevicePrimaryCtxGetState"));
  unsigned flags = 0;
  int is_active = 0;
  REQUIRE(ask(ordinal, &flags, &is_active) == CUDA_SUCCESS);
  return is_active != 0;
}

std::size_t free_bytes() {
  std::size_t free = 0, total = 0;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  return free;
}

}  // namespace

// The linker sends dotcast's calls here, to stand in for a GPU without memory pools.
extern "C" {
cudaError_t __real_cudaDeviceGetAttribute(int*, cudaDeviceAttr, int);
cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int ordinal) {
  const cudaError_t status = __real_cudaDeviceGetAttribute(value, which, ordinal);
  if (hides_pools && which == cudaDevAttrMemoryPoolsSupported) *value = 0;
  return status;
}

cudaError_t __real_cudaMemPoolCreate(cudaMemPool_t*, const cudaMemPoolProps*);
cudaError_t __wrap_cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return hides_pools ? cudaErrorNotSupported : __real_cudaMemPoolCreate(pool, properties);
}
}

GPU_TEST_CASE("no_pools: arrays are allocated and freed all the same") {
  hides_pools = true;
  const stream_tests::stream own;
  for (int length : {10, 10, 5'000'000}) {
    CHECK(dc::sum(dc::eval(dc::ones<float>({length}))) == length);
    const dc::stream_scope scope(own.handle);
    CHECK(dc::sum(dc::eval(dc::ones<float>({length}))) == length);
  }
}

GPU_TEST_CASE("release_memory: what no array holds goes back to CUDA") {
  constexpr dc::index bytes = dc::index{1} << 28;
  const auto kept = vec({1, 2});
  dc::empty<std::uint8_t>({2 * bytes});
  dc::synchronize();
  const std::size_t while_pooled = free_bytes();
  dc::release_memory();
  CHECK(free_bytes() > while_pooled + bytes);
  CHECK(values(kept) == list{1, 2});
}

GPU_TEST_CASE("reset: later use is an error, and ending is harmless") {
  static const auto outliving = vec<int>({1, 2});
  const auto x = vec({1, 2});
  cudaStream_t handle = nullptr;
  REQUIRE(cudaStreamCreate(&handle) == cudaSuccess);
  const dc::stream_scope scope(handle);
  CHECK(dc::sum(4 / outliving) == 6);
  REQUIRE(cudaDeviceReset() == cudaSuccess);
  const auto check_refusals = [&] {
    CHECK_ERROR(device_error, "has been reset", dc::sum(x));
    CHECK_ERROR(device_error, "has been reset", x.at(0));
    CHECK_ERROR(device_error, "has been reset", vec({3}));
    CHECK_ERROR(device_error, "has been reset", dc::synchronize());
  };
  check_refusals();
  REQUIRE(cudaFree(nullptr) == cudaSuccess);  // The user starts CUDA again.
  check_refusals();
  std::thread(check_refusals).join();
}

GPU_TEST_CASE("host_memory: wrapping it creates no context, and works in a forked child") {
  float numbers[] = {1, 2};
  CHECK(dc::sum(dc::wrap(numbers, {2}, dc::cpu)) == 3);
  CHECK(!has_context(0));
  CHECK(values(vec({1})) == list{1});
  const pid_t child = fork();
  if (child == 0) {
    try {
      _exit(dc::sum(dc::wrap(numbers, {2}, dc::cpu)) == 3 ? 0 : 1);
    } catch (const dc::error&) {
      _exit(2);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

GPU_TEST_CASE("second_gpu: working on it creates no context on the first") {
  if (dc::gpu_count() < 2) {
    MESSAGE("Skipped: this needs two GPUs.");
    return;
  }
  const auto x = dc::from(std::vector{1.0F, 2.0F}, dc::gpu(1));
  std::thread([&] { CHECK(dc::sum(dc::wrap(x.data(), {2}, dc::gpu(1))) == 3); }).join();
  dc::synchronize();
  CHECK(!has_context(0));
}
