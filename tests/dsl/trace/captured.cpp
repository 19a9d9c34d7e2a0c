#include "support/test.hpp"

namespace {

double global_scale = 1;

auto scaled_by(double scale, int shift) {
  return [=](auto x) { return dc::where(x > 0, scale * exp(x) + shift, std::sqrt(scale)); };
}

}  // namespace

TEST_CASE("captured scalars are parameters of one program") {
  const auto x = vec({-1, 1});
  const auto first = dc::broadcast(scaled_by(4, 1), x);
  static_assert(holds<float, decltype(first)>);
  check_close(values(first), {2, 4 * std::exp(1) + 1});
  check_close(values(dc::broadcast(scaled_by(9, 0), x)), {3, 9 * std::exp(1)});
  CHECK(dc::lift(scaled_by(9, 0))(-1.0) == 3);
}

TEST_CASE("a capture by reference is read when the expression is made") {
  int divisor = 2;
  const auto halve = [&](auto n) { return dc::where(divisor == 0, n, n / divisor); };
  const auto halves = dc::broadcast(halve, vec<int>({8, -7}));
  divisor = 0;
  CHECK(values(halves) == list{4, -3});
  CHECK(values(dc::broadcast(halve, vec<int>({8}))) == list{8});
}

TEST_CASE("dc::captured lets a lambda read a global") {
  global_scale = 3;
  CHECK(values(dc::broadcast(dc::captured([](auto x) { return x * global_scale; }), vec({2}))) ==
        list{6});
}

TEST_CASE("a captured function reads each argument once, and may return a tuple") {
  const float shift = std::stof("1");
  const auto both = [shift](auto x, auto y) {
    const auto sum = x + y;
    return std::pair(sum * sum * x + shift, std::exp(y * 0));
  };
  const auto e = dc::broadcast(both, vec({1, 2}), 3.0);
  CHECK(count_op(e, "load") == 1);
  const auto [a, b] = dc::eval(e);
  CHECK(values(a) == list{17, 51});
  CHECK(values(b) == list{1, 1});
}

TEST_CASE("a captured function may call lifted ones, which may branch") {
  const auto ramp = dc::lift([](auto x) { return x > 0 ? x : 0; });
  const float gain = std::stof("2");
  CHECK(values(dc::broadcast([=](auto x) { return gain * ramp(x - 1); }, vec({0, 3}))) ==
        list{0, 4});
}
