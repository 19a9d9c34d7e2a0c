#include <ranges>

#include "support/test.hpp"

using dc::end, dc::range;

namespace {

dc::array<int, 2> matrix() { return {{1, 2, 3}, {4, 5, 6}}; }

template <class E>
std::string printed(const E& e) {
  std::ostringstream out;
  out << e;
  return out.str();
}

}  // namespace

TEST_CASE("making and reading arrays") {
  const auto m = matrix();
  CHECK(shape_of(m) == lengths{2, 3});
  CHECK(m.at(1, 0) == 4);
  CHECK(m.device() == dc::default_device());
  CHECK(m.to(dc::cpu).data()[5] == 6);
  CHECK(values(dc::from(std::vector{1, 2, 3, 4}, {std::size_t{2}, 2})) == list{1, 2, 3, 4});
  CHECK(values(dc::from(std::vector{true, false})) == list{1, 0});
  CHECK(dc::array<float, 0>(2.5F).at() == 2.5F);
  CHECK_ERROR(shape_error, "(2) and (1)", dc::array<int, 2>{{1, 2}, {3}});
  CHECK_ERROR(shape_error, "3 elements", dc::from(std::vector{1, 2, 3}, {2, 2}));
  CHECK_ERROR(error, "no memory", dc::array<int, 0>().at());
}

TEST_CASE("braces give an array its element type and rank") {
  const dc::array row{1.5, 2.5};
  const dc::array square{{1, 2}, {3, 4}};
  static_assert(std::same_as<decltype(row), const dc::array<double, 1>>);
  static_assert(std::same_as<decltype(square), const dc::array<int, 2>>);
  static_assert(std::same_as<decltype(dc::array{row}), dc::array<double, 1>>);
  CHECK(values(dc::array{row}) == list{1.5, 2.5});
  CHECK(values(square) == list{1, 2, 3, 4});
}

TEST_CASE("copying shares, and dc::copy duplicates") {
  const auto a = matrix();
  const dc::array<const int, 2> shared = a;
  const auto duplicate = dc::copy(a);
  a += 1;
  CHECK(shared.at(0, 0) == 2);
  CHECK(duplicate.at(0, 0) == 1);
}

TEST_CASE("a shape that cannot exist is refused before any allocation") {
  const auto used = counted([] {
    CHECK_ERROR(shape_error, "overflows", dc::empty<float>({1L << 31, 1L << 31}));
    CHECK_ERROR(shape_error, "negative", dc::empty<float>({2, -1}));
  });
  CHECK(used.allocations == 0);
}

TEST_CASE("generators take no memory") {
  CHECK(counted([] {
          (void)(dc::zeros<float>({1L << 40}) + dc::iota<float>(1L << 40));
        }).allocations == 0);
  CHECK(values(dc::fill(7, {2}) + dc::ones<int>({2}) + dc::zeros_like(dc::iota<int>(2))) ==
        list{8, 8});
  CHECK(values(dc::linspace(0, 1, 5)) == list{0, 0.25, 0.5, 0.75, 1});
  CHECK(dc::linspace(0.1, 0.7, 7).at(6) == 0.7);
  CHECK(values(dc::linspace(3, 4, 1)) == list{3});
  CHECK(dc::iota(1L << 40).at((1L << 40) - 1) == (1L << 40) - 1);
}

TEST_CASE("views select, step and reverse") {
  const auto m = matrix();
  CHECK(values(m(1, dc::all)) == list{4, 5, 6});
  CHECK(values(m(dc::all, range(0, end, 2))) == list{1, 3, 4, 6});
  CHECK(m(end - 1, end - 2).at() == 5);
  CHECK(shape_of(m(dc::newaxis, dc::all, range(1, 1), dc::newaxis)) == lengths{1, 2, 0, 1});
  CHECK(values(dc::reverse(m, -1)) == list{3, 2, 1, 6, 5, 4});
  CHECK(values(dc::reverse(vec({2, 3, 5, 7, 11}), 0)(range(0, end, 2))) == list{11, 5, 2});
  CHECK(values(dc::transpose(m)) == list{1, 4, 2, 5, 3, 6});
  CHECK(shape_of(dc::along<2>(m(0, dc::all))) == lengths{1, 1, 3});
  CHECK(shape_of(dc::permute(dc::empty<int>({2, 3, 4}), 2, 0, 1)) == lengths{4, 2, 3});
  CHECK(dc::reverse(vec({})).size() == 0);
}

TEST_CASE("a bad index, range or axis is a bounds_error") {
  const auto m = matrix();
  CHECK_ERROR(bounds_error, "index 3 is outside axis 1 of shape (2, 3)", m.at(0, 3));
  CHECK_ERROR(bounds_error, "index -1", m(-1, dc::all));
  CHECK_ERROR(bounds_error, "range(0, 4, 1)", m(0, range(0, 4)));
  CHECK_ERROR(bounds_error, "range(2, 1, 1)", m(0, range(2, 1)));
  CHECK_ERROR(bounds_error, "range(0, 3, 0)", m(0, range(0, end, 0)));
  CHECK_ERROR(bounds_error, "axis 2", dc::reverse(m, 2));
  CHECK_ERROR(bounds_error, "twice", dc::permute(m, {0, 0}));
  CHECK_ERROR(bounds_error, "index 2", (m + 1)(2, dc::all));
}

TEST_CASE("a view of an expression stays lazy, also where it is stretched") {
  const auto e = matrix() + vec<int>({10, 20});
  CHECK(counted([&] { (void)dc::transpose(e)(range(1, end), dc::all); }).kernels == 0);
  CHECK(values(dc::transpose(e)(range(1, end), dc::all)) == list{12, 25, 13, 26});
  CHECK(e.at(1, 2) == 26);
}

TEST_CASE("reshape is a view where strides allow") {
  const dc::array<int, 3> cube = dc::reshape(dc::iota<int>(24), {2, 3, 4});
  CHECK(dc::reshape(cube, {4, 1, 6}).data() == cube.data());
  CHECK(values(dc::reshape(cube(dc::all, dc::all, 1), {3, 2})) == list{1, 5, 9, 13, 17, 21});
  CHECK(values(dc::reshape(cube(dc::all, 1, dc::all), {2, 2, 2})) ==
        list{4, 5, 6, 7, 16, 17, 18, 19});
  CHECK_ERROR(shape_error, "dc::copy", dc::reshape(dc::transpose(cube), {24}));
  CHECK_ERROR(shape_error, "24 elements", dc::reshape(cube, {5, 5}));
}

TEST_CASE("eight axes, none of which merge") {
  const dc::array<int, 8> x = dc::reshape(dc::iota<int>(256), {2, 2, 2, 2, 2, 2, 2, 2});
  const list sums = values(dc::transpose(x) + x);
  for (int i = 0; i < 256; ++i) {
    int mirrored = 0;
    for (int bit = 0; bit < 8; ++bit) mirrored |= (i >> bit & 1) << (7 - bit);
    REQUIRE(sums[static_cast<std::size_t>(i)] == i + mirrored);
  }
}

TEST_CASE("a misaligned view of halves") {
  const dc::array x = dc::iota<dc::half>(18);
  CHECK(values(x(range(1, end)) + x(range(0, end - 1))) == values(2 * dc::iota(17) + 1));
}

TEST_CASE("printing nests brackets, and elides a large array") {
  CHECK(printed(matrix()) == "[[1, 2, 3],\n [4, 5, 6]]");
  CHECK(printed(dc::iota(1001)) == "[0, 1, 2, ..., 998, 999, 1000]");
  CHECK(printed(vec<dc::complex<float>>({{1, -0.5}})) == "[1-0.5i]");
  CHECK(printed(vec<std::uint8_t>({65})) + printed(vec<bool>({true})) + printed(vec({})) ==
        "[65][true][]");
}

TEST_CASE("shapes print, and no library takes an array for a range") {
  CHECK(printed(matrix().shape()) == "(2, 3)");
  CHECK(printed(dc::transpose(matrix()).strides()) == "(1, 3)");
  CHECK(printed(dc::array<float, 0>(1.0F).shape()) == "()");
  static_assert(!std::ranges::range<dc::array<int, 1>>);
}
