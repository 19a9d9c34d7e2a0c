#include "support/ordering.hpp"

namespace quantile_tests {

/// The expected values for this matrix are NumPy's.
dc::array<double, 2> sample() {
  return {{3.1, -4, 1.5, 9, 2.6}, {5, 3.5, -8, 9.7, 9.3}, {2, 3.8, 4.6, 2.6, 4.3}};
}

TEST_CASE("quantiles are NumPy's") {
  const auto m = sample();
  check_close(values(dc::quantile(m, {0, 0.1, 0.37, 0.95, 1})), {-8, -1.8, 2.69, 9.42, 9.7}, 1e-14);
  const auto of_rows = dc::quantile(m, vec<double>({0.25, 0.9}), dc::drop(1));
  CHECK(shape_of(of_rows) == lengths{3, 2});
  check_close(values(of_rows), {1.5, 6.64, 3.5, 9.54, 2.6, 4.48}, 1e-14);
  CHECK(values(dc::median(m, dc::drop(0))) == list{3.1, 3.5, 1.5, 9, 4.3});
  CHECK(shape_of(dc::median(m, dc::dims(1))) == lengths{3, 1});
  CHECK(shape_of(dc::quantile(m, {0.5}, dc::dims(0))) == lengths{1, 5, 1});
  CHECK(dc::median(m, dc::on_device).at() == 3.5);
  CHECK(dc::median(-m) == -3.5);
}

TEST_CASE("a median neither overflows nor makes NaN of an infinity") {
  CHECK(dc::median(vec({7, inf, 2})) == 7);
  CHECK(dc::median(vec({7, inf})) == inf);
  CHECK(dc::median(vec({-inf, -inf})) == -inf);
  CHECK(dc::median(vec<std::int8_t>({-100, 120})) == 10);
  CHECK(dc::median(vec<double>({1e308, 1.5e308})) == 1.25e308);
  CHECK(dc::quantile(vec<double>({-0x1p1023, 0x1p1023}), 0.75) == 0x1p1022);
  static_assert(std::is_same_v<decltype(dc::median(vec<int>({1}))), double>);
  static_assert(std::is_same_v<decltype(dc::median(vec<dc::half>({1}))), float>);
}

TEST_CASE("NaN propagates unless it is skipped, and nothing has the median NaN") {
  CHECK(std::isnan(dc::quantile(vec({1, -nan_f, 2}), 0.0)));
  CHECK(dc::median(vec({1, -nan_f, 2}), dc::skip_nan) == 1.5);
  CHECK(std::isnan(dc::median(vec({nan_f}), dc::skip_nan)));
  CHECK(std::isnan(dc::median(dc::from(std::vector<float>(40'000, nan_f)), dc::skip_nan)));
  CHECK(std::isnan(dc::median(vec({}))));
  check_close(values(dc::median(dc::empty<float>({2, 0}), dc::drop(1))), {nan_f, nan_f});
  CHECK(dc::median(dc::empty<float>({2, 0}), dc::drop(0)).size() == 0);
  CHECK(dc::quantile(vec({1}), std::vector<double>{}).size() == 0);
}

TEST_CASE("q must lie in [0, 1]") {
  CHECK_ERROR(domain_error, "but is 95. Divide a percentage", dc::quantile(sample(), 95));
  CHECK_ERROR(domain_error, "but is -0.5", dc::quantile(sample(), {0.5, -0.5}));
  CHECK_ERROR(domain_error, "q must lie in [0, 1]", dc::quantile(sample(), nan_f));
}

template <class T>
void check_quantiles(const std::vector<T>& drawn, dc::index rows, const list& qs) {
  const dc::index length = std::ssize(drawn) / rows;
  CAPTURE(rows);
  CAPTURE(length);
  const auto a = dc::from(drawn, {rows, length});
  list plain;
  list skipping;
  for (auto row = drawn.begin(); row != drawn.end(); row += length) {
    for (const double q : qs) {
      plain.push_back(plain_quantile(list(row, row + length), q, false));
      skipping.push_back(plain_quantile(list(row, row + length), q, true));
    }
  }
  const auto found = dc::quantile(a, qs, dc::drop(1));
  using result = typename decltype(found)::value_type;
  const auto rounded = [](list exact) {
    for (double& x : exact) x = static_cast<result>(x);
    return exact;
  };
  const double room = 4 * std::numeric_limits<result>::epsilon();
  check_close(values(found), rounded(plain), room);
  check_close(values(dc::quantile(a, qs, dc::skip_nan, dc::drop(1))), rounded(skipping), room);
}

TEST_CASE_TEMPLATE("quantiles agree with a sorted copy", T, std::int8_t, unsigned, std::int64_t,
                   dc::half, float, double) {
  dice luck(1);
  for (const int length : {1, 2, 15, 16, 256, 257, 1024, 1025, 2048, 32'768, 32'769}) {
    const dc::index rows = length < 3000 ? 4 : 1;
    check_quantiles(awkward_values<T>(luck, rows * length, luck.below(2) == 0), rows,
                    {0.5, 1, 0, 0.3125});
  }
}

TEST_CASE("a quantile's neighbour may be near or far, in any order of the elements") {
  for (const int length : {1000, 70'000}) {
    std::vector<float> drawn(2 * length, 2.5F);
    check_quantiles(drawn, 2, {0.5});
    std::fill_n(drawn.begin(), length / 2, -1e30F);
    std::fill_n(drawn.begin() + length, length / 2, std::nextafter(2.5F, inf));
    check_quantiles(drawn, 2, {0.5});
    std::iota(drawn.begin(), drawn.end(), 1e6F);
    check_quantiles(drawn, 2, {0.5, 0.001});
    // Few values share the lower one's leading digit, and the higher one has another.
    for (int i = 0; i < 2 * length; ++i)
      drawn[i] = i % 2 == 0 ? 1e9F : i % 50 == 1 ? 1 + static_cast<float>(i) * 1e-6F : 0;
    check_quantiles(drawn, 2, {0.5, 0.495});
  }
}

TEST_CASE("many quantiles at once") {
  dice luck(2);
  for (const int count : {16, 17, 65}) {
    list qs;
    for (int i = 0; i < count; ++i) qs.push_back(static_cast<double>(luck.below(65)) / 64);
    check_quantiles(awkward_values<float>(luck, 2 * 2100), 2, qs);
  }
}

TEST_CASE("a median takes several axes of a view") {
  const auto cube = dc::from(dice(3).numbers<float>(6 * 5 * 60, 1000), {6, 5, 60});
  const list found = values(dc::median(dc::reverse(cube, 2), dc::drop(2, 0)));
  for (int j = 0; j < 5; ++j)
    CHECK(found[j] == plain_quantile(values(cube(dc::all, j, dc::all)), 0.5, false));
}

dc::array<double, 2> with_gaps() {
  return {{3.1, nan_f, 1.5, 9, 2.6}, {5, 3.5, -8, 9.7, 9.3}, {nan_f, 3.8, 4.6, -nan_f, 4.3}};
}

TEST_CASE("reductions that skip NaN are NumPy's") {
  const auto m = with_gaps();
  const auto rows = dc::drop(1);
  check_close(values(dc::mean(m, rows, dc::skip_nan)), {4.05, 3.9, 12.7 / 3}, 1e-14);
  check_close(values(dc::var(m, dc::skip_nan, dc::ddof(0), rows)), {8.5025, 41.156, 0.98 / 9},
              1e-13);
  check_close(values(dc::median(m, rows, dc::skip_nan)), {2.85, 5, 4.3}, 1e-14);
  CHECK(is_close(dc::prod(m(0, dc::all), dc::skip_nan), 108.81, 1e-14));
  CHECK(is_close(dc::logsumexp(vec({nan_f, 0, 0}), dc::skip_nan), std::log(2.0), 1e-6));
  CHECK(dc::sum(vec<int>({1, 2}), dc::skip_nan) == 3);
  const auto points = dc::as_vectors<2>(dc::array<float, 2>{{1, nan_f}, {3, 4}});
  CHECK(dc::mean(points, dc::skip_nan) == dc::vec(2.F, 4.F));
}

TEST_CASE("skipping NaN is reducing the rest") {
  dice luck(4);
  for (const int length : {3, 17, 130, 2500, 70'000}) {
    CAPTURE(length);
    std::vector<float> drawn = luck.numbers<float>(3 * length);
    for (float& x : drawn) x = luck.below(length < 200 ? 3 : 40) == 0 ? nan_f : x;
    std::fill_n(drawn.begin() + 3 * luck.below(length), 3, 5.F);
    list sums(3), spreads(3), least(3);
    for (int column = 0; column < 3; ++column) {
      double count = 0, squares = 0, lowest = inf;
      for (int i = 0; i < length; ++i) {
        const double x = drawn[3 * i + column];
        if (std::isnan(x)) continue;
        ++count;
        sums[column] += x;
        squares += x * x;
        if (x < lowest) least[column] = i;
        lowest = std::min(lowest, x);
      }
      spreads[column] = std::sqrt((squares - sums[column] * sums[column] / count) / (count - 1));
    }
    const auto strided = dc::transpose(dc::from(drawn, {length, 3}));
    for (const auto& m : {strided, dc::copy(strided)}) {
      CHECK(values(dc::sum(m, dc::drop(1), dc::skip_nan)) == sums);
      CHECK(values(dc::argmin(m, dc::drop(1), dc::skip_nan)) == least);
      check_close(values(dc::stddev(m, dc::drop(1), dc::skip_nan)), spreads, 1e-5);
    }
  }
}

TEST_CASE("what is left of nothing follows the rules for empty") {
  const dc::array<float, 2> m{{nan_f, inf}, {nan_f, nan_f}};
  const auto first = m(dc::range(0, 1), dc::all);
  CHECK(values(dc::sum(m, dc::drop(1), dc::skip_nan)) == list{inf, 0});
  CHECK(std::isnan(dc::stddev(m, dc::drop(1), dc::skip_nan).at(1)));
  CHECK(values(dc::argmin(first, dc::drop(1), dc::skip_nan)) == list{1});
  CHECK_ERROR(domain_error, "all 2 elements of a line are NaN",
              dc::argmin(m, dc::drop(1), dc::skip_nan));
}

TEST_CASE("a user's operation skips NaN, in order") {
  constexpr auto digits = [](auto number, auto digit) { return 10 * number + digit; };
  CHECK(dc::reduce(digits, 0, vec({1, nan_f, 2, nan_f, 3}), dc::skip_nan) == 123);
}

TEST_CASE("fused functions skip NaN") {
  constexpr auto scaled = dc::fuse([](auto x) {
    return (x - dc::mean(x, dc::dims(1), dc::skip_nan)) / dc::maximum(x, dc::skip_nan, dc::dims(1));
  });
  const dc::array<float, 2> m{{1, nan_f, 4}, {nan_f, 2, nan_f}};
  check_close(values(scaled(m)), {-0.375, nan_f, 0.375, nan_f, 0, nan_f});
  CHECK_ERROR(domain_error, "are NaN", scaled(m(dc::all, dc::range(0, 1))));
}

}  // namespace quantile_tests
