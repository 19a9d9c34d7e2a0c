// Data and functions that several workloads use.
#pragma once

#include <cmath>
#include <dotcast/dotcast.hpp>
#include <numeric>

#include "harness.hpp"

namespace dc = dotcast;

namespace bench {

inline constexpr dc::index N = dc::index{1} << 28;
inline constexpr dc::index M = 16384;
/// A shape of about N elements with nothing round about it.
inline constexpr dc::index odd_rows = 10'007, odd_columns = 26'821;
/// Small enough for the cache, so that a gather's time is its own code's.
inline constexpr int gather_table_size = 4096;

inline constexpr auto logloss = [](auto t, auto w) {
  return -(t * log(1 / (1 + exp(-w))) + (1 - t) * log(1 - 1 / (1 + exp(-w))));
};

inline constexpr auto correlated = [](auto x, auto z) {
  return -0.45 * x + 0.8930285549745876 * z;
};

inline dc::rng& generator() {
  static dc::rng rng(1);
  return rng;
}

template <class T = float, class... Lengths>
dc::array<T, sizeof...(Lengths)> uniform(Lengths... lengths) {
  return dc::reshape(dc::eval(generator().uniform<T>({(dc::index{1} * ... * lengths)})),
                     {lengths...});
}

inline double sum_of(const dc::array<float, 1>& line) {
  const std::vector<float> values = line.to_vector();
  return std::accumulate(values.begin(), values.end(), 0.0);
}

inline double variance_of(const dc::array<float, 1>& line) {
  const std::vector<float> values = line.to_vector();
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  return squares / (count - 1);
}

/// Times `compute` as dotcast's entry, and gives its result.
template <class Compute>
auto timed(row& into, double bytes, const Compute& compute) {
  into.bytes = bytes;
  into.time("dotcast", [&] { compute(); });
  return compute();
}

/// Times a peer that writes to `out`, which is cleared first so that no earlier result can pass.
template <class T, int Rank>
void time_peer(row& into, const char* who, const dc::array<T, Rank>& out,
               const std::function<void()>& call) {
  dc::assign(out, 0);
  into.time(who, call);
}

/// Checks elements of a matrix against `expected(i, j)`.
template <class Expected>
void check_matrix(row& into, const dc::array<float, 2>& result, const Expected& expected) {
  const dc::index columns = result.shape()[1];
  row::sample(result.size(), [&](long k) {
    into.check(result.at(k / columns, k % columns), expected(k / columns, k % columns));
  });
}

}  // namespace bench
