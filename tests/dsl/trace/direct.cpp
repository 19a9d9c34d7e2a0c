#include "support/test.hpp"

namespace direct_tests {

struct particle {
  float mass, speed;
  short charge;
};

struct scaler {
  float gain;
  DOTCAST_HOST_DEVICE float operator()(float x) const { return gain * x; }
};

DOTCAST_FN(collatz_steps, (auto n, int limit)) {
  int steps = 0;
  for (; n != 1 && steps < limit; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return steps;
}

DOTCAST_FN(twice_the_steps, (int n)) { return 2 * collatz_steps(n, 1000); }
DOTCAST_FN(growth, (auto x)) { return exp(x) + pow(x, 2); }
DOTCAST_FN(floored, (int x, int y)) { return dc::tuple(fld(x, y), mod(x, y)); }
DOTCAST_FN(launch, (float mass)) { return particle{mass, 3, -1}; }
DOTCAST_FN(energy, (particle p, particle frame)) {
  return p.mass * abs2(p.speed - frame.speed) / 2 + p.charge;
}

dc::array<float, 1> shifted(const dc::array<float, 1>& x, float shift) {
  return dc::broadcast([=] DOTCAST_HD(float value) { return value + shift; }, x);
}

dc::array<float, 1> halved_until_small(const dc::array<float, 1>& x) {
  return dc::broadcast(
      [] DOTCAST_HD(float value) {
        while (value > 1) value /= 2;
        return value;
      },
      x);
}

}  // namespace direct_tests

using namespace direct_tests;

TEST_CASE("DOTCAST_FN loops on data, and calls another") {
  CHECK(values(dc::broadcast(collatz_steps, vec<long>({1, 6, 27}), 100)) == list{0, 8, 100});
  CHECK(values(dc::broadcast(twice_the_steps, vec<int>({27})) + 1) == list{223});
}

TEST_CASE("math in DOTCAST_FN is dotcast's, for every number type") {
  const auto real = dc::broadcast(growth, vec({2}));
  static_assert(holds<float, decltype(real)>);
  check_close(values(real), {std::exp(2) + 4});
  const dc::complex<double> turned =
      dc::broadcast(growth, vec<dc::complex<double>>({{0, 1}})).at(0);
  check_close({turned.real(), turned.imag()}, {std::cos(1) - 1, std::sin(1)}, 1e-14);
}

TEST_CASE("marked lambdas and function objects are direct, with or without state") {
  CHECK(values(shifted(vec({1, 2}), 10)) == list{11, 12});
  CHECK(values(halved_until_small(vec({12}))) == list{0.75});
  CHECK(values(dc::broadcast(dc::direct(scaler{3}), vec({1, 2}))) == list{3, 6});
}

TEST_CASE("structs are elements, scalars and results") {
  const dc::array particles = dc::broadcast(launch, vec({2, 4, 6}));
  CHECK(particles.at(1).mass == 4);
  CHECK(values(dc::broadcast(energy, dc::reverse(particles), particle{0, 1, 0})) == list{11, 7, 3});
  CHECK(dc::reverse(particles).to_vector()[0].mass == 6);
}

TEST_CASE("a direct function returns tuples, and reports a division by zero in fld") {
  const auto [quotients, rests] = dc::eval(dc::broadcast(floored, vec<int>({7, -7}), 2));
  CHECK(values(quotients) == list{3, -4});
  CHECK(values(rests) == list{1, 1});
  CHECK_ERROR(domain_error, "division by zero", dc::eval(dc::broadcast(floored, vec<int>({7}), 0)));
}

namespace {

constexpr auto kinked = [](auto x, auto a) {
  if (x < 0) return -x;
  return dc::for_loop(3, x, [&](auto, auto y) { return a * y * x; });
};

constexpr auto look_up = [](auto table, auto i) { return table[i]; };

DOTCAST_FN(calls_lifted, (float x, dc::span<float> scale)) {
  const auto [value, slope] = dc::value_and_grad<0>(kinked)(x, 1.F);
  const auto first = dc::lift(look_up)(scale, x > 5 ? 1 : 0);
  return first * (value + slope) + dc::lift(kinked)(x, 0.F);
}

}  // namespace

TEST_CASE("a direct function calls lifted ones") {
  const auto scale = dc::ref(vec({10}));
  CHECK(values(dc::broadcast(calls_lifted, vec({2, -3}), scale)) == list{480, 23});
  CHECK_ERROR(bounds_error, "index 1 is outside",
              dc::eval(dc::broadcast(calls_lifted, vec({6}), scale)));
}
