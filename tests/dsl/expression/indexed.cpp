#include "support/printed.hpp"

namespace indexed_tests {

dc::array<float, 2> matrix() { return {{1, 2, 4}, {10, 20, 40}}; }

/// A pad is no part of the library, but a view with a node of its own must be enough to make one.
template <class E>
auto padded(const E& e, dc::index before, dc::index after, float filler) {
  const dc::index length = e.shape()[0];
  const auto from = dc::iota(before + length + after) - before;
  const auto is_inside = from >= 0 && from < length;
  const auto wanted = dc::detail::broadcast_formula<dc::detail::make_tuple_of>(from, is_inside);
  return dc::where(is_inside, dc::detail::at_index(e, 0, from.shape(), wanted), filler);
}

struct point {
  int x;
  double y;
};

DOTCAST_FN(height, (point p)) { return p.y; }
DOTCAST_FN(pick, (dc::span<float> line, int i)) { return line[i]; }
DOTCAST_FN(shown, (float x)) {
  dc::print("{}", x);
  return x;
}

}  // namespace indexed_tests

using namespace indexed_tests;

TEST_CASE("gather takes slices along an axis, of arrays and of expressions") {
  const auto m = matrix();
  CHECK(values(dc::gather(m, vec<int>({2, 0, 2}), 1)) == list{4, 1, 4, 40, 10, 40});
  CHECK(shape_of(dc::gather(m, dc::array<int, 2>{{1}, {0}, {1}, {1}}, 0)) == lengths{4, 1, 3});
  const auto e = dc::gather(m + 100 * dc::iota<float>(2), vec<int>({1}), 0);
  CHECK(counted([&] { CHECK(values(e) == list{110, 120, 140}); }).kernels == 1);

  const auto v = vec({5, 6, 7});
  dc::assign(v, dc::gather(v, vec<int>({2, 0, 1}), 0));
  CHECK(values(v) == list{7, 5, 6});
}

TEST_CASE("a gather is an instruction, and all arrays below it share its index") {
  const auto v = vec({5, 6, 7});
  const auto e = dc::gather(exp(v) * v + v, vec<int>({2, 0}));
  CHECK(count_op(e, "call") == 0);
  CHECK(count_op(e, "check_index") == 1);
  CHECK(count_op(e, "load") == 2);
  CHECK(dc::explain(e).text().find("scalar loop") == std::string::npos);
}

TEST_CASE("gathers nest, take views, and agree with a plain loop at lengths round a vector") {
  for (const int n : {1, 7, 8, 15, 16, 17, 255, 257, 1000}) {
    CAPTURE(n);
    dc::rng random(n);
    const dc::array m = random.uniform<double>({5, 9});
    const dc::array rows = random.integers<std::uint8_t>(0, 5, {4});
    const dc::array columns = random.integers<int>(0, 9, {n});
    const auto both = dc::gather(dc::gather(m + dc::iota<double>(5), rows, 0), columns, 1);
    const list all = values(m);
    list expected;
    for (const double column : values(dc::reverse(columns))) {
      for (const double row : values(rows))
        expected.push_back(all[static_cast<std::size_t>(9 * row + column)] + row);
    }
    CHECK(values(dc::transpose(dc::reverse(both, 1))) == expected);
  }
}

TEST_CASE("every kind of element can be gathered") {
  const auto last_first = vec<int>({2, 0});
  CHECK(values(dc::gather(vec<bool>({false, false, true}), last_first)) == list{1, 0});
  CHECK(values(dc::gather(vec<dc::half>({1, 2, 0.5}), last_first)) == list{0.5, 1});
  CHECK(values(imag(dc::gather(vec<dc::complex<float>>({{1, 2}, {3, 4}, {5, 6}}), last_first))) ==
        list{6, 2});
  CHECK(values(dc::broadcast(
            height, dc::gather(vec<point>({{1, 2}, {3, 4}, {5, 6}}), last_first))) == list{6, 2});
  const auto z = dc::rng(1).normal<float>({3});
  check_close(values(dc::gather(z, last_first)), {z.at(2), z.at(0)});
}

TEST_CASE("a bad index names itself, and nothing is read at it") {
  const auto v = vec({5, 6, 7});
  CHECK_ERROR(bounds_error, "-1", dc::eval(dc::gather(v, vec<int>({0, -1}))));
  CHECK_ERROR(bounds_error, "1099511627776",
              dc::sum(dc::gather(v, vec<dc::index>({dc::index{1} << 40}))));
  CHECK_ERROR(bounds_error, "3", dc::eval(dc::gather(dc::iota(3), vec<int>({3}))));
  CHECK_ERROR(bounds_error, "9", dc::eval(1 / dc::gather(vec<int>({1}), vec<int>({9}))));
  const auto rows_of_nothing = dc::gather(dc::empty<float>({5, 0}), vec<int>({1}), 0);
  CHECK_ERROR(bounds_error, "0", dc::sum(dc::gather(rows_of_nothing, vec<int>({0}), 1)));
  CHECK(printed_by([&] {
          CHECK_ERROR(bounds_error, "3",
                      dc::eval(dc::broadcast(shown, dc::gather(v, vec<int>({3})))));
        }).empty());
}

TEST_CASE("one bad index is found, or passed over, at each place of a vector") {
  const auto v = vec({5, 6, 7});
  for (int place = 0; place < 40; ++place) {
    const dc::array wanted = dc::where(dc::iota<int>(40) == place, 1 << 30, 1);
    const std::string message = "extent of 3, while computing element " + std::to_string(place);
    CHECK_ERROR(bounds_error, message.c_str(), dc::eval(dc::gather(v, wanted)));
    list expected(40, 6);
    expected[static_cast<std::size_t>(place)] = 0;
    CHECK(values(dc::where(wanted < 3, dc::gather(v, wanted), 0)) == expected);
  }
}

TEST_CASE("a gathered array goes stale as any other does") {
  const auto v = vec({5, 6, 7});
  const auto e = dc::gather(v, vec<int>({2}));
  v += 1;
  CHECK_ERROR(stale_error, "written", dc::eval(e));
  CHECK(values(dc::live(e)) == list{8});
}

TEST_CASE("a branch that is not taken never faults, however its condition is spelled") {
  const auto i = vec<int>({0, 2, 1, -1});
  const auto table = vec({10, 20});
  const auto check_all = [&](const auto& g) {
    const auto either = [](auto k, auto x) { return k == 0 || k == 1 ? x : -1; };
    const auto two_uses = [](auto k, auto x) {
      return dc::where(k == 0, x, 0) + dc::where(k == 1, 2 * x, 0);
    };
    const auto on_itself = [](auto k, auto x) { return (k == 0 || k == 1) && x > 15 ? x : 0; };
    CHECK(values(dc::broadcast(either, i, g)) == list{10, -1, 20, -1});
    CHECK(values(dc::broadcast(two_uses, i, g)) == list{10, 0, 40, 0});
    CHECK(values(dc::broadcast(on_itself, i, g)) == list{0, 0, 20, 0});
    CHECK_ERROR(bounds_error, "2", dc::eval(dc::broadcast(either, i / 2, g)));
  };
  check_all(dc::gather(table, i));
  check_all(dc::broadcast(pick, dc::ref(table), i));
}

TEST_CASE("a view at a computed index comes after the math and the stretching below it") {
  const auto x = vec({0, 0});
  CHECK(values(padded(exp(x) + vec({1}), 1, 2, -1)) == list{-1, 2, 2, -1, -1});
  CHECK(values(padded(padded(exp(x), 1, 0, 5), 0, 1, 7)) == list{5, 1, 1, 7});
}

TEST_CASE("only inputs with the same elements are read as one") {
  const auto z = dc::rng(3).uniform<float>({40, 40});
  const dc::array stored = z;
  const auto other = dc::rng(4).uniform<float>({40, 40});
  const auto mix = [](const auto& a, const auto& b) {
    return values(a + 2 * b - 4 * dc::transpose(a) + 8 * a - 16 * dc::transpose(a));
  };
  CHECK(mix(z, other) == mix(stored, dc::eval(other)));
  const auto low = dc::rng(3).integers<int>(0, 10, {100});
  CHECK(dc::all_of(dc::rng(3).integers<int>(5, 15, {100}) - low + 0 * low == 5));
  CHECK(dc::explain(stored * stored).text().find("bytes moved: 12800") != std::string::npos);
}

TEST_CASE("an array of tuples is read part by part") {
  const auto pairs = dc::from(std::vector<dc::tuple<float, std::int16_t>>{{1.5F, 2}, {2.5F, 3}});
  CHECK(values(dc::broadcast(
            [](auto pair) { return pair.template get<0>() * pair.template get<1>(); }, pairs)) ==
        list{3, 7.5});
}
