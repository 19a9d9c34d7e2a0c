// Sorts, selections, searches and scatters.
#include <cub/device/device_radix_sort.cuh>

#include "gpu_plain.hpp"
#include "order_workloads.hpp"

using namespace bench;

namespace {

constexpr auto squared_distance = [](auto a, auto b) { return dot(a - b, a - b); };

std::vector<float> descending(std::vector<float> values) {
  std::sort(values.rbegin(), values.rend());
  return values;
}

}  // namespace

WORKLOAD(sort) {
  const auto x = uniform(N / 4), out = uniform(N / 4);
  time_sort(row, x);
  const float* const from = x.data();
  float* const to = out.data();
  const auto count = static_cast<int>(x.size());
  std::size_t bytes = 0;
  check(cub::DeviceRadixSort::SortKeys(nullptr, bytes, from, to, count));
  const auto room = dc::empty<std::uint8_t>({bytes});
  void* const scratch = room.data();
  time_peer(row, "CUB", out,
            [&] { check(cub::DeviceRadixSort::SortKeys(scratch, bytes, from, to, count)); });
  row.check(out.at(count - 1), dc::maximum(x), 0);
}

WORKLOAD(argsort_rows) {
  const auto x = uniform(N / 4096, 1024);
  const auto order = timed(row, 12.0 * x.size(), [&] { return dc::argsort(x, 1); });
  row::sample(x.shape()[0], [&](long i) {
    row.check(x.at(i, order.at(i, 1023 - 300)), descending(x(i, dc::all).to_vector())[300], 0);
  });
}

WORKLOAD(top_50) {
  const auto x = uniform(5341, 50257);
  const auto top = timed(row, 4.0 * x.size(), [&] { return dc::top_k(x, 50, 1); });
  row::sample(x.shape()[0], [&](long i) {
    row.check(top.values.at(i, 49), descending(x(i, dc::all).to_vector())[49], 0);
    row.check(top.values.at(i, 7), x.at(i, top.indices.at(i, 7)), 0);
  });
}

WORKLOAD(median) { time_median(row, uniform(N)); }
WORKLOAD(median_equal) { time_median(row, dc::fill(0.5F, {N})); }
WORKLOAD(median_in_order) { time_median(row, dc::linspace(0.F, 1.F, N)); }

WORKLOAD(median_rows) {
  const auto x = uniform(N / 4096, 1024);
  const auto medians = timed(row, 4.0 * x.size(), [&] { return dc::median(x, dc::drop(1)); });
  row::sample(x.shape()[0],
              [&](long i) { row.check(medians.at(i), median_of(x(i, dc::all).to_vector()), 0); });
}

WORKLOAD(neighbours) {
  const auto x = dc::as_vectors<3>(uniform(10'000, 3)), y = dc::as_vectors<3>(uniform(100'000, 3));
  const auto pairs = dc::broadcast(squared_distance, x, dc::row(y));
  const auto nearest = timed(row, 0, [&] { return dc::top_k(pairs, 10, 1, dc::ascending); });
  const auto others = y.to_vector();
  row::sample(x.size(), [&](long i) {
    const auto point = x.at(i);
    std::vector<float> squares;
    for (const auto& other : others) squares.push_back(squared_distance(point, other));
    std::nth_element(squares.begin(), squares.begin() + 9, squares.end());
    row.check(nearest.values.at(i, 9) / squares[9], 1);
  });
}

WORKLOAD(interpolate) {
  const auto x = uniform(N / 4), knots = dc::sort(uniform(1000)), values = uniform(1000);
  const auto found =
      timed(row, 8.0 * x.size(), [&] { return dc::eval(dc::interp(x, knots, values)); });
  const std::vector<float> k = knots.to_vector(), v = values.to_vector();
  row::sample(x.size(), [&](long i) {
    const double at = std::clamp(x.at(i), k.front(), k.back());
    const auto next = std::upper_bound(k.begin(), k.end() - 1, at) - k.begin();
    const double share = (at - k[next - 1]) / (k[next] - k[next - 1]);
    row.check(found.at(i), v[next - 1] + share * (v[next] - v[next - 1]));
  });
}

WORKLOAD(scatter_add) {
  constexpr int count = 1 << 20;
  const auto x = uniform(N / 4);
  const dc::array labels = generator().integers<int>(0, count, {N / 4});
  const auto sums = timed(row, 8.0 * x.size(), [&] {
    const dc::array totals = dc::zeros<float>({count});
    dc::scatter_add(totals, labels, x);
    return totals;
  });
  std::vector<double> expected(count);
  const std::vector<float> amounts = x.to_vector();
  const std::vector<int> places = labels.to_vector();
  for (std::size_t i = 0; i < places.size(); ++i) expected[places[i]] += amounts[i];
  row::sample(count, [&](long i) { row.check(sums.at(i), expected[i]); });
}
