// Whole functions under dc::fuse, beside the same functions called plainly.
#include "fused_workloads.hpp"

using namespace bench;

namespace {

constexpr auto summary = [](auto x) {
  return std::tuple(dc::minimum(x), dc::maximum(x), dc::mean(x), dc::var(x));
};

constexpr auto margins = [](auto x) {
  const auto powers = exp(x);
  return std::tuple(dc::sum(powers, dc::drop(1)), dc::sum(powers, dc::drop(0)));
};

constexpr auto nearest = [](auto points, auto centres) {
  return dc::argmin(distances(points, centres), dc::drop(1));
};

void time_nearest(row& into, dc::index point_count, dc::index centre_count, dc::index coordinates) {
  const auto points = uniform(point_count, coordinates);
  const auto centres = uniform(centre_count, coordinates);
  const auto found = timed(into, 0, [&] { return dc::fuse(nearest)(points, centres); });
  into.time("without fuse", [&] { nearest(points, centres); });
  const std::vector<float> theirs = centres.to_vector();
  row::sample(point_count, [&](long i) {
    const std::vector<double> squares = distances_from(points, i, theirs);
    into.check(squares.at(found.at(i)), std::ranges::min(squares));
  });
}

void time_layer_norm(row& into, dc::index length) {
  const auto x = uniform(N / length, length);
  const auto gain = uniform(length), bias = uniform(length);
  const auto normalised = timed(into, 8.0 * N, [&] { return dc::fuse(layer_norm)(x, gain, bias); });
  into.time("without fuse", [&] { dc::eval(layer_norm(x, gain, bias)); });
  check_matrix(into, normalised, [&](long i, long j) {
    const auto line = x(i, dc::all).to_vector();
    const double mean = std::accumulate(line.begin(), line.end(), 0.0) / length;
    return (line[j] - mean) / std::sqrt(variance_of(x(i, dc::all)) * (length - 1) / length + 1e-5) *
               gain.at(j) +
           bias.at(j);
  });
}

}  // namespace

WORKLOAD(softmax_2) { time_softmax<1>(row, N / 2, 2); }
WORKLOAD(softmax_3) { time_softmax<1>(row, N / 3, 3); }
WORKLOAD(softmax_4) { time_softmax<1>(row, N / 4, 4); }
WORKLOAD(softmax_5) { time_softmax<1>(row, N / 5, 5); }
WORKLOAD(softmax_7) { time_softmax<1>(row, N / 7, 7); }
WORKLOAD(softmax_10) { time_softmax<1>(row, N / 10, 10); }
WORKLOAD(softmax_16) { time_softmax<1>(row, N / 16, 16); }
WORKLOAD(softmax_21) { time_softmax<1>(row, N / 21, 21); }
WORKLOAD(softmax_33) { time_softmax<1>(row, N / 33, 33); }
WORKLOAD(softmax_128) { time_softmax<1>(row, N / 128, 128); }
WORKLOAD(softmax_257) { time_softmax<1>(row, N / 257, 257); }
WORKLOAD(softmax_1001) { time_softmax<1>(row, N / 1001, 1001); }
WORKLOAD(softmax_4096) { time_softmax<1>(row, N / 4096, 4096); }
WORKLOAD(softmax_4097) { time_softmax<1>(row, N / 4097, 4097); }
WORKLOAD(softmax_16384) { time_softmax<1>(row, N / 16384, 16384); }
WORKLOAD(softmax_50257) { time_softmax<1>(row, N / 50257, 50257); }
WORKLOAD(softmax_65537) { time_softmax<1>(row, N / 65537, 65537); }
WORKLOAD(softmax_262145) { time_softmax<1>(row, N / 262145, 262145); }
WORKLOAD(softmax_million) { time_softmax<1>(row, 256, N / 256); }
WORKLOAD(softmax_columns) { time_softmax<0>(row, 256, N / 256); }
WORKLOAD(softmax_columns_500) { time_softmax<0>(row, 500, N / 500); }

WORKLOAD(layer_norm) { time_layer_norm(row, 1024); }
WORKLOAD(layer_norm_4096) { time_layer_norm(row, 4096); }

WORKLOAD(margins) {
  const auto x = uniform(M, M);
  const auto [rows, columns] = timed(row, 4.0 * N, [&] { return dc::fuse(margins)(x); });
  row.time("without fuse", [&] { margins(x); });
  row::sample(M, [&, rows = rows, columns = columns](long i) {
    row.check(rows.at(i), dc::sum(exp(x(i, dc::all))));
    row.check(columns.at(i), dc::sum(exp(x(dc::all, i))));
  });
}

WORKLOAD(nearest_fused) { time_nearest(row, 1 << 21, 64, 16); }
WORKLOAD(nearest_odd) { time_nearest(row, 1'500'007, 101, 13); }
WORKLOAD(nearest_deep) { time_nearest(row, 60'000, 100, 784); }
WORKLOAD(kernel_sum) { time_kernel_sum(row, dc::fast(dc::fuse(kernel_sum)), 100'000); }
WORKLOAD(kernel_sum_precise) { time_kernel_sum(row, dc::fuse(kernel_sum), 100'000); }

WORKLOAD(summary) {
  const auto x = uniform(N);
  const auto [low, high, mean, variance] =
      timed(row, 4.0 * N, [&] { return dc::fuse(summary)(x); });
  row.time("without fuse", [&] { summary(x); });
  row.check(low, 0);
  row.check(high, 1);
  row.check(mean, 0.5, 1e-4);
  row.check(variance, 1.0 / 12, 1e-4);
}
