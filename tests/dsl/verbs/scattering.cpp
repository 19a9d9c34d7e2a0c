#include "support/ordering.hpp"

namespace scattering_tests {

TEST_CASE("the last of equal indices wins") {
  const auto a = vec<int>({0, 0, 0, -1});
  dc::scatter(a, dc::iota<int>(100'000) % 3, dc::iota<int>(100'000));
  CHECK(values(a) == list{99'999, 99'997, 99'998, -1});
}

TEST_CASE("scatters along any axis of a view agree with a plain loop") {
  dice luck(1);
  for (int round = 0; round < 24; ++round) {
    const shape3 shape = luck.shape(3000);
    const dc::index axis = luck.below(3);
    shape3 written = shape;
    written[axis] = luck.below(round % 2 == 0 ? 5 : 40);
    const std::vector<int> indices = luck.numbers<int>(written[axis], shape[axis]);
    const std::vector<float> x = luck.numbers<float>(written[0] * written[1] * written[2]);
    const auto whole = dc::from(luck.numbers<float>(2 * shape[0] * shape[1] * shape[2]),
                                {shape[2], shape[1], 2 * shape[0]});
    const auto a = dc::reverse(dc::transpose(whole(dc::all, dc::all, dc::range(0, dc::end, 2))));
    const auto between = whole(dc::all, dc::all, dc::range(1, dc::end, 2));
    const list untouched = values(between);

    list expected = values(a);
    auto next = x.begin();
    for_each_index(written, [&](shape3 at) {
      at[axis] = indices[at[axis]];
      double& old = expected[(at[0] * shape[1] + at[1]) * shape[2] + at[2]];
      const double given = *next++;
      old = round % 3 == 0 ? given : round % 3 == 1 ? old + given : std::max(old, given);
    });
    if (round % 3 == 0) dc::scatter(a, dc::from(indices), dc::from(x, written), axis);
    if (round % 3 == 1) dc::scatter_add(a, dc::from(indices), dc::from(x, written), axis);
    if (round % 3 == 2) dc::scatter_max(a, dc::from(indices), dc::from(x, written), axis);
    CHECK(values(a) == expected);
    CHECK(values(between) == untouched);
  }
}

TEST_CASE("scatters take bytes, vecs, scalars and indices of several axes") {
  const auto bytes = vec<std::int8_t>({9, 9, 9, 9});
  dc::scatter_min(bytes(dc::range(1, 4)), vec<int>({0, 2, 0}), vec<std::int8_t>({-3, 20, 5}));
  CHECK(values(bytes) == list{9, -3, 9, 9});
  const dc::array<float, 2> forces{{0, 0}, {1, 1}};
  dc::scatter_add(dc::as_vectors<2>(forces), dc::array<int, 2>{{1, 0}, {1, 1}}, dc::vec(1.F, 2.F));
  CHECK(values(forces) == list{1, 2, 4, 7});
}

TEST_CASE("a scatter reads before it writes, and makes expressions stale") {
  const auto a = vec({1, 2, 3});
  const auto before = a + 1;
  dc::scatter_add(a, vec<int>({1, 2, 0}), a);
  CHECK(values(a) == list{4, 3, 5});
  CHECK_ERROR(stale_error, "was written after", dc::eval(before));
  dc::scatter_add(a, vec<int>({2, 0, 1}), dc::wrap(a.data(), {3}, a.device()));
  CHECK(values(a) == list{7, 8, 9});
  dc::scatter_max(a, vec<int>({1, 1, 2}), vec({nan_f, 7, 10}));
  check_close(values(a), {7, nan_f, 10});
}

TEST_CASE("a bad index is an error, and nothing outside the destination is written") {
  const auto whole = vec({0, 0, 0, 0});
  const auto a = whole(dc::range(1, 3));
  const auto x = vec({5, 6});
  CHECK_ERROR(bounds_error, "scatter: index 2 is outside an extent of 2",
              dc::scatter(a, vec<int>({0, 2}), x));
  CHECK_ERROR(bounds_error, "index -1 is outside", dc::scatter(a, vec<int>({-1, 0}), x));
  CHECK_ERROR(bounds_error, "index -1 is outside", dc::scatter_add(a, vec<int>({1, -1}), x));
  CHECK_ERROR(bounds_error, "an extent of 0", dc::scatter_add(vec({}), vec<int>({0, 0}), x));
  CHECK(whole.at(0) == 0);
  CHECK(whole.at(3) == 0);
  CHECK_ERROR(shape_error, "scatter_add", dc::scatter_add(a, vec<int>({0, 1, 0}), x));
  CHECK_ERROR(shape_error, "stretched view",
              dc::scatter_add(dc::broadcast_to(vec({1}), {3}), vec<int>({0, 1}), x));
}

TEST_CASE("searchsorted agrees with the standard searches") {
  dice luck(2);
  for (const int length : {0, 1, 2, 3, 8, 9, 1000}) {
    const std::vector<float> wanted = awkward_values<float>(luck, 300);
    std::vector<float> sorted = awkward_values<float>(luck, length);
    std::sort(sorted.begin(), sorted.end(), comes_before<float>);
    list lower;
    list upper;
    for (const float x : wanted) {
      lower.push_back(std::lower_bound(sorted.begin(), sorted.end(), x, comes_before<float>) -
                      sorted.begin());
      upper.push_back(std::upper_bound(sorted.begin(), sorted.end(), x, comes_before<float>) -
                      sorted.begin());
    }
    CHECK(values(dc::searchsorted(dc::from(sorted), dc::from(wanted))) == lower);
    CHECK(values(dc::searchsorted(dc::from(sorted), dc::from(wanted), dc::right)) == upper);
  }
}

TEST_CASE("searchsorted compares other types exactly, and checks the order") {
  CHECK(values(dc::searchsorted(vec({0x1p24F}), vec<int>({1 << 24, (1 << 24) + 1}))) == list{0, 1});
  CHECK(dc::searchsorted(vec({0.1F}), 0.1, dc::right).at() == 0);
  CHECK_ERROR(domain_error, "element 1 is 3 and the next is 2",
              dc::searchsorted(vec({1, 3, 2, 0}), vec({1})));
  CHECK_ERROR(domain_error, "element 0 is", dc::searchsorted(vec({nan_f, 1}), vec({1})));
}

TEST_CASE("interp is NumPy's") {
  const auto x = vec({-1, 0, 0.25, 1, 1.5, 3, 4, 9, nan_f, inf});
  check_close(values(dc::interp(x, vec({0, 1, 1, 4}), vec({10, 20, 40, 10}))),
              {10, 10, 12.5, 40, 35, 20, 10, 10, nan_f, 10}, 2e-7);
  CHECK(values(dc::interp(vec({0, 5}), vec({2}), vec({7}))) == list{7, 7});
  CHECK(values(dc::interp(vec({0}), vec({-3e38F, 3e38F}), vec({-3e38F, 3e38F}))) == list{0});
  CHECK(values(dc::interp(vec({0, 1}), vec({0, 2}), vec({1, inf}))) == list{1, inf});
  CHECK(values(dc::interp(vec({1}), vec({-inf, 2}), vec({3, 5}))) == list{5});
}

TEST_CASE("interp refuses bad knots") {
  const auto x = vec({1, 2});
  CHECK_ERROR(domain_error, "the knots must be in ascending order", dc::interp(x, vec({2, 1}), x));
  CHECK_ERROR(domain_error, "knot 1 is NaN", dc::interp(x, vec({2, nan_f}), x));
  CHECK_ERROR(domain_error, "at least one knot", dc::interp(x, vec({}), vec({})));
  const auto too_many = dc::iota<float>(1L << 31);
  CHECK_ERROR(domain_error, "there may be 2147483647 knots", dc::interp(x, too_many, too_many));
  CHECK_ERROR(shape_error, "interp", dc::interp(x, vec({1, 2, 3}), x));
}

TEST_CASE("a weighted histogram bins as the plain one does") {
  const dc::array<float, 2> x{{0, 0.1F, 0.3F, 0.5F, 0.99F, 1, 2, -1, nan_f}};
  const auto w = dc::row(vec({1, 2, 4, 8, 16, 32, 64, 128, 256}));
  const auto small = dc::histogram(x, dc::bins(4, 0, 1), dc::weights(w), dc::drop(1));
  static_assert(holds<float, decltype(small.counts)>);
  CHECK(values(small.counts) == list{3, 4, 8, 48});
  CHECK(list{small.above.at(0), small.below.at(0), small.nan.at(0)} == list{64, 128, 256});

  for (const int count : {7, 40'000}) {
    const dc::bins range(count, -0.3, 1.1);
    // The edges themselves are the hardest values to bin.
    const auto edges = dc::histogram(x, range, dc::drop(1)).edges;
    const auto rows = dc::broadcast_to(dc::row(edges), {2, edges.size()});
    const list plain = values(dc::histogram(rows, range, dc::drop(1)).counts);
    list expected = plain;
    for (std::size_t i = count; i < expected.size(); ++i) expected[i] *= -0.5;
    const dc::array<float, 2> by_row{{1}, {-0.5}};
    CHECK(values(dc::histogram(rows, range, dc::weights(by_row), dc::drop(1)).counts) == expected);
  }
  CHECK_ERROR(shape_error, "histogram",
              dc::histogram(x, dc::bins(4, 0, 1), dc::weights(dc::transpose(w)), dc::drop(1)));
}

TEST_CASE("a scan takes its axis as dc::dims too") {
  const dc::array<float, 2> m{{1, 2}, {3, 4}};
  CHECK(values(dc::cumsum(m, dc::dims(1))) == list{1, 3, 3, 7});
}

}  // namespace scattering_tests
