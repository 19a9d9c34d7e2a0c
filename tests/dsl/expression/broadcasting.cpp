#include "support/julia.hpp"

namespace {

auto odd_numbers() {
  const dc::array<int, 1> local{0, 1, 2};
  return 2 * local + 1;
}

}  // namespace

TEST_CASE("shapes and values agree with Julia's") {
  for (const julia_case& julia : julia_cases()) {
    CAPTURE(julia.line);
    with_counting_array(julia.a, [&](const auto& a) {
      with_counting_array(julia.b, [&](const auto& b) {
        if (julia.is_error) {
          CHECK_THROWS_AS((void)(100 * a + b), dc::shape_error);
          return;
        }
        const dc::array result = 100 * a + b;
        CHECK(shape_of(result) == julia.shape);
        CHECK(values(result) == julia.values);
      });
    });
  }
}

TEST_CASE("a shape error shows both shapes, and suggests dc::row") {
  const auto m = dc::zeros<float>({1000, 3});
  CHECK_THROWS_WITH_AS(
      (void)(m + dc::ones<float>({3})),
      "dotcast::broadcast: shapes (1000, 3) and (3) do not fit on axis 0 (1000 against 3).\n"
      "Axes line up from the first; to apply the vector along each row, write dc::row(v).",
      dc::shape_error);
  CHECK_THROWS_WITH(
      (void)(m + dc::ones<float>({4})),
      "dotcast::broadcast: shapes (1000, 3) and (4) do not fit on axis 0 (1000 against 4).");
  CHECK_ERROR(shape_error, "overflows",
              dc::zeros<float>({1L << 40, 1}) + dc::zeros<float>({1, 1L << 40}));
}

TEST_CASE("operators, math and nested broadcasts fuse into one kernel") {
  const auto a = vec({0, 1});
  const auto b = vec({2, 3});
  const auto e =
      dc::broadcast([](auto x, auto y) { return x > y ? x : y; }, exp(a) * b + 1, 5 - std::abs(-b));
  dc::array<float, 1> result;
  const auto used = counted([&] { result = e; });
  CHECK(used.kernels == 1);
  CHECK(used.allocations == 1);
  check_close(values(result), {3, 3 * std::exp(1) + 1});
  CHECK(values(!(a > 0) || b >= 4) == list{1, 0});
  static_assert(!std::is_convertible_v<decltype(a == b), bool>);
}

TEST_CASE("an expression owns what it reads") { CHECK(values(odd_numbers()) == list{1, 3, 5}); }

TEST_CASE("an expression whose array was written is stale, unless it is live") {
  const auto u = vec({1, 2});
  const auto next = vec({5, 7});
  const auto change = next - u;
  dc::assign(u, next);
  CHECK_ERROR(stale_error, "dc::live", dc::eval(change));
  CHECK_ERROR(stale_error, "dc::eval", dc::assign(next, dc::reverse(change)));
  CHECK(values(dc::live(change)) == list{0, 0});
}

TEST_CASE("every length of contiguous data is computed to its end and no further") {
  const dc::array<float, 1> x = dc::iota<float>(2100);
  for (const dc::index length :
       {0, 1, 3, 4, 5, 15, 16, 17, 33, 255, 256, 257, 1023, 1024, 1025, 2099}) {
    const dc::array<float, 1> out = dc::zeros<float>({2100});
    out(dc::range(0, length)) = x(dc::range(0, length)) + 1;
    list expected(2100);
    std::iota(expected.begin(), expected.begin() + length, 1.0);
    CHECK(values(out) == expected);
  }
}

namespace {

// dotcast has functions of these names for its own use.
template <class E>
int tree_of(E&& /*e*/) {
  return 1;
}
int generated(const char* /*name*/, const dc::array<float, 1>& /*a*/,
              std::array<dc::index, 1> /*shape*/) {
  return 2;
}

}  // namespace

TEST_CASE("a user's calls on an expression never find dotcast's internals") {
  CHECK(tree_of(vec({1}) + 1) == 1);
  CHECK(generated("", vec({1}) + 1, std::array{dc::index{1}}) == 2);
}
