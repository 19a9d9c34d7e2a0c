#include "support/random_views.hpp"

using dc::end, dc::range;

TEST_CASE("assignment rebinds a name, and writes through a view") {
  dc::array<float, 1> a{1, 2, 3};
  const auto old = a;
  a = a + 1;
  CHECK(values(old) == list{1, 2, 3});
  const auto shared = a;
  a(range(0, 2)) = 9;
  a(range(2, 3)) = old(range(0, 1));
  a *= 2;
  CHECK(values(shared) == list{18, 18, 2});
}

TEST_CASE("a destination never grows, and is never stretched") {
  const auto a = vec({1});
  CHECK_ERROR(shape_error, "never grows", a += vec({1, 2}));
  const auto stretched = dc::wrap(a.data(), {4}, a.device(), {0});
  CHECK_ERROR(shape_error, "stretched", stretched += vec({1}));
  CHECK(values(a) == list{1});
}

TEST_CASE("a temporary is made only where one is needed") {
  const dc::array<float, 2> m = dc::reshape(dc::iota<float>(12), {4, 3});
  const auto flat = dc::reshape(m, {12});
  const auto allocations = [&](const auto& to, const auto& from) {
    return counted([&] { to += from; }).allocations;
  };
  CHECK(allocations(m, m) == 0);
  CHECK(allocations(m(dc::all, 0), m(dc::all, 2)) == 0);
  CHECK(allocations(flat(range(0, end, 2)), flat(range(1, end, 2))) == 0);
  CHECK(allocations(m(range(0, 2), dc::all), m(range(2, 4), dc::all)) == 0);
  CHECK(allocations(flat(range(1, end)), flat(range(0, end - 1))) == 1);
  CHECK(allocations(m, m(dc::all, 0)) == 1);
}

TEST_CASE("a matrix plus its own transpose") {
  const dc::array<float, 2> small{{1, 5}, {20, 7}};
  small += dc::transpose(small);
  CHECK(values(small) == list{2, 25, 25, 14});

  constexpr dc::index n = 4097;
  const dc::array<int, 2> large = dc::reshape(dc::iota<int>(n * n), {n, n});
  large += dc::transpose(large);
  const std::vector<int> sums = large.to_vector();
  dc::index k = 0;
  while (k < n * n && sums[static_cast<std::size_t>(k)] == (k / n + k % n) * (n + 1)) ++k;
  CHECK(k == n * n);
}

TEST_CASE("several results come from one kernel, even if they swap places") {
  const auto a = vec({1, 2});
  const auto b = vec({3, 4});
  const auto used = counted([&] {
    dc::assign(dc::tie(a, b),
               dc::broadcast([](auto x, auto y) { return std::tuple(y, x + y); }, a, b));
  });
  CHECK(used.kernels == 1);
  CHECK(used.allocations == 0);
  CHECK(values(a) == list{3, 4});
  CHECK(values(b) == list{4, 6});
  CHECK(counted([&] {
          CHECK(values(std::get<1>(dc::eval(a + b, a < b))) == list{1, 1});
        }).kernels == 1);
  CHECK_ERROR(shape_error, "overlap", dc::assign(dc::tie(a, dc::reverse(a)), frexp(b)));
  CHECK_ERROR(shape_error, "must be the same", dc::eval(a + b, vec({1}) < vec({2})));
}

TEST_CASE("a stencil of views agrees with a naive loop") {
  using dc::end, dc::range;
  // On a GPU: rows side by side in a block, stacked in a thread, and also prefetched.
  for (const std::pair<int, int>& shape :
       {std::pair{9, 2502}, std::pair{150, 258}, std::pair{700, 5003}}) {
    CAPTURE(shape.first);
    const auto [rows, columns] = shape;
    const std::vector<float> memory = dice(4).numbers<float>(dc::index{rows} * columns);
    std::vector<float> expected;
    for (dc::index i = 1; i < rows - 1; ++i) {
      for (dc::index j = 1; j < columns - 1; ++j) {
        const float* centre = memory.data() + i * columns + j;
        expected.push_back(centre[-columns] + 2 * centre[columns] + 4 * centre[-1] - centre[1]);
      }
    }
    const auto u = dc::from(memory, {rows, columns});
    const auto inner = range(1, end - 1);
    const auto next = u(range(0, end - 2), inner) + 2 * u(range(2, end), inner) +
                      4 * u(inner, range(0, end - 2)) - u(inner, range(2, end));
    CHECK((next.to_vector() == expected));
  }
}

TEST_CASE_TEMPLATE("random views and overlaps agree with a naive loop", T, float, std::uint8_t,
                   std::int64_t) {
  for (unsigned seed = 0; seed < 250; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const shape3 shape = roll.shape(seed % 10 == 0 ? 60'000 : 4'000);
    const dc::index room = room_for(shape[0] * shape[1] * shape[2]);
    const std::vector<T> before = roll.numbers<T>(room);
    const std::vector<T> other = roll.numbers<T>(room);
    const auto memory = dc::from(before);
    const auto to = random_view(roll, memory, shape, false);
    const auto x = random_view(roll, memory, shape, true);
    const auto y = random_view(roll, dc::from(other), shape, true);
    const bool overlaps = seed % 2 == 0;
    const auto& first = overlaps ? x : y;

    std::vector<T> expected = before;
    for_each_index(shape, [&](const shape3& at) {
      expected[to.place_of(at)] = static_cast<T>(
          3 * (overlaps ? before : other)[first.place_of(at)] + other[y.place_of(at)]);
    });
    dc::assign(to.view,
               dc::broadcast([](auto p, auto q) { return 3 * p + q; }, first.view, y.view));
    REQUIRE(memory.to_vector() == expected);
  }
}
