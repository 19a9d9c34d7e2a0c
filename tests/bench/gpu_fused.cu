// Whole functions under dc::fuse, beside the same functions called plainly.
#include "common.hpp"

using namespace bench;

namespace {

template <int Axis>
constexpr auto softmax = [](auto x) {
  const auto powers = exp(x - dc::maximum(x, dc::dims(Axis)));
  return powers / dc::sum(powers, dc::dims(Axis));
};

constexpr auto layer_norm = [](auto x, auto gain, auto bias) {
  const auto centred = x - dc::mean(x, dc::dims(1));
  return centred / sqrt(dc::mean(centred * centred, dc::dims(1)) + 1e-5) * dc::row(gain) +
         dc::row(bias);
};

constexpr auto summary = [](auto x) {
  return std::tuple(dc::minimum(x), dc::maximum(x), dc::mean(x), dc::var(x));
};

template <int Axis>
void time_softmax(row& into, dc::index rows, dc::index columns) {
  const auto x = uniform(rows, columns);
  const auto shares = timed(into, 8.0 * x.size(), [&] { return dc::fuse(softmax<Axis>)(x); });
  into.time("without fuse", [&] { dc::eval(softmax<Axis>(x)); });
  row::sample(x.size(), [&](long k) {
    const long i = k / columns, j = k % columns;
    double total = 0;
    for (const float each : (Axis == 1 ? x(i, dc::all) : x(dc::all, j)).to_vector())
      total += std::exp(each);
    into.check(shares.at(i, j) * total, std::exp(x.at(i, j)));
  });
}

}  // namespace

WORKLOAD(softmax_10) { time_softmax<1>(row, N / 10, 10); }
WORKLOAD(softmax_128) { time_softmax<1>(row, N / 128, 128); }
WORKLOAD(softmax_1001) { time_softmax<1>(row, N / 1001, 1001); }
WORKLOAD(softmax_4096) { time_softmax<1>(row, N / 4096, 4096); }
WORKLOAD(softmax_50257) { time_softmax<1>(row, 5341, 50257); }
WORKLOAD(softmax_columns) { time_softmax<0>(row, 256, N / 256); }

WORKLOAD(layer_norm) {
  const auto x = uniform(N / 4096, 4096);
  const auto gain = uniform(4096), bias = uniform(4096);
  const auto normalised = timed(row, 8.0 * N, [&] { return dc::fuse(layer_norm)(x, gain, bias); });
  row.time("without fuse", [&] { dc::eval(layer_norm(x, gain, bias)); });
  check_matrix(row, normalised, [&](long i, long j) {
    const auto line = x(i, dc::all).to_vector();
    const double mean = std::accumulate(line.begin(), line.end(), 0.0) / 4096;
    return (line[j] - mean) / std::sqrt(variance_of(x(i, dc::all)) * 4095 / 4096 + 1e-5) *
               gain.at(j) +
           bias.at(j);
  });
}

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
