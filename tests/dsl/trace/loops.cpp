// dc::while_loop and dc::for_loop, against ordinary loops.
#include "support/test.hpp"

namespace {

constexpr auto root = [](auto a) {
  auto [x, step] = dc::while_loop(
      std::tuple(a, a), [](auto x, auto step) { return dc::abs(step) > 1e-6 * x; },
      [&](auto x, auto) {
        auto step = (x - a / x) / 2;
        return std::tuple(x - step, step);
      });
  return x;
};

constexpr auto collatz_steps = [](auto start) {
  return std::get<1>(dc::while_loop(
      std::tuple(start, 0), [](auto n, auto) { return n > 1; },
      [](auto n, auto steps) {
        if (n % 2 == 0) return std::tuple(n / 2, steps + 1);
        return std::tuple(3 * n + 1, steps + 1);
      }));
};

int plain_collatz_steps(int n) {
  int steps = 0;
  for (; n > 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return steps;
}

}  // namespace

TEST_CASE("each element leaves a loop in its own time, at every length") {
  for (const int length : {0, 1, 15, 16, 17, 255, 257, 1030}) {
    list expected;
    for (int n = 0; n < length; ++n) expected.push_back(plain_collatz_steps(n));
    CHECK(values(dc::broadcast(collatz_steps, dc::iota<int>(length))) == expected);
  }
  const auto roots = dc::broadcast(root, vec({4, 2, 1e10F, 1e-6F, nan_f}));
  static_assert(holds<float, decltype(roots)>);
  check_close(values(roots), {2, std::sqrt(2), 1e5, 1e-3, nan_f});
}

TEST_CASE("a function with loops works on plain numbers too") {
  CHECK(root(9.0) == doctest::Approx(3));
  CHECK(dc::lift(root)(9.0) == doctest::Approx(3));
  CHECK(collatz_steps(27) == 111);
  CHECK(dc::for_loop(4, 0, [](auto i, auto sum) { return sum + 0.5 * i; }) == 3.0);
}

TEST_CASE("states that start as literals take the types that the body gives") {
  const auto escape = [](auto re, auto im) {
    const auto c = dc::make_complex(re, im);
    return dc::while_loop(
        std::tuple(0.0, 0), [](auto z, auto n) { return n < 50 && dc::abs2(z) <= 4; },
        [&](auto z, auto n) { return std::tuple(z * z + c, n + 1); });
  };
  const auto [z, n] = dc::eval(dc::broadcast(escape, vec({0, 1, -1, 0.5}), vec({0, 0, 0, 0.5})));
  static_assert(holds<dc::complex<float>, decltype(z)> && holds<int, decltype(n)>);
  CHECK(values(n) == list{50, 3, 50, 5});
  CHECK(values(real(z)) == list{0, 5, 0, 3.28515625});

  const auto halved = [](auto x) {
    return dc::for_loop(2, 1, [&](auto, auto s) { return 0.5 * s + x; });
  };
  static_assert(holds<float, decltype(dc::broadcast(halved, vec({})))>);

  const auto constant = [](auto x) {
    return x * dc::for_loop(3, decltype(x)(1), [](auto, auto product) { return 2 * product; });
  };
  CHECK(values(dc::broadcast(constant, vec({1, 2}))) == list{8, 16});
}

TEST_CASE("loops nest, and read the states of those round them") {
  const auto triangle = [](auto count, auto weight) {
    return dc::for_loop(count, 0, [&](auto i, auto total) {
      return total + dc::for_loop(i, 0, [&](auto j, auto row) { return row + weight * i * j; });
    });
  };
  CHECK(values(dc::broadcast(triangle, vec<int>({-3, 0, 2, 3, 5}), 0.5F)) ==
        list{0, 0, 0, 1, 17.5});

  const auto of_literals = [](auto x) {
    return dc::for_loop(3, 0, [&](auto i, auto total) {
      return total + dc::for_loop(2, 0, [&](auto j, auto row) { return row + (i + j) * x; });
    });
  };
  CHECK(values(dc::broadcast(of_literals, vec({1, 2}))) == list{9, 18});
}

TEST_CASE("a loop in an untaken branch does not run") {
  const auto halvings = [](auto x) {
    const auto count = [&] {
      return std::get<1>(dc::while_loop(
          std::tuple(x, 0), [](auto y, auto) { return !(y < 1); },
          [](auto y, auto n) { return std::tuple(y / 2, n + 1); }));
    };
    if (isinf(x) || isnan(x)) return decltype(count())(-1);
    return count();
  };
  CHECK(values(dc::broadcast(halvings, vec({8, inf, 0, nan_f}))) == list{4, -1, 0, -1});
}

TEST_CASE("a finished element raises no error, and one at work does") {
  const auto gcd = [](auto a, auto b) {
    return std::get<0>(dc::while_loop(
        std::tuple(a, b), [](auto, auto y) { return y != 0; },
        [](auto x, auto y) { return std::tuple(y, x % y); }));
  };
  CHECK(values(dc::broadcast(gcd, vec<int>({12, 7, 55, 0}), vec<int>({18, 0, 89, 0}))) ==
        list{6, 7, 1, 0});

  // The quotient reads no state, but must not be computed ahead of the loop.
  const auto repeated = [](auto count, auto divisor) {
    return dc::for_loop(count, 0, [&](auto, auto sum) { return sum + 12 / divisor; });
  };
  CHECK(values(dc::broadcast(repeated, vec<int>({2, 0}), vec<int>({3, 0}))) == list{8, 0});
  CHECK_ERROR(domain_error, "division by zero",
              dc::eval(dc::broadcast(repeated, vec<int>({2, 1}), vec<int>({3, 0}))));

  // With the 0 that stands in for a fault, these would never end.
  const auto climb = [](auto divisor) {
    const auto step = 12 / divisor;
    return dc::while_loop(divisor, [](auto x) { return x < 20; }, [&](auto x) { return x + step; });
  };
  CHECK_ERROR(domain_error, "division by zero", dc::eval(dc::broadcast(climb, vec<int>({3, 0}))));
}

TEST_CASE("a loop's math is that of any other function") {
  const auto kepler = [](auto mean, auto e) {
    return dc::for_loop(
        12, mean, [&](auto, auto x) { return x - (x - e * sin(x) - mean) / (1 - e * cos(x)); });
  };
  const dc::array mean = dc::linspace(0.1, 6.0, 37);
  const dc::array solved = dc::broadcast(kepler, mean, 0.5);
  CHECK(dc::allclose(solved - 0.5 * sin(solved), mean, 1e-14, 0));
  const auto quick = dc::fast(kepler)(dc::cast<float>(mean), 0.5);
  CHECK(dc::allclose(quick, solved, 1e-4));
  CHECK(count_op(quick, "loop") == 1);

  const auto softened = dc::stable(
      [](auto x) { return dc::for_loop(2, x, [](auto, auto y) { return log(1 + exp(y)); }); });
  CHECK(values(softened(vec({1000}))) == list{1000});
}

TEST_CASE("a lambda with captures has loops too") {
  const double tolerance = vec<double>({1e-6}).at(0);
  const int count = 3;
  const auto f = [=](auto a) {
    const auto x = dc::while_loop(
        a, [=](auto x) { return abs(x * x - a) > tolerance * a; },
        [=](auto x) { return (x + a / x) / 2; });
    return dc::for_loop(count, 0, [=](auto i, auto sum) { return sum + i * x; });
  };
  const auto result = dc::broadcast(f, vec({4, 9}));
  static_assert(holds<float, decltype(result)>);
  check_close(values(result), {6, 9}, 1e-5);
  check_close(values(dc::grad(f)(vec({4, 9}))), {0.75, 0.5}, 1e-4);

  const auto leaky = [=](auto a) {
    double time = tolerance;
    return dc::for_loop(count, a, [&](auto, auto x) { return x + (time += 1); });
  };
  CHECK_ERROR(domain_error, "assigns to a variable outside it", dc::broadcast(leaky, vec({1})));
}

TEST_CASE("derivatives go through the iterations") {
  check_close(values(dc::grad(root)(vec<double>({4, 2}))), {0.25, 0.5 / std::sqrt(2)}, 1e-10);

  const auto power = [](auto x, auto n) {
    return dc::for_loop(n, 1, [&](auto, auto product) { return product * x; });
  };
  const auto n = vec<int>({0, 1, 2, 5});
  CHECK(values(dc::grad(power)(2.F, n)) == list{0, 1, 4, 80});
  CHECK(values(dc::grad(dc::grad(power))(2.F, n)) == list{0, 0, 2, 160});

  // A slope takes two rounds to reach `c`, and the first root is of a constant 0.
  const auto chain = [](auto x, auto y) {
    return std::get<2>(dc::for_loop(4, std::tuple(x, 0, 0), [&](auto, auto a, auto b, auto c) {
      return std::tuple(a, a * y, c + sqrt(b));
    }));
  };
  const auto all = dc::value_and_grad<0, 1>(chain)(vec({4}), vec({9}));
  const auto [value, by_x, by_y] = dc::eval(all);
  check_close({value.at(0), by_x.at(0), by_y.at(0)}, {18, 2.25, 1});
  CHECK(count_op(all, "loop") == 1);
}

TEST_CASE("a body may take derivatives, and a loop of those has one") {
  const auto cube_root = [](auto a) {
    const auto miss = [](auto x, auto target) { return x * x * x - target; };
    return dc::for_loop(30, a, [&](auto, auto x) {
      const auto [value, slope] = dc::value_and_grad(miss)(x, a);
      return x - value / slope;
    });
  };
  const auto [x, slope] = dc::eval(dc::value_and_grad(cube_root)(vec<double>({8, 27})));
  check_close(values(x), {2, 3}, 1e-14);
  check_close(values(slope), {1.0 / 12, 1.0 / 27}, 1e-14);
}

TEST_CASE("an operation with a loop runs in order") {
  const auto add = [](auto a, auto b) {
    return dc::for_loop(b, a, [](auto, auto sum) { return sum + 1; });
  };
  CHECK(dc::reduce(add, 0, vec<int>({3, -1, 4})) == 7);
}

TEST_CASE("a loop with a cap ends by its condition or at the cap, whichever comes first") {
  const auto halvings = [](auto x, auto cap) {
    return std::get<1>(dc::while_loop(
        std::tuple(x, 0), [&](auto y, auto n) { return y > 1 && n < cap; },
        [](auto y, auto n) { return std::tuple(y >> 1, n + 1); }));
  };
  const dc::array powers = dc::iota<int>(14), caps = dc::iota<int>(15) - 2;
  const dc::array x = 1 << powers;
  CHECK(values(dc::broadcast(halvings, x, dc::row(caps))) ==
        values(min(powers, max(dc::row(caps), 0))));
}
