#include <climits>
#include <numbers>

#include "support/test.hpp"

namespace {

constexpr auto square = [](auto x) { return x * x; };

template <class T>
constexpr T cube(T x) {
  return x * square(x);
}

/// Compares the lifted function with the plain call.
template <class F>
void check_like_plain(F f, const std::vector<double>& inputs) {
  list expected;
  for (const double x : inputs) expected.push_back(f(x));
  check_close(values(dc::broadcast(f, dc::from(inputs))), expected, 1e-14);
}

}  // namespace

TEST_CASE("logloss is one kernel and one allocation, and matches long double") {
  dc::rng rng(42);
  const dc::array t = rng.uniform<float>({150'001});
  const dc::array w = rng.uniform<float>({150'001});
  dc::array<float, 1> loss;
  const auto used = counted([&] { loss = dc::broadcast(logloss, t, w); });
  CHECK(used.kernels == 1);
  CHECK(used.allocations == 1);
  list expected = values(w);
  const list labels = values(t);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    expected[i] = static_cast<double>(labels[i] * std::log1p(std::exp(-1.0L * expected[i])) +
                                      (1 - labels[i]) * std::log1p(std::exp(1.0L * expected[i])));
  }
  check_close(values(loss), expected, 2e-6);
}

TEST_CASE("branches, early returns, reassignment and constant loops are traced") {
  check_like_plain(
      [](auto x) -> decltype(x) {
        if (x < -2) return 7;
        if (x > 0 && x < 1) x *= 10;
        if (!(x < 3) || x == -1) return -x;
        decltype(x) total = 0;
        for (int k = 1; k <= 3; ++k) total += k > 1 && x > 2 ? x / k : cube(x);
        return total++;
      },
      {-3, -1, -0.5, 0, 0.25, 0.5, 1.5, 2.5, 4, nan_f});
}

TEST_CASE("std:: math, nested lambdas and literals of the traced type") {
  check_like_plain(
      [](auto x) {
        using T = decltype(x);
        using std::sin;
        const T quarter = T(1) / T(2) * T(0.5);
        return std::exp(x) * quarter + sin(x) / std::sqrt(2 * std::acos(T(-1))) + std::pow(x, 3) +
               std::max(x, square(x)) + std::abs(x) * std::numbers::pi;
      },
      {-1.5, 0.1, 2});
}

TEST_CASE("equal steps are merged, unused ones dropped, and the order of statements is forgotten") {
  const auto x = vec({1, 2});
  CHECK(count_op(dc::broadcast(logloss, x, x), "exp") == 1);
  const auto one_way = [](auto v) {
    const auto a = sin(v);
    [[maybe_unused]] const auto unused = tan(v);
    const auto b = cos(v);
    return a - b;
  };
  const auto other_way = [](auto v) {
    const auto b = cos(v);
    const auto a = sin(v);
    return a - b;
  };
  CHECK(dc::explain(dc::broadcast(one_way, x)).text() ==
        dc::explain(dc::broadcast(other_way, x)).text());
}

TEST_CASE("an untaken branch raises no error, and its costly steps are guarded") {
  const auto x = vec<int>({7, 7, INT_MIN, -7});
  const auto y = vec<int>({0, 2, -1, 2});
  const list expected{0, 3, INT_MIN, -3};
  CHECK(values(dc::broadcast([](auto a, auto b) { return b == 0 ? 0 : a / b; }, x, y)) == expected);
  CHECK(values(dc::where(y == 0, 0, x / y)) == expected);
  CHECK(values(y != 0 && x % y == 0) == list{0, 0, 1, 0});
  CHECK_ERROR(domain_error, "division by zero", values(x / y));

  const auto rare =
      dc::broadcast([](auto v) { return v > 100 ? tgamma(v / 50) : v; }, vec({1, 200}));
  CHECK(dc::explain(rare).text().find(" if %") != std::string::npos);
  check_close(values(rare), {1, 6});
}

TEST_CASE("integers and bool keep their types, and only widen") {
  const auto i = vec<int>({-1, 3});
  const auto mixed =
      dc::broadcast([](auto n, auto x) { return n > 0 ? n : x; }, i, vec({0.5, 0.5}));
  CHECK(values(mixed) == list{0.5, 3});
  static_assert(!std::is_convertible_v<double, dc::traced<int>>);
  static_assert(!std::is_convertible_v<dc::traced<double>, dc::traced<float>>);

  const auto is_odd =
      dc::broadcast([](auto n, auto flag) { return n > 0 && flag; }, i, vec<bool>({true, true}));
  static_assert(holds<bool, decltype(is_odd)>);
  CHECK(values(is_odd) == list{0, 1});
  CHECK(values(dc::broadcast([](auto n) { return n + INT_MAX; }, i)) ==
        list{INT_MAX - 1, INT_MIN + 2});
}

TEST_CASE("numeric_limits and dc::number_t see through a tracer") {
  const auto limits = [](auto x) {
    static_assert(std::is_floating_point_v<dc::number_t<decltype(x)>>);
    return x > 0 ? x * std::numeric_limits<decltype(x)>::epsilon()
                 : -std::numeric_limits<decltype(x)>::infinity();
  };
  CHECK(values(dc::broadcast(limits, vec({1, -1}))) == list{0x1p-23, -inf});
}

TEST_CASE("a scalar argument keeps its precision, but never widens the array") {
  const auto step =
      dc::broadcast([](auto x, auto beta) { return (1 - beta) * x; }, vec({1}), 1 - 0x1p-40);
  static_assert(holds<float, decltype(step)>);
  CHECK(values(step) == list{0x1p-40});
  CHECK(dc::explain(step).text().find("double") == std::string::npos);
}

TEST_CASE("a [=] lambda that captures nothing may branch") {
  CHECK(values(dc::broadcast([=](auto x) { return x > 0 ? x : 0; }, vec({-1, 2}))) == list{0, 2});
}

TEST_CASE("min, max, abs and clamp do not branch") {
  const auto folded = [](auto x) {
    for (int k = 0; k < 10; ++k) x = std::clamp(std::min(abs(x - 1), x + 9), 0.5, 50.0);
    return x;
  };
  CHECK(values(dc::broadcast(folded, vec({30}))) == list{20});
}

TEST_CASE("several branches in one expression trace alike in every compiler") {
  check_like_plain(
      [](auto x) {
        auto total = (x > 0 ? x : 1) + (x > 1 ? 2 * x : 3) * (x > 2 ? -x : 5);
        total += x > 3 ? x : 0;
        return total;
      },
      {-1, 0.5, 1.5, 2.5, 3.5});
}

TEST_CASE("dc::lift computes one program on arrays, scalars and tracers") {
  static constexpr auto ratio = dc::lift([](auto a, auto b) { return a / b; });
  CHECK(ratio(7, 2) == 3);
  CHECK_THROWS_AS(ratio(7, 0), dc::domain_error);
  CHECK(values(ratio(vec({7}), 2)) == list{3.5});
  CHECK(values(dc::broadcast([](auto x) { return ratio(x, 4) + 1; }, vec({2}))) == list{1.5});
}

TEST_CASE("a literal that takes a variable's place can be computed with and branched on") {
  const auto reset = [](auto x) {
    if (x < 0) x = 4;
    return sqrt(x) > 1 ? x : -x;
  };
  CHECK(values(dc::broadcast(reset, vec({-1, 0.25, 9}))) == list{4, -0.25, 9});
  const auto clipped = [](auto x) { return logloss(0.25, x > 0 ? x : 0); };
  check_close(values(dc::broadcast(clipped, vec({-1, 2}))),
              {logloss(0.25, 0.0), logloss(0.25, 2.0)});
}
