// Spans in traced functions.
#include "support/test.hpp"

namespace {

constexpr auto look_up = [](auto i, auto table) { return table[i]; };

constexpr auto total = [](auto numbers) {
  return dc::for_loop(numbers.size(), 0, [&](auto i, auto sum) { return sum + numbers[i]; });
};

}  // namespace

TEST_CASE("a traced function reads a table of any element") {
  const auto at = vec<int>({2, 0, 2, 1});
  const auto table = vec({10, 20, 30});
  CHECK(values(dc::broadcast(look_up, at, dc::ref(dc::reverse(table)))) == list{10, 30, 10, 20});
  CHECK(values(dc::broadcast(look_up, at, dc::ref(dc::cast<dc::half>(table)))) ==
        list{30, 10, 30, 20});
  CHECK(values(dc::broadcast(look_up, at, dc::ref(table > 15))) == list{1, 0, 1, 1});
  CHECK(dc::broadcast(look_up, at, dc::ref(dc::make_vec(table, 1, -table))).at(3) ==
        dc::vec(20, 1, -20));

  const auto scaled =
      dc::broadcast([](auto t, auto k) { return k * t[dc::end - 1]; }, dc::ref(table), 0.5);
  static_assert(holds<float, decltype(scaled)>);
  CHECK(scaled.at() == 15);
}

TEST_CASE("a bad index is an error only where it is used") {
  const auto table = vec({10, 20, 30});
  const auto at = vec<dc::index>({1, -1, 3, dc::index{1} << 61});
  const auto or_zero = [](auto i, auto t) { return i >= 0 && i < t.size() ? t[i] : 0; };
  CHECK(values(dc::broadcast(or_zero, at, dc::ref(table))) == list{20, 0, 0, 0});
  CHECK(values(dc::broadcast(or_zero, at, dc::ref(vec({})))) == list{0, 0, 0, 0});
  CHECK_ERROR(bounds_error, "index 3 is outside an extent of 3, while computing element 1",
              dc::eval(dc::broadcast(look_up, vec<int>({0, 3}), dc::ref(table))));

  const auto search = [](auto wanted, auto t) {
    return dc::while_loop(0, [&](auto i) { return t[i] != wanted; }, [](auto i) { return i + 1; });
  };
  CHECK(values(dc::broadcast(search, vec({30, 10}), dc::ref(table))) == list{2, 0});
  CHECK_ERROR(bounds_error, "index 3 is outside",
              dc::eval(dc::broadcast(search, vec({30, 5}), dc::ref(table))));
}

TEST_CASE("rows, columns and slices") {
  const dc::array m = dc::reshape(dc::iota<float>(6), {2, 3});
  CHECK(values(dc::broadcast(total, dc::eachrow(m))) == list{3, 12});
  CHECK(values(dc::broadcast(total, dc::eachcol(m))) == list{3, 5, 7});
  const auto cross_sum = [](auto i, auto j, auto t) {
    return total(t[i]) + total(t(dc::all, j)) - t(i, j) + t.size(1);
  };
  CHECK(values(dc::broadcast(cross_sum, vec<int>({0, 1}), 2, dc::ref(m))) == list{11, 17});
  CHECK_ERROR(bounds_error, "index 2 is outside an extent of 2",
              dc::eval(dc::broadcast(cross_sum, vec<int>({2}), 0, dc::ref(m))));
}

TEST_CASE("a loop that counts reads the same at any length and stride, and finds a bad index") {
  // In order, so that a step that is skipped, repeated or moved changes the result.
  const auto window = [](auto start, auto count, auto t, auto weights) {
    return dc::for_loop(count, 0, [&](auto i, auto sum) {
      return (3 * sum + t[start + i] * weights[count - 1 - i] + t[t[i] % 2]) % 1009;
    });
  };
  const dc::array all = dc::rng(1).integers<int>(0, 100, {80});
  const dc::array starts = dc::iota<int>(5), counts = dc::iota<int>(38) - 2;
  for (const dc::index stride : {1, 2}) {
    const auto table = all(dc::range(0, 40 * stride, stride));
    const auto on = [&](const auto& first, const auto& lengths) {
      return dc::broadcast(window, first, dc::row(lengths), dc::ref(table), dc::ref(all));
    };
    const std::vector<int> t = table.to_vector(), weights = all.to_vector();
    std::vector<int> expected;
    for (int start = 0; start < 5; ++start) {
      for (int count = -2; count < 36; ++count) {
        int sum = 0;
        for (int i = 0; i < count; ++i)
          sum = (3 * sum + t[start + i] * weights[count - 1 - i] + t[t[i] % 2]) % 1009;
        expected.push_back(sum);
      }
    }
    CHECK(on(starts, counts).to_vector() == expected);
    CHECK_ERROR(bounds_error, "index 40 is outside", dc::eval(on(vec<int>({9}), vec<int>({32}))));
    CHECK_ERROR(bounds_error, "index -1 is outside", dc::eval(on(vec<int>({-1}), vec<int>({32}))));
  }
}

TEST_CASE("a loop sweeps along vecs of any alignment") {
  const auto weighted = [](auto count, auto points, auto weights) {
    return dc::for_loop(count, dc::vec(0, 0, 0), [&](auto i, auto sum) {
      return sum + points[i] * weights[i] * dc::cast<int>(i);
    });
  };
  const dc::array numbers = dc::rng(2).integers<int>(0, 100, {80, 3});
  const dc::array weights = dc::rng(3).integers<int>(0, 100, {70});
  for (const dc::index first : {0, 1, 4}) {
    const auto points = dc::as_vectors<3>(numbers)(dc::range(first, first + 70));
    const auto some = points.to_vector();
    const auto factors = weights.to_vector();
    std::vector<dc::vec<int, 3>> expected(1);
    for (int i = 0; i < 70; ++i) expected.push_back(expected[i] + some[i] * factors[i] * i);
    const auto sums = dc::broadcast(weighted, dc::iota(71), dc::ref(points), dc::ref(weights));
    CHECK(sums.to_vector() == expected);
  }
}

TEST_CASE("derivatives pass by tables") {
  const auto interpolated = [](auto x, auto t) {
    const auto i = dc::cast<int>(x);
    return t[i] + (x - i) * (t[i + 1] - t[i]);
  };
  CHECK(values(dc::grad(interpolated)(vec({0.5, 1.25}), dc::ref(vec({1, 4, 2})))) == list{3, -2});
}

TEST_CASE("a table may be the destination") {
  const dc::array a = dc::iota<float>(1000);
  dc::assign(a, dc::broadcast(look_up, 999 - dc::iota(1000), dc::ref(a)));
  CHECK(values(a) == values(999 - dc::iota(1000)));
}
