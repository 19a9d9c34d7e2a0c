// Scans, histograms and sum_by.
#include <algorithm>

#include "common.hpp"
#include "gpu_cub.hpp"

using namespace bench;

namespace {

constexpr dc::index long_rows = 4096;

void cumsum(row& into, dc::index rows, dc::index columns, int axis) {
  const auto x = uniform(rows, columns);
  const auto sums = timed(into, 8.0 * x.size(), [&] { return dc::cumsum(x, axis); });
  const dc::index i = rows - 1 - rows / 8, j = columns - 1 - columns / 8;
  const double expected = sum_of(axis == 0 ? x(dc::range(0, i + 1), j) : x(i, dc::range(0, j + 1)));
  into.check(sums.at(i, j), expected);
  if (axis == 0) return;
  time_peer(into, "CUB", sums, cub_row_scans(x.data(), sums.data(), rows, columns));
  into.check(sums.at(i, j), expected, 1e-3);  // CUB carries its totals in float.
}

/// CUB counts a whole array, with edges that round in its own way.
void histogram_by_cub(row& into, const dc::array<float, 2>& x, int bins) {
  const auto counts = dc::empty<int>({bins});
  time_peer(into, x.shape()[0] == 1 ? "CUB" : "CUB, as one row", counts,
            cub_histogram(x.data(), counts.data(), x.size(), bins));
  const auto expected = std::ranges::count_if(x.to_vector(), [=](float v) {
    return static_cast<int>(v * static_cast<float>(bins)) == bins / 2;
  });
  into.check(counts.at(bins / 2), static_cast<double>(expected), 0);
}

void histogram(row& into, const dc::array<float, 2>& x, int bins) {
  const auto counted = timed(into, 4.0 * x.size() + 8.0 * x.shape()[0] * (bins + 3),
                             [&] { return dc::histogram(x, dc::bins(bins, 0, 1), dc::dims(1)); });
  const dc::index last = x.shape()[0] - 1, bin = bins / 2;
  const float low = counted.edges.at(bin), high = counted.edges.at(bin + 1);
  const auto expected = std::ranges::count_if(x(last, dc::all).to_vector(),
                                              [=](float v) { return v >= low && v < high; });
  into.check(static_cast<double>(counted.counts.at(last, bin)), static_cast<double>(expected), 0);
  if (x.shape()[0] == 1 || x.shape()[0] == long_rows) histogram_by_cub(into, x, bins);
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

WORKLOAD(cumsum_flat) { cumsum(row, 1, N, 1); }
WORKLOAD(cumsum_columns) { cumsum(row, 512, N / 512, 0); }
WORKLOAD(cumsum_columns_odd) { cumsum(row, odd_rows, odd_columns, 0); }
WORKLOAD(cumsum_columns_tall) { cumsum(row, 90'000'000, 3, 0); }
WORKLOAD(cumsum_columns_wide) { cumsum(row, 3, 90'000'000, 0); }
WORKLOAD(cumsum_columns_20) { cumsum(row, N / 20, 20, 0); }
WORKLOAD(cumsum_columns_65) { cumsum(row, N / 65, 65, 0); }
WORKLOAD(cumsum_columns_500) { cumsum(row, N / 500, 500, 0); }
WORKLOAD(cumsum_columns_100) { cumsum(row, N / 100, 100, 0); }
WORKLOAD(cumsum_columns_2001) { cumsum(row, N / 2001, 2001, 0); }
WORKLOAD(cumsum_rows_wide) { cumsum(row, 3, 90'000'000, 1); }
WORKLOAD(cumsum_rows_tall) { cumsum(row, 90'000'000, 3, 1); }
WORKLOAD(cumsum_rows_odd) { cumsum(row, odd_rows, odd_columns, 1); }
WORKLOAD(cumsum_rows_short) { cumsum(row, N / 16, 16, 1); }

WORKLOAD(histogram_long_10) { histogram(row, uniform(long_rows, N / long_rows), 10); }
WORKLOAD(histogram_long_256) { histogram(row, uniform(long_rows, N / long_rows), 256); }
WORKLOAD(histogram_long_one_bin) { histogram(row, constant(long_rows, N / long_rows), 10); }
WORKLOAD(histogram_odd) { histogram(row, uniform(odd_rows, odd_columns), 10); }
WORKLOAD(histogram_wide) { histogram(row, uniform(3, 90'000'000), 10); }
WORKLOAD(histogram_tall) { histogram(row, uniform(90'000'000, 3), 10); }
WORKLOAD(histogram_short_10) { histogram(row, uniform(N / 64, 64), 10); }
WORKLOAD(histogram_flat_10) { histogram(row, uniform(1, N), 10); }
WORKLOAD(histogram_flat_256) { histogram(row, uniform(1, N), 256); }
WORKLOAD(histogram_16384) { histogram(row, uniform(1, N), 16'384); }
WORKLOAD(histogram_65536) { histogram(row, uniform(1, N), 65'536); }
WORKLOAD(histogram_million) { histogram(row, uniform(1, N), 1'000'000); }
WORKLOAD(histogram_million_one_bin) { histogram(row, constant(1, N), 1'000'000); }

WORKLOAD(sum_by) { sum_by(row, uniform(N / 16)); }
WORKLOAD(sum_by_one_label) { sum_by(row, constant(1, N / 16)(0, dc::all)); }
