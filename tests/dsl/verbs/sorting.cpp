#include <map>

#include "support/ordering.hpp"

namespace sorting_tests {

template <class T>
void check_sorts(dice& luck, dc::index rows, dc::index length) {
  CAPTURE(rows);
  CAPTURE(length);
  const std::vector<T> drawn = awkward_values<T>(luck, rows * length, luck.below(2) == 0);
  const auto a = dc::from(drawn, {rows, length});
  for (const auto order : {dc::ascending, dc::descending}) {
    const auto expected = stable_order(drawn, length, order == dc::descending, length);
    CHECK(dc::argsort(a, 1, order).to_vector() == expected);
    CHECK(is_picked(dc::sort(a, 1, order).to_vector(), drawn, length, expected));
  }
}

TEST_CASE_TEMPLATE("sorts agree with std::stable_sort", T, std::int8_t, std::uint16_t, int,
                   std::uint64_t, dc::half, dc::bfloat16, float, double) {
  dice luck(1);
  for (const int length : {1, 2, 7, 8, 9, 47, 48, 257, 1024, 2048, 2049, 9001}) {
    check_sorts<T>(luck, 1, length);
    check_sorts<T>(luck, length < 50 ? 300 : 3, length);
  }
}

TEST_CASE("long floats sort alike with and without NaN and -0") {
  dice luck(2);
  for (const float odd_one : {1.F, -0.F, nan_f, -nan_f}) {
    std::vector<float> drawn = luck.numbers<float>(5000, 100);
    drawn[17] = drawn[4000] = odd_one;
    for (const auto order : {dc::ascending, dc::descending}) {
      CHECK(is_picked(dc::sort(dc::from(drawn), order).to_vector(), drawn, 5000,
                      stable_order(drawn, 5000, order == dc::descending, 5000)));
    }
  }
}

TEST_CASE("every NaN is greatest, and ties keep their order in both directions") {
  CHECK(values(dc::argsort(vec({2, -nan_f, -inf, nan_f, inf}))) == list{2, 0, 4, 1, 3});
  std::vector<float> row(3000, 3);
  std::ranges::copy(std::array{2.F, -nan_f, -inf, nan_f, inf}, row.begin());
  const auto order = dc::argsort(dc::from(row));
  CHECK(values(order(dc::range(0, 3))) == list{2, 0, 5});
  CHECK(values(order(dc::range(2997, 3000))) == list{4, 1, 3});
  CHECK(values(dc::argsort(vec<std::int8_t>({4, -128, 127, 4}), dc::descending)) ==
        list{2, 0, 3, 1});
  CHECK(values(dc::argsort(vec({1, -1, 2, -2}) > 0)) == list{1, 3, 0, 2});
}

TEST_CASE("any axis of any view sorts, and the result is row-major") {
  dice luck(4);
  for (int round = 0; round < 20; ++round) {
    const shape3 shape = luck.shape(6000);
    const auto whole = dc::from(luck.numbers<int>(2 * shape[0] * shape[1] * shape[2], 9),
                                {shape[0], 2 * shape[1], shape[2]});
    const auto view =
        dc::permute(dc::reverse(whole(dc::all, dc::range(1, dc::end, 2), dc::all)), luck.order());
    const dc::index axis = luck.below(3);
    const shape3 last{(axis + 1) % 3, (axis + 2) % 3, axis};
    const dc::index length = view.shape()[axis];
    const std::vector<int> rows = dc::permute(view, last).to_vector();
    const auto expected = stable_order(rows, length, false, length);
    const auto sorted = dc::sort(view, axis - 3);
    CHECK(sorted.shape() == view.shape());
    CHECK(dc::reshape(sorted, {-1}).size() == view.size());
    CHECK(is_picked(dc::permute(sorted, last).to_vector(), rows, length, expected));
    CHECK(dc::permute(dc::argsort(view, dc::dims(axis)), last).to_vector() == expected);
  }
}

TEST_CASE("a sort leaves its source alone, and takes empty axes") {
  const auto x = vec({3, 1, 2});
  CHECK(values(dc::sort(x(dc::range(1, 3)), dc::descending)) == list{2, 1});
  CHECK(values(x) == list{3, 1, 2});
  CHECK(shape_of(dc::sort(dc::empty<float>({0, 3}), 0)) == lengths{0, 3});
  CHECK(shape_of(dc::argsort(dc::empty<float>({0, 3}), 1)) == lengths{0, 3});
  CHECK_ERROR(error, "axis 1", dc::sort(x, 1));
}

void check_top(dice& luck, dc::index rows, dc::index length, dc::index k) {
  CAPTURE(rows);
  CAPTURE(length);
  CAPTURE(k);
  std::vector<float> drawn = awkward_values<float>(luck, rows * length);
  // Each element of a sorted row beats all before it, in one direction.
  if (luck.below(4) == 0) std::sort(drawn.begin(), drawn.end(), comes_before<float>);
  const auto a = dc::from(drawn, {rows, length});
  const bool descends = luck.below(2) == 0;
  const auto order = descends ? dc::descending : dc::ascending;
  const auto expected = stable_order(drawn, length, descends, k);
  const auto top = dc::top_k(a, k, 1, order);
  CHECK(top.indices.to_vector() == expected);
  CHECK(is_picked(top.values.to_vector(), drawn, length, expected, false));
  const auto of_columns = dc::top_k(dc::copy(dc::transpose(a)), k, 0, order);
  CHECK(dc::transpose(of_columns.indices).to_vector() == expected);
}

TEST_CASE("top_k gives the front of a stable sort") {
  dice luck(5);
  for (const int length : {1, 5, 33, 224, 257, 2500}) {
    for (const int k : {1, 10, 128, 129, 513, 2049, length}) {
      if (k <= length) check_top(luck, 1 + luck.below(11), length, k);
    }
  }
  for (const int k : {1, 50, 128}) check_top(luck, k == 50 ? 3 : 1, k == 128 ? 200'000 : 70'001, k);
}

TEST_CASE_TEMPLATE("top_k takes narrow and wide elements", T, std::int8_t, double) {
  dice luck(6);
  const std::vector<T> drawn = awkward_values<T>(luck, 9001);
  const auto expected = stable_order(drawn, 9001, true, 40);
  const auto [best, indices] = dc::top_k(dc::from(drawn), 40);
  CHECK(indices.to_vector() == expected);
  CHECK(is_picked(best.to_vector(), drawn, 9001, expected, false));
}

TEST_CASE("the nearest neighbours store no pairs") {
  dice luck(7);
  for (const auto& [points, others, k] :
       {shape3{20, 700, 4}, shape3{130, 16, 16}, shape3{300, 1030, 10}, shape3{128, 300, 17},
        shape3{140, 9000, 3}}) {
    const auto x = dc::as_vectors<3>(dc::from(luck.numbers<float>(3 * points), {points, 3}));
    const auto y = dc::as_vectors<3>(dc::from(luck.numbers<float>(3 * others), {others, 3}));
    const auto closeness = -dot(x - dc::row(y), x - dc::row(y));
    const dc::index allocations = dc::counters().allocations;
    const auto nearest = dc::top_k(closeness, k, 1);
    CHECK(dc::counters().allocations == allocations + 2);
    const std::vector<float> pairs = closeness.to_vector();
    const auto expected = stable_order(pairs, others, true, k);
    CHECK(nearest.indices.to_vector() == expected);
    CHECK(is_picked(nearest.values.to_vector(), pairs, others, expected));
  }
}

TEST_CASE("k must fit the axis") {
  const auto m = dc::from(std::vector<float>(6), {2, 3});
  CHECK(shape_of(dc::top_k(m, 0, 1).values) == lengths{2, 0});
  CHECK(shape_of(dc::top_k(dc::empty<float>({3, 0}), 2, 0).indices) == lengths{2, 0});
  CHECK_ERROR(domain_error, "from 0 to 2, the length of the axis, but is 3", dc::top_k(m, 3, 0));
  CHECK_ERROR(domain_error, "but is -1", dc::top_k(m, -1, 1));
}

TEST_CASE("unique takes all NaNs as one, and both zeros") {
  const auto [distinct, counts] = dc::unique(vec({3, nan_f, -0.F, 3, -nan_f, 0}));
  check_close(values(distinct), {0, 3, nan_f}, 0);
  CHECK(!std::signbit(distinct.at(0)));
  CHECK(values(counts) == list{2, 2, 2});
  CHECK(dc::unique(vec({})).counts.size() == 0);
  CHECK(values(dc::unique(vec({nan_f})).counts) == list{1});

  const std::vector<float> drawn = dice(8).numbers<float>(6000, 900);
  std::map<double, double> expected;
  for (const float x : drawn) ++expected[x];
  const auto found = dc::unique(dc::transpose(dc::from(drawn, {60, 100})));
  REQUIRE(found.values.size() == std::ssize(expected));
  const list found_values = values(found.values);
  const list found_counts = values(found.counts);
  CHECK(std::ranges::is_sorted(found_values));
  for (std::size_t i = 0; i < expected.size(); ++i)
    CHECK(expected[found_values[i]] == found_counts[i]);
}

TEST_CASE("a permutation is a draw like any other, and every order is as likely") {
  dc::rng random(9);
  const auto first = random.permutation(3000);
  std::vector<dc::index> all(3000);
  std::iota(all.begin(), all.end(), 0);
  CHECK(dc::sort(first).to_vector() == all);
  CHECK(first.to_vector() == dc::rng(9).permutation(3000).to_vector());
  CHECK(first.to_vector() != random.permutation(3000).to_vector());
  CHECK(random.permutation(0).size() == 0);
  CHECK_ERROR(shape_error, "permutation", random.permutation(-1));

  std::map<list, int> seen;
  for (int i = 0; i < 600; ++i) ++seen[values(random.permutation(3))];
  CHECK(seen.size() == 6);
  for (const auto& [order, count] : seen) CHECK(std::abs(count - 100) < 40);
}

TEST_CASE("orders reach past 2^31 elements (GPU)" * doctest::skip(!on_gpu()) *
          doctest::test_suite("huge")) {
  constexpr dc::index size = (dc::index{1} << 31) + 1001;
  const dc::array x = dc::cast<std::int8_t>(dc::iota(size) % 100);
  x(dc::range(size - 1, size)) = vec<std::int8_t>({127});
  const auto top = dc::top_k(x, 2);
  CHECK(top.indices.to_vector() == std::vector<dc::index>{size - 1, 99});
  CHECK(dc::median(x) == 49);
  CHECK(dc::quantile(x, 1.0) == 127);
  const auto sorted = dc::sort(x);
  const dc::index zeros = (size + 98) / 100;
  CHECK(values(sorted(dc::range(zeros - 1, zeros + 1))) == list{0, 1});
  CHECK(values(sorted(dc::range(size - 2, size))) == list{99, 127});
}

}  // namespace sorting_tests
