// Scans, histograms and sum_by.
#include <algorithm>
#include <numeric>

#include "common.hpp"

using namespace bench;

namespace {

double sum_of(const dc::array<float, 1>& line) {
  const std::vector<float> values = line.to_vector();
  return std::accumulate(values.begin(), values.end(), 0.0);
}

void cumsum(row& into, dc::index rows, dc::index columns, int axis) {
  const auto x = uniform(rows, columns);
  const auto sums = timed(into, 8.0 * x.size(), [&] { return dc::cumsum(x, axis); });
  const dc::index i = rows - 1 - rows / 8, j = columns - 1 - columns / 8;
  into.check(sums.at(i, j),
             sum_of(axis == 0 ? x(dc::range(0, i + 1), j) : x(i, dc::range(0, j + 1))));
}

void histogram(row& into, const dc::array<float, 2>& x, dc::index bins) {
  const auto counted = timed(into, 4.0 * x.size() + 8.0 * x.shape()[0] * (bins + 3),
                             [&] { return dc::histogram(x, dc::bins(bins, 0, 1), dc::dims(1)); });
  const dc::index last = x.shape()[0] - 1, bin = bins / 2;
  const float low = counted.edges.at(bin), high = counted.edges.at(bin + 1);
  const auto expected = std::ranges::count_if(x(last, dc::all).to_vector(),
                                              [=](float v) { return v >= low && v < high; });
  into.check(static_cast<double>(counted.counts.at(last, bin)), static_cast<double>(expected), 0);
}

dc::array<float, 2> constant(dc::index rows, dc::index columns) {
  return dc::fill(0.5F, {rows, columns});
}

void sum_by(row& into, const dc::array<float, 1>& choice) {
  const auto x = uniform(N / 16, 16);
  const auto sums =
      timed(into, 4.25 * N, [&] { return dc::sum_by(dc::cast<int>(choice * 64), x, 64); });
  const std::vector<float> choices = choice.to_vector(), column = x(dc::all, 5).to_vector();
  double expected = 0;
  for (std::size_t i = 0; i < column.size(); ++i)
    expected += static_cast<int>(choices[i] * 64) == 32 ? column[i] : 0;
  into.check(sums.at(32, 5), expected);
}

}  // namespace

WORKLOAD(cumsum_flat, 850) { cumsum(row, 1, N, 1); }
WORKLOAD(cumsum_columns, 780) { cumsum(row, 512, N / 512, 0); }
WORKLOAD(cumsum_columns_odd, 0) { cumsum(row, odd_rows, odd_columns, 0); }
WORKLOAD(cumsum_columns_tall, 0) { cumsum(row, 90'000'000, 3, 0); }
WORKLOAD(cumsum_columns_wide, 0) { cumsum(row, 3, 90'000'000, 0); }
WORKLOAD(cumsum_columns_20, 0) { cumsum(row, N / 20, 20, 0); }
WORKLOAD(cumsum_columns_65, 0) { cumsum(row, N / 65, 65, 0); }
WORKLOAD(cumsum_columns_500, 0) { cumsum(row, N / 500, 500, 0); }
WORKLOAD(cumsum_columns_100, 0) { cumsum(row, N / 100, 100, 0); }
WORKLOAD(cumsum_columns_2001, 0) { cumsum(row, N / 2001, 2001, 0); }
WORKLOAD(cumsum_rows_wide, 0) { cumsum(row, 3, 90'000'000, 1); }
WORKLOAD(cumsum_rows_tall, 0) { cumsum(row, 90'000'000, 3, 1); }
WORKLOAD(cumsum_rows_odd, 0) { cumsum(row, odd_rows, odd_columns, 1); }
WORKLOAD(cumsum_rows_short, 0) { cumsum(row, N / 16, 16, 1); }

WORKLOAD(histogram_long_10, 400) { histogram(row, uniform(4096, 65536), 10); }
WORKLOAD(histogram_long_256, 420) { histogram(row, uniform(4096, 65536), 256); }
WORKLOAD(histogram_long_one_bin, 0) { histogram(row, constant(4096, 65536), 10); }
WORKLOAD(histogram_odd, 0) { histogram(row, uniform(odd_rows, odd_columns), 10); }
WORKLOAD(histogram_wide, 0) { histogram(row, uniform(3, 90'000'000), 10); }
WORKLOAD(histogram_tall, 0) { histogram(row, uniform(90'000'000, 3), 10); }
WORKLOAD(histogram_short_10, 700) { histogram(row, uniform(N / 64, 64), 10); }
WORKLOAD(histogram_16384, 0) { histogram(row, uniform(1, N), 16'384); }
WORKLOAD(histogram_65536, 0) { histogram(row, uniform(1, N), 65'536); }
WORKLOAD(histogram_million, 0) { histogram(row, uniform(1, N), 1'000'000); }
WORKLOAD(histogram_million_one_bin, 0) { histogram(row, constant(1, N), 1'000'000); }

WORKLOAD(sum_by, 800) { sum_by(row, uniform(N / 16)); }
WORKLOAD(sum_by_one_label, 0) { sum_by(row, constant(1, N / 16)(0, dc::all)); }
