// nvcc spells a type as it first met it. These results come first from lambdas that are then out of
// scope, and have types that no other test uses.
#include "support/test.hpp"

namespace result_type_tests {

using shorts = dc::array<std::int16_t, 5>;

auto from_tuples(const shorts& x) {
  return std::get<0>(dc::eval(dc::broadcast([](auto v) { return std::tuple(v * 0.5, v); }, x)));
}

auto from_recurrence(const shorts& x) {
  return dc::accumulate([](auto s, auto v) { return 0.5 * s + v; }, 0,
                        dc::reshape(x, {2, 1, 1, 1, 1, 1}));
}

auto from_sort(const shorts& x) {
  return dc::sort(dc::broadcast([](auto v) { return v * -0.5F; }, x), 0);
}

TEST_CASE("a result's type may be named far from the lambda that made it") {
  const shorts x = dc::reshape(2 + 2 * dc::iota<std::int16_t>(2), {2, 1, 1, 1, 1});
  const dc::array<double, 5> halves = from_tuples(x);
  const dc::array<double, 6> states = from_recurrence(x);
  const dc::array<const float, 5> sorted = from_sort(x);
  CHECK(values(halves) == list{1, 2});
  CHECK(values(states) == list{2, 5});
  CHECK(values(sorted) == list{-2, -1});
}

}  // namespace result_type_tests
