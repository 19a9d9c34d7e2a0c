// Bytes, tiny inner axes, transposed inputs and contended counters, and copies to and from the
// host.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <memory>

#include "common.hpp"

using namespace bench;

namespace {

template <class... Lengths>
dc::array<std::uint8_t, sizeof...(Lengths)> random_bytes(Lengths... lengths) {
  return generator().integers<std::uint8_t>(0, 255, {lengths...});
}

constexpr dc::index transferred_floats = N / 4;

/// The same number of bytes, between the GPU and pinned memory.
void time_pinned(row& into, const dc::array<float, 1>& on_gpu, cudaMemcpyKind direction) {
  constexpr std::size_t bytes = sizeof(float) * transferred_floats;
  void* pinned = nullptr;
  into.check(cudaMallocHost(&pinned, bytes), cudaSuccess, 0);
  const std::unique_ptr<void, decltype(&cudaFreeHost)> owned(pinned, cudaFreeHost);
  void* to = on_gpu.data();
  if (direction == cudaMemcpyDeviceToHost) std::swap(to, pinned);
  into.time("pinned",
            [&] { into.check(cudaMemcpy(to, pinned, bytes, direction), cudaSuccess, 0); });
}

}  // namespace

WORKLOAD(cliff_histogram_bytes) {
  const auto x = random_bytes(N);
  const auto counted = timed(row, N, [&] { return dc::histogram(x, dc::bins(256, 0, 256)); });
  row.check(counted.counts.at(255), std::ranges::count(x.to_vector(), 255), 0);
}

WORKLOAD(cliff_reduce_transposed) {
  const auto x = uniform(M, M);
  const auto add = [](auto a, auto b) { return a + b; };
  row.check(timed(row, 4.0 * N, [&] { return dc::reduce(add, 0.0F, dc::transpose(x)); }),
            sum_of(dc::reshape(x, {N})), 1e-4);
}

WORKLOAD(cliff_pool) {
  const auto squares = random_bytes(M / 4, 2, M / 4, 2, 3);
  const auto pooled = timed(row, 2.0 * squares.size(),
                            [&] { return dc::mean(dc::cast<float>(squares), dc::drop(1, 3)); });
  row::sample(M / 4, [&](long i) {
    const long j = M / 4 - 1 - i, c = i % 3;
    double total = 0;
    for (const int corner : {0, 1, 2, 3}) total += squares.at(i, corner / 2, j, corner % 2, c);
    row.check(pooled.at(i, j, c), total / 4);
  });
}

WORKLOAD(cliff_sum_middle) {
  const auto x = uniform(N / 200, 100, 2);
  const auto sums = timed(row, 4.04 * x.size(), [&] { return dc::sum(x, dc::dims(1)); });
  row::sample(N / 200,
              [&](long i) { row.check(sums.at(i, 0, i % 2), sum_of(x(i, dc::all, i % 2))); });
}

WORKLOAD(cliff_sum_by_one_of_1000) {
  const auto x = uniform(N);
  const dc::array<int, 1> labels = dc::fill(7, {N});
  row.check(timed(row, 8.0 * N, [&] { return dc::sum_by(labels, x, 1000); }).at(7), sum_of(x));
}

WORKLOAD(cliff_filter) {
  const auto x = uniform(N);
  std::vector<float> expected = x.to_vector();
  std::erase_if(expected, [](float value) { return value <= 0.5; });
  const auto kept = timed(row, 6.0 * N, [&] { return dc::filter(x, x > 0.5); });
  row.check(kept.to_vector() == expected ? 1 : 0, 1);
}

WORKLOAD(cliff_digitize) {
  const auto x = uniform(N);
  const auto points =
      timed(row, 12.0 * N, [&] { return dc::eval(dc::digitize(x, dc::bins(256, 0, 1))); });
  row::sample(N, [&](long i) { row.check(points.at(i), std::floor(x.at(i) * 256) + 1, 0); });
}

WORKLOAD(cliff_cumsum_transposed) {
  const auto x = uniform(M, M);
  check_matrix(row, timed(row, 8.0 * N, [&] { return dc::cumsum(dc::transpose(x), 1); }),
               [&](long i, long j) { return sum_of(x(dc::range(0, j + 1), i)); });
}

WORKLOAD(cliff_channels_first) {
  constexpr dc::index side = 224, images = N / (side * side * 3);
  const auto pixels = random_bytes(images, side, side, 3);
  const auto planes = timed(row, 5.0 * pixels.size(), [&] {
    return dc::eval(dc::cast<float>(dc::permute(pixels, 0, 3, 1, 2)) / 255);
  });
  row::sample(images, [&](long n) {
    const long i = n % side, j = side - 1 - i, c = n % 3;
    row.check(planes.at(n, c, i, j), pixels.at(n, i, j, c) / 255.0);
  });
}

WORKLOAD(cliff_gather_rows) {
  constexpr dc::index width = 128, rows = N / width;
  const auto x = uniform(rows, width);
  const dc::array indices = generator().integers<int>(0, rows, {rows});
  check_matrix(row, timed(row, 8.0 * N, [&] { return dc::eval(dc::gather(x, indices)); }),
               [&](long i, long j) { return x.at(indices.at(i), j); });
}

WORKLOAD(transfer_to_gpu) {
  const auto x = uniform(transferred_floats);
  const auto on_host = x.to(dc::cpu);
  row.check(dc::count(timed(row, 0, [&] { return on_host.to(dc::gpu()); }) != x), 0, 0);
  time_pinned(row, x, cudaMemcpyHostToDevice);
}

WORKLOAD(transfer_to_host) {
  const auto x = uniform(transferred_floats);
  const auto on_host = timed(row, 0, [&] { return x.to(dc::cpu); });
  row::sample(x.size(), [&](long i) { row.check(on_host.at(i), x.at(i), 0); });
  time_pinned(row, x, cudaMemcpyDeviceToHost);
}
