// Reductions of tuples, and several values for several destinations.
#include "support/test.hpp"

namespace tuple_tests {

constexpr auto paired = [](auto a, auto b) { return std::tuple(a, b); };

}  // namespace tuple_tests

using namespace tuple_tests;

TEST_CASE("the mean of a loss and its slopes takes one pass") {
  const auto error = [](auto a, auto b, auto t, auto y) { return dc::abs2(a * t + b - y); };
  const auto t = vec({0, 1, 2});
  const auto losses = dc::value_and_grad<0, 1>(error)(1.0, 0.5, t, 2 * t);
  const auto used = counted([&] {
    const auto [loss, by_a, by_b] = dc::mean(losses);
    check_close({loss, by_a, by_b}, {2.75 / 3, -7.0 / 3, -1});
  });
  CHECK(used.kernels == 1);
}

TEST_CASE("each member of a tuple reduces as it would alone") {
  for (const auto& shape : {std::pair{1, 1}, {3, 2049}, {2049, 3}, {17, 70'001}}) {
    CAPTURE(shape.second);
    const auto [rows, columns] = shape;
    const dc::array x = dc::rng(1).normal<float>({rows, columns});
    const dc::array n = dc::rng(2).integers<std::int8_t>(-100, 100, {rows, columns});
    const auto both = dc::broadcast(paired, x, n);
    for (const int axis : {0, 1}) {
      const auto [sums, totals] = dc::sum(both, dc::drop(axis));
      CHECK(dc::allclose(sums, dc::sum(x, dc::drop(axis)), 1e-5, 1e-4));
      CHECK(totals.to_vector() == dc::sum(n, dc::drop(axis)).to_vector());
      CHECK(totals.strides()[0] == 1);
    }
    CHECK(dc::argmax(both) == std::tuple(dc::argmax(x), dc::argmax(n)));
    const auto [of_x, of_n] = dc::var(both, dc::ddof(0));
    check_close({of_x, of_n}, {dc::var(x, dc::ddof(0)), dc::var(n, dc::ddof(0))});
  }
  const auto nothing = dc::empty<float>({0});
  CHECK_ERROR(domain_error, "empty",
              dc::argmax(dc::broadcast(paired, nothing, dc::cast<std::int8_t>(nothing))));
}

TEST_CASE("an operation of one's own combines whole tuples") {
  const auto widen = [](auto a, auto b) {
    const auto [low, high] = a;
    const auto [other_low, other_high] = b;
    return std::tuple(dc::min(low, other_low), dc::max(high, other_high));
  };
  const dc::array x = dc::rng(3).normal<float>({5000});
  const auto ranges = dc::broadcast(paired, x, x);
  CHECK(dc::reduce(widen, dc::tuple(inf, -inf), ranges) ==
        std::tuple(dc::minimum(x), dc::maximum(x)));
  CHECK(std::get<1>(dc::scan(widen, dc::tuple(inf, -inf), ranges)).at(99) ==
        dc::maximum(x(dc::range(0, 100))));
}

TEST_CASE("assign takes a value for each destination, and reads before it writes") {
  const auto x = vec({1, 2});
  const auto y = vec({10, 20});
  CHECK(counted([&] { dc::assign(dc::tie(x, y), y, x + y); }).kernels == 1);
  CHECK(values(x) == list{10, 20});
  CHECK(values(y) == list{11, 22});
  const auto wide = vec<double>({0, 0});
  dc::assign(dc::tie(x, wide), dc::reverse(x), 0.1);
  CHECK(values(x) == list{20, 10});
  CHECK(values(wide) == list{0.1, 0.1});
}
