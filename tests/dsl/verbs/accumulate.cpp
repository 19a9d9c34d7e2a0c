// dc::accumulate, against plain loops.
#include "support/test.hpp"

namespace {

/// Neither associative nor commutative, and exact.
constexpr auto scramble = [](auto s, auto x) { return (3 * s + x) % 1009; };

DOTCAST_FN(direct_average, (double s, float x)) { return 0.5 * s + 0.5 * x; }

}  // namespace

TEST_CASE("a recurrence runs in order along any axis, at any length and alignment") {
  const dc::array all = dc::rng(1).integers<int>(0, 100, {300, 304});
  for (const dc::index lines : {0, 1, 33, 259}) {
    for (const dc::index length : {0, 1, 15, 16, 17, 37, 290}) {
      for (const int axis : {0, 1}) {
        const auto part =
            all(dc::range(0, axis == 0 ? length : lines),
                dc::range(lines % 2 * 4 - lines / 259,
                          lines % 2 * 4 - lines / 259 + (axis == 0 ? lines : length)));
        const std::vector<int> x = part.to_vector();
        std::vector<int> expected(x.size());
        for (dc::index line = 0; line < lines; ++line) {
          int state = static_cast<int>(line);
          for (dc::index i = 0; i < length; ++i) {
            const dc::index at = axis == 0 ? i * lines + line : line * length + i;
            expected[at] = state = scramble(state, x[at]);
          }
        }
        CHECK(dc::accumulate(scramble, dc::iota<int>(lines), part, axis).to_vector() == expected);
      }
    }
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
