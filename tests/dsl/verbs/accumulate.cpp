// dc::accumulate, against plain loops.
#include "support/test.hpp"

namespace {

/// Neither associative nor commutative, and exact.
constexpr auto scramble = [](auto s, auto x) { return (3 * s + x) % 1009; };

DOTCAST_FN(direct_average, (double s, float x)) { return 0.5 * s + 0.5 * x; }

}  // namespace

TEST_CASE("a recurrence runs in order along any axis, at any length and alignment") {
  const dc::array all = dc::rng(1).integers<int>(0, 100, {3'000'000});
  // Lines side by side, lines apart, and the steps, round the sizes of tiles.
  const std::array<dc::index, 3> shapes[] = {
      {0, 1, 5},    {5, 1, 0},      {1, 1, 1},       {1, 1, 4097},   {1, 1, 9001},   {33, 1, 15},
      {259, 1, 17}, {9000, 1, 3},   {9001, 1, 255},  {9001, 1, 256}, {9001, 1, 257}, {5000, 1, 509},
      {1, 33, 290}, {1, 259, 1031}, {1, 70'001, 37}, {700, 3, 1001}, {5, 300, 1030}};
  for (const auto& [outer, inner, length] : shapes) {
    const dc::index size = outer * inner * length;
    const dc::array firsts = dc::reshape(dc::iota<int>(outer * inner), {outer, inner});
    const auto numbers = all(dc::range(inner % 4, inner % 4 + size));
    for (const auto& part : {dc::reshape(numbers, {outer, length, inner}),
                             dc::permute(dc::reshape(numbers, {inner, length, outer}), 2, 1, 0)}) {
      const std::vector<int> x = part.to_vector();
      std::vector<int> expected(x.size());
      for (dc::index line = 0; line < outer * inner; ++line) {
        int state = static_cast<int>(line);
        for (dc::index i = 0; i < length; ++i) {
          const dc::index at = (line / inner * length + i) * inner + line % inner;
          expected[at] = state = scramble(state, x[at]);
        }
      }
      CHECK(dc::accumulate(scramble, firsts, part, 1).to_vector() == expected);
    }
  }
}

TEST_CASE("members of any size keep their places over many tiles") {
  const auto step = [](auto state, auto x) {
    const auto [last, is_odd, total] = state;
    return std::tuple(dc::vec(last[1], last[2], x), is_odd != (x % 2 == 1), total + x);
  };
  const auto first =
      std::tuple(dc::vec(0, 0, 0), false, dc::array<dc::index, 0>(dc::zeros<dc::index>({})));
  const dc::array x = dc::rng(2).integers<int>(0, 100, {1203, 1205});
  for (const int axis : {0, 1}) {
    const auto [last, is_odd, total] = dc::accumulate(step, first, x, axis);
    const auto sums = dc::cumsum(x, axis);
    CHECK(dc::all_of(total == sums && is_odd == (sums % 2 == 1)));
    CHECK(dc::components(last)(dc::all, dc::all, 2).to_vector() == x.to_vector());
    CHECK(last.at(1202, 1204)[0] == x.at(1200 + 2 * axis, 1204 - 2 * axis));
  }
}

TEST_CASE("the state is as wide as the function makes it, and a scalar widens nothing") {
  const auto x = vec({8, 4, 0});
  const auto average = [](auto s, auto r) { return 0.5 * s + 0.5 * r; };
  const auto from_literal = dc::accumulate(average, 0, x);
  static_assert(holds<float, decltype(from_literal)>);
  CHECK(values(from_literal) == list{4, 4, 2});
  CHECK(values(dc::accumulate(average, 1, vec<int>({0, 0}))) == list{0.5, 0.25});
  static_assert(holds<double, decltype(dc::accumulate(direct_average, 0, x))>);
  CHECK(values(dc::accumulate(direct_average, 0, x, -1)) == list{4, 4, 2});
  const float kept = x.at(1) / 8;
  CHECK(values(dc::accumulate([=](auto s, auto r) { return kept * (s + r); }, 0, x)) ==
        list{4, 4, 2});
}

TEST_CASE("the state may be a vec or a tuple") {
  const auto fall = [](auto u, auto push) { return dc::vec(u[0] + u[1], u[1] + push); };
  CHECK(values(dc::components(dc::accumulate(fall, dc::vec(0, 1), vec({1, 1, -3})))) ==
        list{1, 2, 3, 3, 6, 0});

  const auto streak = [](auto state, auto x) {
    const auto [before, length] = state;
    return std::tuple(x, dc::where(x > before, length + 1, 0));
  };
  const auto [latest, rises] = dc::accumulate(streak, std::tuple(vec({0, 9}), 0),
                                              dc::array<float, 2>{{1, 2, 1}, {1, 2, 3}}, 1);
  static_assert(holds<float, decltype(latest)> && holds<int, decltype(rises)>);
  CHECK(values(latest) == list{1, 2, 1, 1, 2, 3});
  CHECK(values(rises) == list{1, 2, 0, 0, 1, 2});
}

TEST_CASE("accumulate refuses bad shapes and axes, and reports its function's errors") {
  const auto m = dc::ones<int>({2, 3});
  CHECK_ERROR(shape_error, "accumulate", dc::accumulate(scramble, dc::iota<int>(2), m, 0));
  CHECK_ERROR(bounds_error, "axis 2", dc::accumulate(scramble, 0, m, 2));
  const auto divide = [](auto s, auto x) { return s / x; };
  CHECK(values(dc::accumulate(divide, 12, vec<int>({2, 3}))) == list{6, 2});
  CHECK_ERROR(domain_error, "division by zero", dc::accumulate(divide, 12, vec<int>({2, 0})));
}
