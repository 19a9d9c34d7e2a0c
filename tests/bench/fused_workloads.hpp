// The fused functions that are timed on both devices.
#pragma once

#include "common.hpp"

namespace bench {

template <int Axis>
inline constexpr auto softmax = [](auto x) {
  const auto powers = exp(x - dc::maximum(x, dc::dims(Axis)));
  return powers / dc::sum(powers, dc::dims(Axis));
};

inline constexpr auto layer_norm = [](auto x, auto gain, auto bias) {
  const auto centred = x - dc::mean(x, dc::dims(1));
  return centred / sqrt(dc::mean(centred * centred, dc::dims(1)) + 1e-5) * dc::row(gain) +
         dc::row(bias);
};

inline constexpr auto distances = [](auto x, auto y) {
  return dc::sum(abs2(x(dc::all, dc::newaxis, dc::all) - y(dc::newaxis, dc::all, dc::all)),
                 dc::drop(2));
};

inline constexpr auto kernel_sum = [](auto x, auto y, auto weights) {
  return dc::sum(exp(-50 * distances(x, y)) * dc::row(weights), dc::drop(1));
};

/// The squared distances from point `i` of `x` to all `others`.
inline std::vector<double> distances_from(const dc::array<float, 2>& x, long i,
                                          const std::vector<float>& others) {
  const std::vector<float> own = x(i, dc::all).to_vector();
  std::vector<double> squares(others.size() / own.size());
  for (std::size_t k = 0; k < others.size(); ++k)
    squares[k / own.size()] += std::pow(own[k % own.size()] - others[k], 2);
  return squares;
}

template <class Fused>
void time_kernel_sum(row& into, const Fused& fused, dc::index count) {
  const auto x = uniform(count, 3), y = uniform(count, 3);
  const auto weights = uniform(count);
  const auto sums = timed(into, 0, [&] { return fused(x, y, weights); });
  const std::vector<float> theirs = y.to_vector(), their_weights = weights.to_vector();
  row::sample(count, [&](long i) {
    const std::vector<double> squares = distances_from(x, i, theirs);
    double total = 0;
    for (long j = 0; j < count; ++j) total += std::exp(-50 * squares[j]) * their_weights[j];
    into.check(sums.at(i), total);
  });
}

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

}  // namespace bench
