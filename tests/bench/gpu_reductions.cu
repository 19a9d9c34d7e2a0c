// Reductions.
#include <algorithm>

#include "common.hpp"
#include "gpu_by_hand.hpp"
#include "gpu_cub.hpp"

using namespace bench;

namespace {

constexpr int point_count = 1 << 21, centre_count = 64;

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
  const auto line = [&](dc::index k) { return axis == 0 ? x(dc::all, k) : x(k, dc::all); };
  const double middle = sum_of_exp(line(lines / 2)), last = sum_of_exp(line(lines - 1));
  into.check(sums.at(lines / 2), middle);
  into.check(sums.at(lines - 1), last);
  if (axis == 0) return;
  time_peer(into, "CUB", sums, cub_row_sums_of_exp(x.data(), sums.data(), rows, columns));
  into.check(sums.at(lines / 2), middle, 1e-3);  // CUB adds in float.
  into.check(sums.at(lines - 1), last, 1e-3);
}

/// Ties may go either way, so the chosen centre's distance is what is checked.
void check_nearest(row& into, const dc::array<dc::index, 1>& nearest,
                   const dc::array<float, 2>& points, const dc::array<float, 2>& centres) {
  const std::vector<float> theirs = centres.to_vector();
  row::sample(nearest.size(), [&](long i) {
    const std::vector<float> own = points(i, dc::all).to_vector();
    std::vector<double> distances(centre_count);
    for (std::size_t k = 0; k < theirs.size(); ++k)
      distances[k / coordinates] += std::pow(own[k % coordinates] - theirs[k], 2);
    into.check(distances.at(nearest.at(i)), *std::ranges::min_element(distances));
  });
}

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

WORKLOAD(mean_logloss) {
  const auto t = uniform(N), w = uniform(N);
  const auto mean =
      timed(row, 8.0 * N, [&] { return dc::mean(dc::broadcast(logloss, t, w), dc::on_device); });
  long double sum = 0;
  for (const float loss : dc::broadcast(logloss, t, w).to_vector()) sum += loss;
  row.check(mean.at(), static_cast<double>(sum / N), 2e-7);
  const auto total = dc::empty<float>({1});
  time_peer(row, "CUB", total, cub_total_logloss(t.data(), w.data(), total.data(), N));
  row.check(total.at(0) / N, static_cast<double>(sum / N));
}

WORKLOAD(brownian_mean) {
  const auto product = [](auto x, auto z) { return x * correlated(x, z); };
  const auto products =
      dc::broadcast(product, generator().normal<float>({N}), generator().normal<float>({N}));
  row.check(timed(row, 0, [&] { return dc::mean(products, dc::on_device); }).at(), -0.45, 4e-4);
}

WORKLOAD(sum_exp_rows) { sum_exp(row, M, M, 1); }
WORKLOAD(sum_exp_rows_odd) { sum_exp(row, odd_rows, odd_columns, 1); }
WORKLOAD(sum_exp_rows_wide) { sum_exp(row, 3, 90'000'000, 1); }
WORKLOAD(sum_exp_rows_tall) { sum_exp(row, 90'000'000, 3, 1); }
WORKLOAD(sum_exp_columns) { sum_exp(row, M, M, 0); }
WORKLOAD(sum_exp_columns_odd) { sum_exp(row, odd_rows, odd_columns, 0); }
WORKLOAD(sum_exp_columns_wide) { sum_exp(row, 3, 90'000'000, 0); }
WORKLOAD(sum_exp_columns_tall) { sum_exp(row, 90'000'000, 3, 0); }
WORKLOAD(sum_exp_short_rows) { sum_exp(row, N / 16, 16, 1); }

WORKLOAD(sum_exp_middle_axis) {
  const auto x = uniform(511, 1025, 513);
  const auto sums = timed(row, 4.0 * x.size(), [&] { return dc::sum(exp(x), dc::drop(1)); });
  row.check(sums.at(510, 77), sum_of_exp(x(510, dc::all, 77)));
}

WORKLOAD(sum_exp_permuted_5) {
  const auto x = dc::permute(uniform(45, 51, 47, 49, 53), 2, 4, 0, 3, 1);
  const auto sums = timed(row, 4.0 * x.size(), [&] { return dc::sum(exp(x), dc::drop(0, 3)); });
  row.check(sums.at(52, 7, 50),
            sum_of_exp(dc::reshape(dc::copy(x(dc::all, 52, 7, dc::all, 50)), {47 * 49})));
}

WORKLOAD(var_flat) {
  const auto x = uniform(N);
  row.check(timed(row, 4.0 * N, [&] { return dc::var(x, dc::on_device); }).at(), variance_of(x),
            1e-6);
}

WORKLOAD(var_rows) {
  const auto x = uniform(M, M);
  const auto variances = timed(row, 4.0 * N, [&] { return dc::var(x, dc::drop(1)); });
  row.check(variances.at(M - 1), variance_of(x(M - 1, dc::all)), 1e-6);
}

WORKLOAD(softmax) {
  const auto x = uniform(N / 4096, 4096);
  const auto shares =
      timed(row, 12.0 * N, [&] { return dc::eval(exp(x - dc::logsumexp(x, dc::dims(1)))); });
  row::sample(N, [&](long k) {
    const long i = k / 4096, j = k % 4096;
    row.check(shares.at(i, j) * sum_of_exp(x(i, dc::all)), std::exp(x.at(i, j)));
  });
}

// A loop, against the same loop as a CUDA kernel.
WORKLOAD(nearest) {
  const auto points = uniform(point_count, coordinates),
             centres = uniform(centre_count, coordinates);
  const auto nearest = timed(row, 0, [&] {
    return dc::eval(dc::broadcast(nearest_centre, dc::eachrow(points), dc::ref(centres)));
  });
  check_nearest(row, nearest, points, centres);
  time_peer(row, "by hand", nearest, [&] {
    nearest_by_hand(points.data(), centres.data(), nearest.data(), point_count, centre_count);
  });
  check_nearest(row, nearest, points, centres);
}

// The same search as an expression.
WORKLOAD(nearest_expression) {
  const auto points = uniform(point_count, coordinates),
             centres = uniform(centre_count, coordinates);
  const auto nearest = timed(row, 0, [&] {
    const auto offsets =
        points(dc::all, dc::newaxis, dc::all) - centres(dc::newaxis, dc::all, dc::all);
    return dc::argmin(dc::sum(abs2(offsets), dc::drop(2)), dc::drop(1));
  });
  check_nearest(row, nearest, points, centres);
}
