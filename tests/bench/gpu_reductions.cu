// Reductions.
#include <algorithm>

#include "common.hpp"

using namespace bench;

namespace {

double sum_of_exp(const dc::array<float, 1>& line) {
  long double sum = 0;
  for (const float x : line.to_vector()) sum += std::exp(x);
  return static_cast<double>(sum);
}

void sum_exp(row& into, dc::index rows, dc::index columns, int axis) {
  const auto x = uniform(rows, columns);
  const dc::index lines = axis == 0 ? columns : rows;
  const auto sums =
      timed(into, 4.0 * (x.size() + lines), [&] { return dc::sum(exp(x), dc::drop(axis)); });
  for (const dc::index k : {lines / 2, lines - 1})
    into.check(sums.at(k), sum_of_exp(axis == 0 ? x(dc::all, k) : x(k, dc::all)));
}

constexpr int coordinates = 16;

}  // namespace

DOTCAST_FN(nearest_centre, (dc::span<float> point, dc::span<float, 2> centres)) {
  float own[coordinates];
  for (int k = 0; k < coordinates; ++k) own[k] = point[k];
  float least = INFINITY;
  dc::index nearest = 0;
  for (dc::index c = 0; c < centres.size(); ++c) {
    const auto centre = centres(c, dc::range(0, coordinates));
    float distance = 0;
    for (int k = 0; k < coordinates; ++k) distance += abs2(own[k] - centre[k]);
    nearest = distance < least ? c : nearest;
    least = fmin(least, distance);
  }
  return nearest;
}

WORKLOAD(mean_logloss, 740) {
  const auto t = uniform(N), w = uniform(N);
  const auto mean =
      timed(row, 8.0 * N, [&] { return dc::mean(dc::broadcast(logloss, t, w), dc::on_device); });
  long double sum = 0;
  for (const float loss : dc::broadcast(logloss, t, w).to_vector()) sum += loss;
  row.check(mean.at(), static_cast<double>(sum / N), 2e-7);
}

WORKLOAD(brownian_mean, 800) {
  const auto product = [](auto x, auto z) { return x * correlated(x, z); };
  const auto products =
      dc::broadcast(product, generator().normal<float>({N}), generator().normal<float>({N}));
  row.check(timed(row, 0, [&] { return dc::mean(products, dc::on_device); }).at(), -0.45, 4e-4);
}

WORKLOAD(sum_exp_rows, 355) { sum_exp(row, M, M, 1); }
WORKLOAD(sum_exp_rows_odd, 0) { sum_exp(row, odd_rows, odd_columns, 1); }
WORKLOAD(sum_exp_rows_wide, 0) { sum_exp(row, 3, 90'000'000, 1); }
WORKLOAD(sum_exp_rows_tall, 0) { sum_exp(row, 90'000'000, 3, 1); }
WORKLOAD(sum_exp_columns, 365) { sum_exp(row, M, M, 0); }
WORKLOAD(sum_exp_columns_odd, 0) { sum_exp(row, odd_rows, odd_columns, 0); }
WORKLOAD(sum_exp_columns_wide, 0) { sum_exp(row, 3, 90'000'000, 0); }
WORKLOAD(sum_exp_columns_tall, 0) { sum_exp(row, 90'000'000, 3, 0); }
WORKLOAD(sum_exp_short_rows, 385) { sum_exp(row, N / 16, 16, 1); }

WORKLOAD(sum_exp_middle_axis, 0) {
  const auto x = uniform(511, 1025, 513);
  const auto sums = timed(row, 4.0 * x.size(), [&] { return dc::sum(exp(x), dc::drop(1)); });
  row.check(sums.at(510, 77), sum_of_exp(x(510, dc::all, 77)));
}

WORKLOAD(sum_exp_permuted_5, 0) {
  const auto x = dc::permute(uniform(45, 51, 47, 49, 53), 2, 4, 0, 3, 1);
  const auto sums = timed(row, 4.0 * x.size(), [&] { return dc::sum(exp(x), dc::drop(0, 3)); });
  row.check(sums.at(52, 7, 50),
            sum_of_exp(dc::reshape(dc::copy(x(dc::all, 52, 7, dc::all, 50)), {47 * 49})));
}

WORKLOAD(var_rows, 0) {
  const auto x = uniform(M, M);
  row.check(timed(row, 4.0 * N, [&] { return dc::var(x, dc::drop(1)); }).at(M - 1), 1.0 / 12, 4e-3);
}

WORKLOAD(softmax, 1100) {
  const auto x = uniform(N / 4096, 4096);
  check_matrix(
      row, timed(row, 12.0 * N, [&] { return dc::eval(exp(x - dc::logsumexp(x, dc::dims(1)))); }),
      [&](long i, long j) { return std::exp(x.at(i, j)) / sum_of_exp(x(i, dc::all)); });
}

WORKLOAD(nearest, 1000) {
  const auto points = uniform(1 << 21, coordinates), centres = uniform(64, coordinates);
  const auto nearest = timed(row, 0, [&] {
    return dc::eval(dc::broadcast(nearest_centre, dc::eachrow(points), dc::ref(centres)));
  });
  const auto distances = [&] {
    return dc::sum(
        abs2(points(dc::all, dc::newaxis, dc::all) - centres(dc::newaxis, dc::all, dc::all)),
        dc::drop(2));
  };
  row.time("by reductions", [&] { dc::argmin(distances(), dc::drop(1)); });
  const auto table = distances();
  row::sample(points.shape()[0], [&](long i) {
    const std::vector<float> own = table(i, dc::all).to_vector();
    row.check(own[static_cast<std::size_t>(nearest.at(i))], *std::ranges::min_element(own));
  });
}
