// A reduction is right at every length, however large or small its values are.
#include <numeric>

#include "support/ordering.hpp"
#include "support/test.hpp"

namespace range_tests {

/// Round a packet, a fragment, a block, a panel and a split.
constexpr int lengths_tried[] = {2, 4, 16, 18, 128, 130, 2050, 70'000};

/// `pattern`, repeated.
template <class T>
dc::array<T, 1> cycled(int length, std::type_identity_t<std::vector<T>> pattern) {
  std::vector<T> all(length);
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = pattern[i % pattern.size()];
  return dc::from(all);
}

template <class T>
long double plain_variance(const dc::array<T, 1>& x) {
  const auto all = x.to_vector();
  const long double mean = std::accumulate(all.begin(), all.end(), 0.0L) / x.size();
  long double squares = 0;
  for (const T each : all) squares += (each - mean) * (each - mean);
  return squares / (x.size() - 1);
}

}  // namespace range_tests

using namespace range_tests;

TEST_CASE_TEMPLATE("an extremum or a NaN is found in every place of a long run", T, float, double) {
  for (const dc::index n : {15, 16, 17, 100, 300}) {
    CAPTURE(n);
    const auto is_chosen = dc::iota<int>(n) == dc::row(dc::iota<int>(n));
    const auto with_one = [&](T x) { return dc::eval(dc::where(is_chosen, x, T{1})); };
    for (const T x : {T{2}, T{-2}, std::numeric_limits<T>::infinity()}) {
      CHECK(dc::all_of(dc::minimum(with_one(x), dc::drop(1)) == std::min(x, T{1})));
      CHECK(dc::all_of(dc::maximum(with_one(x), dc::drop(1)) == std::max(x, T{1})));
    }
    CHECK(dc::all_of(isnan(dc::minimum(with_one(nan_f), dc::drop(1)))));
    CHECK(dc::all_of(isnan(dc::maximum(with_one(nan_f), dc::drop(1)))));
  }
}

TEST_CASE("the spread of floats down columns is right at any scale, and beside a large mean") {
  using limits = std::numeric_limits<float>;
  const std::vector<std::vector<float>> patterns{{limits::max() / 2, -limits::max() / 2, 0, 0, 0},
                                                 {64 * limits::min(), 0, -limits::min()},
                                                 {1e7F, 1e7F + 1, 1e7F + 3},
                                                 {1e6F, 1, 2, 1, 3, 1, 1},
                                                 {0.1F},
                                                 {1, inf},
                                                 {nan_f, 1}};
  for (const int n : {2, 9, 130, 5000}) {
    for (const int width : {16, 21, 300}) {
      INFO(n, " by ", width);
      const auto column = [&](int j) { return cycled<float>(n, patterns[j % patterns.size()]); };
      const auto m = dc::empty<float>({n, width});
      for (int j = 0; j < width; ++j) dc::assign(m(dc::all, j), column(j));
      const list spreads = values(dc::stddev(m, dc::drop(0)));
      for (int j = 0; j < width; ++j) {
        const long double expected = std::sqrt(plain_variance(column(j)));
        REQUIRE((std::isnan(expected)
                     ? std::isnan(spreads[j])
                     : std::abs(spreads[j] - expected) <= 32 * limits::epsilon() * expected));
      }
    }
  }
}

TEST_CASE_TEMPLATE("mean, var and stddev neither overflow nor vanish", T, float, double) {
  using limits = std::numeric_limits<T>;
  const T huge = limits::max() * T{0.875};
  const T root = std::sqrt(limits::max()) / 2;
  const long double room = 8 * limits::epsilon();
  for (const int n : lengths_tried) {
    CAPTURE(n);
    CHECK(is_close(dc::mean(cycled<T>(n, {huge})), huge, room));
    CHECK(is_close(dc::mean(cycled<T>(n, {-huge, 1})), -huge / 2, room));
    CHECK(dc::mean(cycled<T>(n, {huge, -huge})) == 0);
    CHECK(dc::mean(cycled<T>(n, {limits::denorm_min()})) == limits::denorm_min());
    CHECK(dc::mean(cycled<T>(n, {huge, inf})) == inf);
    CHECK(is_close(dc::mean(dc::make_complex(cycled<T>(n, {1}), huge)).imag(), huge, room));
    CHECK(dc::var(cycled<T>(n, {huge})) == 0);
    CHECK(std::isnan(dc::var(cycled<T>(n, {1, inf}))));
    const auto wide = cycled<T>(n, {root, -root});
    CHECK(is_close(dc::var(wide), plain_variance(wide), room));
    for (const T size : {huge / 2, huge, root * 8, T{1}, 1 / root / 1024, limits::min() * 64}) {
      CAPTURE(size);
      const auto x = cycled<T>(n, {size, -size / 2, 0, size / 4, -size, 0, 0});
      if (n > 2) CHECK(is_close(dc::stddev(x), std::sqrt(plain_variance(x)), 4 * room));
    }
  }
  for (const int width : {2, 34}) {
    const dc::array columns = dc::reshape(cycled<T>(300 * width, {huge, 1}), {300, width});
    check_close(values(dc::mean(columns, dc::drop(0))), values(cycled<T>(width, {huge, 1})));
  }
}

TEST_CASE_TEMPLATE("the first extremum of each column is found among ties, limits and NaNs", T,
                   float, std::int8_t) {
  dice luck(5);
  for (const dc::index rows : {0, 1, 3, 9, 130}) {
    for (const dc::index width : {16, 37, 1030}) {
      const auto m = dc::from(awkward_values<T>(luck, rows * width), {rows, width});
      if (rows == 0) {
        CHECK_THROWS_AS(dc::argmax(m, dc::drop(0)), dc::domain_error);
        continue;
      }
      std::vector<dc::index> highest(width), lowest(width);
      const std::vector<T> all = m.to_vector();
      for (dc::index i = 0; i < m.size(); ++i) {
        const dc::index j = i % width;
        const T high = all[highest[j] * width + j], low = all[lowest[j] * width + j];
        if (!std::isnan(high) && !(all[i] <= high)) highest[j] = i / width;
        if (!std::isnan(low) && !(all[i] >= low)) lowest[j] = i / width;
      }
      REQUIRE(dc::argmax(m, dc::drop(0)).to_vector() == highest);
      REQUIRE(dc::argmin(dc::copy(dc::transpose(m)), dc::drop(1)).to_vector() == lowest);
      REQUIRE(dc::argmin(dc::reverse(dc::copy(dc::reverse(m, 0)), 0), dc::drop(0)).to_vector() ==
              lowest);
    }
  }
}

TEST_CASE_TEMPLATE("a product may leave the range and come back", T, float, double) {
  const T large = std::ldexp(T{1}, std::numeric_limits<T>::max_exponent - 2);
  for (const int n : lengths_tried) {
    CAPTURE(n);
    const dc::array there_and_back = dc::where(dc::iota(n) < n / 2, large, 1 / large);
    CHECK(dc::prod(there_and_back) == 1);
    CHECK(dc::prod(dc::reverse(there_and_back)) == 1);
    CHECK(dc::cumprod(there_and_back).at(n - 2) == large);
    CHECK(dc::prod(cycled<T>(n, {large, 1 / large})) == 1);
    CHECK(dc::abs(dc::prod(dc::make_complex(T{0}, there_and_back))) == 1);
    CHECK(dc::prod(cycled<T>(n, {large})) == inf);
    CHECK(dc::prod(cycled<T>(n, {1 / large})) == 0);
    CHECK(dc::prod(dc::eval(dc::iota<T>(n))) == 0);
    CHECK(dc::prod(dc::eval(dc::reverse(dc::iota<T>(n)))) == 0);
    CHECK(std::isnan(dc::prod(cycled<T>(n, {0, inf}))));
  }
}

TEST_CASE(
    "a float sum keeps the bound that the manual gives, and overflows only if its result does") {
  for (const int n : lengths_tried) {
    const dc::array x = exp(8 * dc::rng(n).normal<float>({n})) * (1 - 2 * (dc::iota<int>(n) % 2));
    const list all = values(x);
    const list sizes = values(abs(x));
    CHECK(std::fabs(dc::sum(x) - std::accumulate(all.begin(), all.end(), 0.0L)) <=
          8 * 0x1p-24 * std::accumulate(sizes.begin(), sizes.end(), 0.0));
    CHECK(dc::sum(dc::eval(dc::where(dc::iota(n) < n / 2, 0x1p127F, -0x1p127F))) == 0);
  }
}

TEST_CASE_TEMPLATE("logsumexp keeps terms that are small beside the largest", T, float, double) {
  for (const int n : lengths_tried) {
    for (const int largest : {0, n / 2, n - 1}) {
      const dc::array x = dc::where(dc::iota(n) == largest, T{0}, T{-45});
      CHECK(is_close(dc::logsumexp(x), (n - 1) * std::exp(-45.0L), 1e-6));
    }
    CHECK(is_close(dc::logsumexp(cycled<T>(n, {3, -inf})), 3 + std::log(n / 2), 1e-6));
  }
}

TEST_CASE_TEMPLATE("linspace is symmetric, meets 0 and its ends, and is accurate near 0", T, float,
                   double) {
  constexpr T most = std::numeric_limits<T>::max();
  CHECK(values(dc::linspace(-most, most, 2)) == list{-most, most});
  CHECK(values(dc::linspace(-most, most, 5)) == list{-most, -most / 2, 0, most / 2, most});
  CHECK(values(dc::linspace(T{2}, T{3}, 1)) == list{2});
  CHECK(dc::linspace(T{-1}, T{2}, 31).at(10) == 0);
  CHECK(dc::linspace(T{0}, T{1}, 11).at(3) == T(0.3L));
  for (const int n : {3, 7, 11, 100, 1001}) {
    for (const T end : {T{1}, T(0.3L), T{7}, most}) {
      const auto grid = dc::linspace(-end, end, n);
      CHECK(values(grid) == values(-dc::reverse(grid)));
      list expected;
      for (int i = 0; i < n; ++i) expected.push_back(end * (2.0L * i - (n - 1)) / (n - 1));
      check_close(values(grid), expected, 2 * std::numeric_limits<T>::epsilon());
    }
  }
}

TEST_CASE_TEMPLATE("the width of a histogram may overflow", T, float, double) {
  constexpr T third = std::numeric_limits<T>::max() / 4;
  const auto x = vec<T>({-third, 0, third, 3 * third, -3 * third, 4 * third, -inf});
  const auto counted = dc::histogram(x, dc::bins(4, -3 * third, 3 * third));
  CHECK(values(counted.counts) == list{1, 1, 2, 1});
  CHECK(counted.below.at() + 10 * counted.above.at() == 11);
  CHECK(values(dc::histogram(x, dc::bins(1, -4 * third, 4 * third)).counts) == list{6});
  CHECK(values(dc::digitize(x, dc::bins(4, -3 * third, 3 * third))) == list{2, 3, 3, 5, 1, 5, 0});
}
