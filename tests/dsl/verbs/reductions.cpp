#include <complex>

#include "support/julia.hpp"

TEST_CASE("sums over axis 0 agree with Julia's") {
  for (const julia_case& julia : julia_cases()) {
    if (julia.is_error || julia.shape.empty()) continue;
    CAPTURE(julia.line);
    // Trailing axes of length 1 change nothing, and leave one rank to compile.
    const auto padded = [](lengths shape) {
      shape.resize(4, 1);
      dc::array<double, 4> made;
      with_counting_array(shape, [&]<class A>(const A& a) {
        if constexpr (A::rank == 4) made = a;
      });
      return made;
    };
    CHECK(values(dc::sum(100 * padded(julia.a) + padded(julia.b), dc::dims(0))) == julia.sums);
  }
}

TEST_CASE("dims keeps an axis, drop removes it, and on_device gives rank 0") {
  const dc::array<float, 2> m{{1, 2, 3}, {4, 5, 6}};
  CHECK(dc::sum(m) == 21);
  CHECK(shape_of(dc::sum(m, dc::dims(-1))) == lengths{2, 1});
  CHECK(values(dc::sum(m, dc::drop(0))) == list{5, 7, 9});
  CHECK(dc::sum(m, dc::on_device).at() == 21);
  CHECK(dc::prod(m) == 720);
  CHECK(counted([&] { CHECK(dc::mean(m * m) == doctest::Approx(91.0 / 6)); }).allocations == 0);
  CHECK_ERROR(bounds_error, "axis 2", dc::sum(m, dc::dims(2)));
  CHECK_ERROR(bounds_error, "twice", dc::sum(m, dc::dims(0, -2)));
}

TEST_CASE("small types accumulate in wide ones") {
  CHECK(dc::sum(dc::fill(std::int8_t{-100}, {1000})) == -100'000);
  CHECK(dc::sum(dc::ones<dc::half>({5001})) == 5001);
  CHECK(dc::mean(vec<int>({1, 2})) == 1.5);
  CHECK(std::complex<float>(dc::sum(vec<dc::complex<float>>({{1, 2}, {3, -4}}))) ==
        std::complex<float>(4, -2));
  const auto mask = vec<bool>({true, false, true});
  CHECK(dc::count(mask) == 2);
  CHECK(dc::any_of(mask));
  CHECK_FALSE(dc::all_of(mask));
}

TEST_CASE("float sums stay accurate, and repeat bit for bit") {
  constexpr dc::index n = (1 << 24) + 1;
  CHECK(is_close(dc::sum(dc::fill(0.1F, {n})), 0.1F * static_cast<long double>(n), 1e-7));
  CHECK(is_close(dc::sum(dc::fill(0.1, {n})), 0.1 * static_cast<long double>(n), 3e-16));
  const dc::array x = dc::rng(1).normal<float>({3'000'001});
  const float first = dc::sum(x);
  for (int again = 0; again < 5; ++again) CHECK(dc::sum(x) == first);
  CHECK(dc::sum(vec<double>({1, inf, 2})) == inf);
}

TEST_CASE("reductions of nothing") {
  const auto none = dc::empty<float>({2, 0});
  CHECK(values(dc::sum(none, dc::dims(1))) == list{0, 0});
  CHECK(dc::sum(none, dc::dims(0)).size() == 0);
  CHECK(dc::prod(none) == 1);
  CHECK(std::isnan(dc::mean(none)));
  CHECK(dc::logsumexp(none) == -inf);
  CHECK_ERROR(domain_error, "empty", dc::minimum(none));
  CHECK_ERROR(domain_error, "empty", dc::argmin(none));
}

TEST_CASE("NaN propagates, and the first NaN or tie wins") {
  CHECK(dc::argmin(vec({4, nan_f, 9, nan_f})) == 1);
  CHECK(dc::argmin(vec({inf, inf})) == 0);
  CHECK(std::isnan(dc::minimum(vec({4, nan_f, -9}))));
  CHECK(dc::maximum(vec({-4, -2})) == -2);
  CHECK(dc::argmin(dc::transpose(dc::array<float, 2>{{5, 0}, {0, 5}, {5, 5}})) == 1);
}

TEST_CASE("variance survives a large mean") {
  const auto x = vec({30001, 30002, 30006});
  CHECK(dc::var(x, dc::ddof(0)) == doctest::Approx(4.6666667).epsilon(1e-7));
  CHECK(dc::var(x) == 7);
  CHECK(dc::stddev(x) == doctest::Approx(std::sqrt(7.0)));
  CHECK(std::isnan(dc::var(vec({1}))));
  const dc::array<float, 1> many = 1e6 + dc::iota<float>(1'000'001);
  CHECK(is_close(dc::var(many), 1'000'001.0L * 1'000'002 / 12, 1e-6));
}

TEST_CASE("logsumexp neither overflows nor underflows") {
  CHECK(dc::logsumexp(vec({1000, 1000, -inf})) == doctest::Approx(1000 + std::log(2)));
  CHECK(dc::logsumexp(vec({1, inf})) == inf);
  CHECK(std::isnan(dc::logsumexp(vec({inf, nan_f}))));
  const dc::array<float, 1> falling = -2000 - dc::iota<float>(100'000);
  CHECK(dc::logsumexp(dc::reverse(falling)) ==
        doctest::Approx(-2000 - std::log1p(-std::exp(-1))).epsilon(1e-7));
}

TEST_CASE("allclose is NumPy's") {
  CHECK(dc::allclose(vec({1, inf, 0}), vec({1.000001F, inf, 1e-9F})));
  CHECK_FALSE(dc::allclose(vec({1, 1}), vec({1.001F, 1})));
  CHECK_FALSE(dc::allclose(vec({1}), vec({inf})));
  CHECK_FALSE(dc::allclose(vec({nan_f}), vec({nan_f})));
}

TEST_CASE("a scan takes its type from its elements, not from a literal 0") {
  const auto x = vec<std::int64_t>({5'000'000'000, 1});
  CHECK(dc::cumsum(x, 0).at(1) == 5'000'000'001);
  CHECK(dc::scan([](auto a, auto b) { return a + b; }, 0, x, 0).at(1) == 5'000'000'001);
  CHECK(values(dc::cumprod(vec({2, 3, 4}))) == list{2, 6, 24});
}

TEST_CASE("a long float scan is accurate, and repeats bit for bit") {
  constexpr dc::index n = 5'000'003;
  const dc::array x = dc::rng(2).uniform<float>({n});
  const list sums = values(dc::cumsum(x));
  list expected = values(x);
  std::partial_sum(expected.begin(), expected.end(), expected.begin());
  check_close(sums, expected, 1e-7);
  CHECK((values(dc::cumsum(x)) == sums));
}

TEST_CASE("a float scan takes a special value at any place, and leaves the sums before it alone") {
  constexpr std::size_t n = 50;
  constexpr float huge = std::numeric_limits<float>::max();
  for (const float special : {0.0F, -inf, nan_f, huge}) {
    for (std::size_t place = 0; place + 3 < n; ++place) {
      // The sum leaves the range of float, and comes back.
      std::vector<float> x(n, special == huge ? 0 : 1);
      x[place] = x[place + 1] = special;
      x[place + 2] = special == huge ? -huge : 1;
      const std::vector<float> sums = dc::cumsum(dc::from(x)).to_vector();
      double total = 0;
      for (std::size_t i = 0; i < n; ++i) {
        total += x[i];
        const float expected = total > huge ? inf : static_cast<float>(total);
        REQUIRE((std::isnan(expected) ? std::isnan(sums[i]) : sums[i] == expected));
      }
    }
  }
}

TEST_CASE("on the CPU, running sums of positive floats never fall, and a zero leaves them") {
  const auto z = dc::rng(3).normal<float>({300, 77}).to(dc::cpu);
  const dc::array weights = dc::where(z > -0.5, exp(12 * z), 0);
  const auto steps = dc::diff(dc::cumsum(weights, 1), 1);
  const auto added = weights(dc::all, dc::range(1, dc::end));
  CHECK(dc::all_of(dc::where(added == 0, steps == 0, steps >= 0)));
}
