#include "support/fused.hpp"
#include "support/printed.hpp"

namespace boundary_tests {

dc::array<float, 2> matrix() { return {{1, 2, 3}, {4, 5, 6}}; }

struct tagged {
  int tag;
  double weight;
};

DOTCAST_FN(weight_of, (tagged x)) { return x.weight; }
DOTCAST_FN(shown, (float x)) {
  dc::print("{}", x);
  return x;
}

}  // namespace boundary_tests

using namespace boundary_tests;

TEST_CASE("rolls, shifts and pads give NumPy's results, at any width") {
  const auto v = vec({1, 2, 3, 4, 5});
  const auto few = vec({1, 2, 3});
  CHECK(values(dc::roll(v, INT64_MIN)) == list{4, 5, 1, 2, 3});
  CHECK(values(dc::roll(v, INT64_MAX, -1)) == list{4, 5, 1, 2, 3});
  CHECK(values(dc::shift(v, INT64_MIN, 0, dc::edge)) == list{5, 5, 5, 5, 5});
  CHECK(values(dc::shift(v, INT64_MIN, 0, dc::reflect)) == values(v));
  CHECK(values(dc::shift(v, 2, 0, -1)) == list{-1, -1, 1, 2, 3});
  CHECK(values(dc::shift(v, INT64_MAX, 0, 7)) == list{7, 7, 7, 7, 7});
  CHECK(values(dc::pad(few, 1, 8, 0, dc::reflect)) == list{2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3});
  CHECK(values(dc::pad(few, 4, 2, 0, dc::symmetric)) == list{3, 3, 2, 1, 1, 2, 3, 3, 2});
  CHECK(values(dc::pad(few, 4, 1, 0, dc::periodic)) == list{3, 1, 2, 3, 1, 2, 3, 1});
  CHECK(values(dc::pad(vec({9}), 2, 1, 0, dc::reflect)) == list{9, 9, 9, 9});
  CHECK(dc::sum(dc::pad(few, 3000, 0, 0, dc::periodic)) == 6006);
  CHECK(dc::pad(few, dc::index{3} << 40, 0, 0, dc::periodic).at((dc::index{3} << 39) + 1) == 2);
  CHECK(values(dc::pad(few, 300, 0, 0, dc::periodic))[298] == 2);
}

TEST_CASE("a boundary acts on an expression's elements, after they have stretched") {
  CHECK(values(dc::pad(exp(vec({0, 0})), 1, 0, 0, 0)) == list{0, 1, 1});
  const auto wide = dc::row(vec({10, 20, 30})) + dc::iota<float>(2);
  CHECK(values(dc::shift(wide, 1, 0, -1)) == list{-1, -1, -1, 10, 20, 30});
  CHECK(values(dc::reshape(dc::roll(matrix(), 1, 1), {-1})) == list{3, 1, 2, 6, 4, 5});
  CHECK(values(dc::gather(dc::roll(matrix(), 1, 1), vec<int>({0}), 1)) == list{3, 6});
  CHECK(values(dc::roll(dc::gather(matrix(), vec<int>({2, 0}), 1), 1, 1)) == list{1, 3, 4, 6});
  const auto drawn = dc::rng(3).normal<float>({1000});
  CHECK(values(dc::roll(drawn, 7)) == values(dc::roll(dc::eval(drawn), 7)));
}

TEST_CASE("a filler takes the elements' type, which must hold it") {
  const auto bytes = vec<std::uint8_t>({1, 2});
  static_assert(holds<std::uint8_t, decltype(dc::pad(bytes, 1, 1, 0, 255))>);
  static_assert(holds<float, decltype(dc::pad(vec({1}), 1, 1, 0, 0.5))>);
  static_assert(holds<std::uint8_t, decltype(dc::concatenate(0, bytes, bytes))>);
  CHECK(values(dc::pad(bytes, 1, 0, 0, 255)) == list{255, 1, 2});
  CHECK_ERROR(domain_error, "cannot hold -1", dc::pad(bytes, 1, 0, 0, -1));
  CHECK(dc::sum(dc::pad(vec<dc::half>({0}), 1, 0, 0, 0.1)) == float{dc::half(0.1F)});
  const auto points = dc::as_vectors<3>(matrix());
  CHECK(values(dc::components(dc::eval(dc::shift(points, 1, 0, 9)))) == list{9, 9, 9, 1, 2, 3});
  CHECK(dc::pad(dc::make_complex(vec({1}), 2), 0, 1, 0, 3).at(1) == dc::complex<float>(3, 0));
  const auto structs = dc::from(std::vector<tagged>{{1, 2.5}});
  CHECK(values(dc::broadcast(weight_of, dc::pad(structs, 1, 0, 0, tagged{0, 7}))) == list{7, 2.5});
}

TEST_CASE("what is not selected has no effect") {
  const auto divisors = vec<int>({1, 2, 0});
  CHECK(values(dc::shift(6 / divisors, 1, 0, -1)) == list{-1, 6, 3});
  CHECK(dc::sum(dc::shift(6 / divisors, 1, 0, -1)) == 8);
  CHECK_ERROR(domain_error, "division by zero", dc::eval(dc::shift(6 / divisors, -1, 0, 0)));
  const auto padded = dc::pad(dc::broadcast(shown, vec({4})), 2, 2, 0, 0);
  CHECK(printed_by([&] { dc::eval(padded); }) == "4\n");
  const auto halvings = [](auto n) {
    return std::get<0>(dc::while_loop(
        std::tuple(n), [](auto x) { return x % 2 == 0; },
        [](auto x) { return std::tuple(x / 2); }));
  };
  CHECK(values(dc::pad(dc::broadcast(halvings, vec<int>({12})), 1, 1, 0, 0)) == list{0, 3, 0});
}

TEST_CASE("a roll of the destination is read before it is written") {
  const dc::array u = dc::iota<float>(5000);
  const auto rolled = dc::roll(u, 1);
  dc::assign(u, rolled);
  CHECK(values(u) == values(dc::roll(dc::iota<float>(5000), 1)));
  CHECK_ERROR(stale_error, "was written", dc::eval(rolled));
  CHECK(counted([&] { dc::eval(dc::roll(u, 1) + dc::roll(u, -1)); }).kernels == 1);
  CHECK(dc::explain(dc::roll(u, 1)).text().find("kernel: piecewise") != std::string::npos);
}

TEST_CASE("joins take empty parts and mixed types") {
  const auto none = dc::empty<float>({2, 0});
  const dc::array<float, 2> column{{1}, {2}};
  CHECK(values(dc::concatenate(1, none, column, none)) == list{1, 2});
  CHECK(dc::sum(dc::concatenate(-1, none, column, none)) == 3);
  CHECK(values(dc::concatenate(0, vec<int>({1}), vec({0.5}))) == list{1, 0.5});
  CHECK(values(dc::stack(-1, vec({1, 2}), vec({3, 4}))) == list{1, 3, 2, 4});
  CHECK(shape_of(dc::stack(0, matrix(), matrix())) == lengths{2, 2, 3});
  CHECK(values(dc::stack(0, matrix()(0, 1), matrix()(1, 2))) == list{2, 6});
}

TEST_CASE("empty axes work, and bad arguments are named") {
  const auto none = dc::empty<float>({2, 0});
  CHECK(shape_of(dc::eval(dc::roll(none, 3, 1))) == lengths{2, 0});
  CHECK(shape_of(dc::pad(none, 1, 1, 0, dc::edge)) == lengths{4, 0});
  CHECK(values(dc::pad(none, 1, 0, 1, 5)) == list{5, 5});
  CHECK(shape_of(dc::diff(none, 1)) == lengths{2, 0});
  CHECK_ERROR(shape_error, "no edge to pad from", dc::pad(none, 0, 1, 1, dc::reflect));
  CHECK_ERROR(shape_error, "width -1 is negative", dc::pad(matrix(), -1, 1, 1, 0));
  CHECK_ERROR(shape_error, "2^60", dc::pad(matrix(), INT64_MAX, INT64_MAX, 1, 0));
  CHECK_ERROR(bounds_error, "roll: axis 2 is out of range", dc::roll(matrix(), 1, 2));
  CHECK_ERROR(bounds_error, "stack: axis 3", dc::stack(3, matrix(), matrix()));
  CHECK_ERROR(shape_error, "(2, 3) and (2, 0) do not join along axis 0",
              dc::concatenate(0, matrix(), none));
  CHECK_ERROR(shape_error, "must be the same", dc::stack(0, matrix(), none));
  CHECK_ERROR(shape_error, "negative", dc::windows(matrix(), -1, 1));
  auto moved = matrix();
  const auto taken = std::move(moved);
  CHECK_ERROR(error, "no memory", dc::roll(moved, 1, 0));  // NOLINT(*-use-after-move, *.Move)
}

TEST_CASE("windows, differences, stretches and picks along lines") {
  const auto m = matrix();
  CHECK(values(dc::windows(m, 2, 1)) == list{1, 2, 2, 3, 4, 5, 5, 6});
  CHECK(shape_of(dc::windows(m, 4, 1)) == lengths{2, 0, 4});
  CHECK(shape_of(dc::windows(m, 0, 0)) == lengths{3, 3, 0});
  CHECK(values(dc::diff(m * m, 1)) == list{3, 5, 9, 11});
  CHECK(values(dc::diff(vec<bool>({true, true, false}))) == list{0, 1});
  CHECK(values(dc::broadcast_to(vec({1, 2}), {2, 2})) == list{1, 1, 2, 2});
  CHECK_ERROR(shape_error, "dc::row(v)", dc::broadcast_to(vec({1, 2, 3}), {2, 3}));
  const dc::array<int, 2> picks{{2, 0}, {1, 1}};
  CHECK(values(dc::take_along(m, picks, 1)) == list{3, 1, 5, 5});
  CHECK(values(dc::take_along(m(dc::range(0, 1), dc::all), picks, -1)) == list{3, 1, 2, 2});
  CHECK_ERROR(bounds_error, "index 2 is outside",
              dc::eval(dc::take_along(m(dc::all, dc::range(0, 2)), picks, 1)));
  CHECK_ERROR(shape_error, "do not fit on axis 1", dc::take_along(m, picks, 0));
}

TEST_CASE("reshape works out one length, and filter keeps whole rows") {
  const auto m = matrix();
  CHECK(shape_of(dc::reshape(m, {-1, 2})) == lengths{3, 2});
  CHECK(shape_of(dc::reshape(dc::empty<float>({0, 3}), {5, -1})) == lengths{5, 0});
  CHECK_ERROR(shape_error, "no single length", dc::reshape(m, {-1, 4}));
  CHECK_ERROR(shape_error, "no single length", dc::reshape(dc::empty<float>({0}), {-1, 0}));
  CHECK_ERROR(shape_error, "more than one", dc::reshape(m, {-1, -1}));
  const auto kept = dc::filter(m, m(dc::all, 0) > 2);
  CHECK(shape_of(kept) == lengths{1, 3});
  CHECK(values(kept) == list{4, 5, 6});
  CHECK(shape_of(dc::filter(dc::empty<float>({2, 0}), m(dc::all, 0) > 0)) == lengths{2, 0});
  CHECK_ERROR(shape_error, "must be the same", dc::filter(m, m(0, dc::all) > 2));
}

TEST_CASE("boundaries and joins are views in a fused function too") {
  static constexpr auto joined = [](auto a, auto b, auto v) {
    const auto inner = dc::pad(exp(a), 1, 0, 1, dc::mean(v)) - dc::pad(b, 0, 1, 1, dc::symmetric);
    return dc::concatenate(0, dc::roll(inner, 2, 0), dc::diff(inner, 0));
  };
  check_on_many_shapes(joined);
  const auto smoothed = [](auto x, int by) {
    const auto mean = dc::mean(dc::windows(dc::shift(x, by, 1, 0), 3, 1), dc::drop(2));
    return softmax(dc::roll(dc::reshape(mean, {-1, 2}), by, 0));
  };
  check_fused(smoothed, noise(30, 12), -2);
  check_fused([](auto x) { return dc::take_along(x, dc::argmax(x, dc::dims(1)), 1); }, noise(6, 5));
  const auto heat = [](auto u) { return dc::roll(u, 1, 0) + dc::roll(u, -1, 0) - 2 * u; };
  CHECK(stage_count(dc::fuse(heat), noise(4, 4)) == 1);
}
