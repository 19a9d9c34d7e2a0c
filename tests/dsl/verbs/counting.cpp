#include <algorithm>

#include "support/random_views.hpp"

TEST_CASE("histograms by rows") {
  const auto first = dc::histogram(dc::array<float, 2>{{1, 2, 1, 2, 2, 3}, {1, 3, 1, 1, 1, 3}},
                                   dc::bins(10, -4, 4), dc::dims(1));
  CHECK(shape_of(first.counts) == lengths{2, 10});
  CHECK(values(first.counts) == list{0, 0, 0, 0, 0, 0, 2, 3, 1, 0, 0, 0, 0, 0, 0, 0, 4, 0, 2, 0});
  const auto second = dc::histogram(dc::array<int, 2>{{5, 1, 4, 4, 4, 2}, {4, 3, 5, 1, 1, 5}},
                                    dc::bins(10, -4, 4), dc::dims(1));
  CHECK(values(second.counts) == list{0, 0, 0, 0, 0, 0, 1, 1, 0, 3, 0, 0, 0, 0, 0, 0, 2, 0, 1, 1});
  CHECK(values(second.above) == list{1, 2});
}

TEST_CASE_TEMPLATE("nothing is dropped", T, float, double) {
  constexpr T most = std::numeric_limits<T>::max();
  const auto x = vec<T>({-inf, -most, -3e7, -1, 0, 1, 1.5, 3e7, most, inf, nan_f});
  for (const dc::index bins : {1, 256, 1'000'000}) {
    CAPTURE(bins);
    const auto counted = dc::histogram(x, dc::bins(bins, 0, 1));
    CHECK(lengths{counted.below.at(), dc::sum(counted.counts), counted.above.at(),
                  counted.nan.at()} == lengths{4, 2, 4, 1});
  }
  CHECK(values(dc::histogram(x, dc::bins(2, 0, most)).counts) == list{4, 1});
  CHECK(values(dc::histogram(vec<T>({}), dc::bins(2, 0, 1)).counts) == list{0, 0});
}

TEST_CASE("tables that fill a GPU's shared memory, or outgrow it") {
  constexpr dc::index length = 300'001;
  for (const dc::index bins : {11'000, 16'384, 57'000, 65'536, 300'000}) {
    CAPTURE(bins);
    // A tenth of the values lie on either side of the range.
    std::vector<int> x = dice(3).numbers<int>(2 * length, bins + bins / 5);
    list expected(static_cast<std::size_t>(2 * bins));
    list below(2);
    for (dc::index i = 0; i < 2 * length; ++i) {
      const int value = x.data()[i] -= static_cast<int>(bins / 10);
      if (value < 0) ++below.data()[i / length];
      if (value >= 0 && value < bins) ++expected.data()[i / length * bins + value];
    }
    const auto rows = dc::from(x, {2, length});
    const dc::bins range(bins, -0.5, static_cast<double>(bins) - 0.5);
    const auto by_rows = dc::histogram(dc::cast<float>(rows), range, dc::dims(1));
    CHECK((values(by_rows.counts) == expected));
    CHECK(values(by_rows.below) == below);
    const auto columns = dc::copy(dc::transpose(rows));
    CHECK((values(dc::histogram(columns, range, dc::dims(0)).counts) == expected));
    const auto labelled = dc::bincount(dc::clamp(rows + 1, 0, bins + 1), bins + 2, dc::dims(1));
    CHECK((values(labelled(dc::all, dc::range(1, dc::end - 1))) == expected));
  }
}

TEST_CASE("counts do not stall at 2^24") {
  CHECK(values(dc::histogram(dc::fill(0.5F, {(1 << 24) + 3}), dc::bins(2, 0, 2)).counts) ==
        list{16777219, 0});
}

TEST_CASE_TEMPLATE("values on and beside every edge fall as the edges say", T, float, double) {
  for (const dc::bins& range : {dc::bins(10, 0, 1), dc::bins(997, -3.3, 7.1),
                                dc::bins(300, 1000, 1000.1), dc::bins(1'000'000, 0, 1)}) {
    CAPTURE(range.count());
    const std::vector<T> edges = dc::histogram(vec<T>({}), range).edges.to_vector();
    std::vector<T> x;
    for (const T edge : edges)
      x.insert(x.end(), {std::nextafter(edge, -T{inf}), edge, std::nextafter(edge, T{inf})});
    list expected(edges.size() - 1);
    for (const T value : x) {
      if (value < edges.front() || value > edges.back()) continue;
      ++expected[static_cast<std::size_t>(std::upper_bound(edges.begin(), edges.end() - 1, value) -
                                          edges.begin() - 1)];
    }
    CHECK(values(dc::histogram(dc::from(x), range).counts) == expected);
  }
}

TEST_CASE("bad bins are an error") {
  CHECK_ERROR(domain_error, "not 0", dc::bins(0, 0, 1));
  CHECK_ERROR(domain_error, "rise", dc::bins(2, 1, 0));
  CHECK_ERROR(domain_error, "finite", dc::bins(2, 0, inf));
  CHECK_ERROR(domain_error, "finite", dc::bins(2, nan_f, 1));
  CHECK_ERROR(domain_error, "distinct edges",
              dc::histogram(vec({1}), dc::bins(1000, 1e6, 1e6 + 1)));
}

TEST_CASE("digitize is NumPy's") {
  const auto x = vec({-1, 0, 0.5, 1, 2, nan_f});
  CHECK(values(dc::digitize(x, dc::bins(2, 0, 2))) == list{0, 1, 1, 2, 3, 3});
  CHECK(values(dc::digitize(x, vec({0, 0.5, 0.5}))) == list{0, 1, 3, 3, 3, 3});
  CHECK_ERROR(domain_error, "edge 1", dc::digitize(x, vec({1, 0})));
}

TEST_CASE_TEMPLATE("digitize finds the edges of a histogram, and their neighbours", T, float,
                   double) {
  using limits = std::numeric_limits<T>;
  for (const dc::bins& range :
       {dc::bins(1, 0, limits::denorm_min()), dc::bins(7, -0.1, 0.3), dc::bins(1000, 1e4, 1e4 + 1),
        dc::bins(9, 0, 9 * limits::denorm_min()), dc::bins(300, limits::lowest(), limits::max())}) {
    const std::vector<T> edges = dc::histogram(vec<T>({0}), range).edges.to_vector();
    std::vector<T> points{limits::quiet_NaN(), limits::infinity(), -limits::infinity(), -T{0}};
    for (const T edge : edges) {
      points.insert(points.end(), {edge, std::nextafter(edge, limits::infinity()),
                                   std::nextafter(edge, -limits::infinity())});
    }
    list expected;
    for (const T x : points)
      expected.push_back(
          static_cast<double>(std::ranges::count_if(edges, [x](T edge) { return !(x < edge); })));
    CHECK(values(dc::digitize(dc::from(points), range)) == expected);
  }
}

TEST_CASE("bincount and sum_by check their labels") {
  CHECK(values(dc::bincount(dc::array<int, 2>{{0, 2, 2}, {1, 1, 1}}, 3, dc::dims(1))) ==
        list{1, 0, 2, 0, 3, 0});
  CHECK_ERROR(bounds_error, "label 3 is outside an extent of 3, while computing element 1",
              dc::bincount(vec<int>({0, 3}), 3));
  CHECK_ERROR(bounds_error, "label -1", dc::sum_by(vec<int>({-1}), vec({1}), 2));
  CHECK_ERROR(bounds_error, "label 7 is outside an extent of 3, while computing element 6",
              dc::bincount(vec<int>({0, 1, 2, 0, 1, 2, 7, 0, 1}), 3));
  CHECK_ERROR(bounds_error, "label 4294967296",
              dc::bincount(vec<dc::index>({dc::index{1} << 32}), 3));
  CHECK_ERROR(shape_error, "(1) and (2)", dc::sum_by(vec<int>({0}), vec({1, 2}), 2));
  CHECK(values(dc::sum_by(vec<int>({1, 1, 0}), vec({1, 2, 4}), 3)) == list{4, 3, 0});
}

TEST_CASE_TEMPLATE("bytes fall as wider integers do, in short and long lines", T, std::int8_t,
                   std::uint8_t) {
  for (const dc::index length : {4095, 4096, 70'001}) {
    const dc::array wide = dc::rng(1).integers<int>(std::numeric_limits<T>::min(),
                                                    std::numeric_limits<T>::max(), {2, length});
    const dc::array bytes = dc::cast<T>(wide);
    for (const dc::bins& range : {dc::bins(256, 0, 256), dc::bins(7, -30.5, 100)}) {
      const auto found = dc::histogram(bytes, range, dc::drop(1));
      const auto expected = dc::histogram(wide, range, dc::drop(1));
      CHECK(values(found.counts) == values(expected.counts));
      CHECK(values(found.below) == values(expected.below));
      CHECK(values(found.above) == values(expected.above));
    }
  }
}

TEST_CASE("sums are right when few labels take all values, in runs or in turn") {
  constexpr dc::index size = 600'000;
  const dc::array ones = dc::ones<float>({size});
  for (const dc::index run : {1, 5000}) {
    const dc::array labels = dc::iota(size) / run % 3;
    for (const dc::index count : {3, 1000})
      CHECK(values(dc::sum_by(labels, ones, count)(dc::range(0, 3))) == list(3, 200'000));
  }
}
