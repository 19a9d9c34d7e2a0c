// One block of the user's memory, on the user's stream, through Thrust, dotcast, a hand-written
// kernel and CUB.
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cub/device/device_reduce.cuh>
#include <iostream>

#include "command_line.hpp"

namespace {

void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

__global__ void add_one(float* values) { values[threadIdx.x] += 1; }

void example(const arguments& given) {
  require(given.empty(), "Usage: interop");
  const dc::device gpu = dc::gpu();
  const auto theirs = std::make_shared<thrust::device_vector<float>>(8);
  thrust::sequence(theirs->begin(), theirs->end());

  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  const std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> owned(stream,
                                                                          cudaStreamDestroy);
  const dc::stream_scope scope(stream);

  // Thrust's vector as a 2 x 4 matrix in column-major order, which the array keeps alive.
  const auto matrix = dc::wrap(theirs->data().get(), {2, 4}, gpu, {1, 2}, theirs);
  std::vector<float> offsets{1, 5};
  const dc::array squares = abs2(matrix - dc::wrap(offsets.data(), {2}, dc::cpu).to(gpu));

  add_one<<<1, 8, 0, stream>>>(squares.data());
  check(cudaGetLastError());
  thrust::sort(thrust::cuda::par.on(stream), squares.data(), squares.data() + squares.size());

  const auto total = dc::empty<float>({}, gpu);
  std::size_t bytes = 0;
  check(
      cub::DeviceReduce::Sum(nullptr, bytes, squares.data(), total.data(), squares.size(), stream));
  const auto scratch = dc::empty<std::uint8_t>({bytes}, gpu);
  check(cub::DeviceReduce::Sum(scratch.data(), bytes, squares.data(), total.data(), squares.size(),
                               stream));
  std::cout << squares << "\nsum: " << total << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
