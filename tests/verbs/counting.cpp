#include <algorithm>

#include "support/test.hpp"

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

TEST_CASE("nothing is dropped") {
  const auto counted =
      dc::histogram(vec({-inf, -1, 0, 1, 1.5, inf, 3e38F, nan_f}), dc::bins(1, 0, 1));
  CHECK(lengths{counted.below.at(), counted.counts.at(0), counted.above.at(), counted.nan.at()} ==
        lengths{2, 2, 3, 1});
  CHECK(values(dc::histogram(vec({}), dc::bins(2, 0, 1)).counts) == list{0, 0});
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

TEST_CASE("bincount and sum_by check their labels") {
  CHECK(values(dc::bincount(dc::array<int, 2>{{0, 2, 2}, {1, 1, 1}}, 3, dc::dims(1))) ==
        list{1, 0, 2, 0, 3, 0});
  CHECK_ERROR(bounds_error, "label 3 is outside an extent of 3, while computing element 1",
              dc::bincount(vec<int>({0, 3}), 3));
  CHECK_ERROR(bounds_error, "label -1", dc::sum_by(vec<int>({-1}), vec({1}), 2));
  CHECK_ERROR(shape_error, "(1) and (2)", dc::sum_by(vec<int>({0}), vec({1, 2}), 2));
  CHECK(values(dc::sum_by(vec<int>({1, 1, 0}), vec({1, 2, 4}), 3)) == list{4, 3, 0});
}
