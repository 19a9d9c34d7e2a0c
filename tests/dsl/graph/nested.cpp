// Reductions of reductions, whose pairs are not stored.
#include "support/fused.hpp"
#ifdef __CUDACC__
#include "support/streams.hpp"
#endif

namespace {

constexpr auto distances = [](auto x, auto y) {
  return dc::sum(abs2(x(dc::all, dc::newaxis, dc::all) - y(dc::newaxis, dc::all, dc::all)),
                 dc::drop(2));
};

constexpr auto kernel_sum = [](auto x, auto y, auto weights) {
  return dc::sum(exp(-distances(x, y) / x.shape()[1]) * dc::row(weights), dc::drop(1));
};

constexpr auto nearest = [](auto x, auto y) { return dc::argmin(distances(x, y), dc::drop(1)); };

/// Small whole numbers, so that every way to add them gives the same distances, and many ties.
template <class T = float>
dc::array<T, 2> grid_points(dc::index count, dc::index coordinates) {
  return round(3 * noise<T>(count, coordinates));
}

}  // namespace

TEST_CASE("a kernel sum and the nearest point are right at lengths round each tile") {
  const dc::index shapes[][3] = {{1, 1, 1},     {1, 9, 2},      {9, 1, 2},    {3, 7, 1},
                                 {4, 8, 3},     {5, 33, 16},    {257, 31, 3}, {1025, 9, 2},
                                 {130, 65, 17}, {129, 300, 41}, {7, 5000, 3}, {20, 70, 1024},
                                 {9, 9, 1025},  {0, 5, 3},      {5, 0, 3},    {5, 5, 0}};
  for (const auto& lengths : shapes) {
    CAPTURE(lengths[0]);
    CAPTURE(lengths[1]);
    const auto x = grid_points(lengths[0], lengths[2]);
    const auto y = dc::transpose(grid_points(lengths[2], lengths[1]));
    const auto weights = noise(1, lengths[1] + 1)(0, dc::all);
    check_fused(kernel_sum, x / 4, y / 4, weights(dc::range(0, dc::end - 1)));
    check_fused(kernel_sum, x / 4, y / 4, weights(dc::range(1, dc::end)));
    check_fused(nearest, x, y);
    check_fused(nearest, x, dc::reverse(dc::copy(y), 0));
    if (x.size() > 0) x(dc::end - 1, 0) = nan_f;
    check_fused(nearest, y, x);
  }
}

TEST_CASE("near points keep their distances, far from the origin") {
  const dc::array<float, 2> x{{700001}, {700004}, {700008}};
  const auto to_one = dc::fuse([](auto points, auto chosen) {
    return dc::sum(sqrt(distances(points, points)) * dc::row(chosen), dc::drop(1));
  });
  CHECK(values(to_one(x, vec({1, 0, 0}))) == list{0, 3, 7});
  CHECK(values(to_one(x, vec({0, 1, 0}))) == list{3, 0, 4});
}

TEST_CASE("a batched Chamfer distance, and a mean of all pairs, store no pairs") {
  const auto chamfer = [](auto x, auto y) {
    const auto gaps =
        x(dc::all, dc::all, dc::newaxis, dc::all) - y(dc::all, dc::newaxis, dc::all, dc::all);
    const auto lengths = dc::maximum(abs(gaps), dc::drop(3));
    return dc::mean(dc::minimum(lengths, dc::drop(2)), dc::drop(1)) +
           dc::mean(dc::minimum(lengths, dc::drop(1)), dc::drop(1)) - dc::mean(lengths);
  };
  const auto x = dc::reshape(noise<double>(3 * 70, 2), {3, 70, 2});
  const auto y = dc::reshape(noise<double>(3 * 301, 2), {3, 301, 2});
  check_fused(chamfer, x, y);
  check_fused(chamfer, x, y(dc::range(0, 1), dc::all, dc::all));
  CHECK(counted([&] { dc::fuse(chamfer)(x, y); }).allocations == 6);
}

TEST_CASE("every reader of a nested reduction sees the same values") {
  const auto minima = dc::fuse([](auto x, auto y) {
    const auto squares = distances(x, y);
    const auto is_least = squares == dc::minimum(squares, dc::dims(1));
    return std::tuple(dc::count(is_least), dc::sum(dc::cumsum(is_least, 1)(dc::all, dc::end - 1)));
  });
  CHECK(minima(noise(300, 37), noise(90, 37)) == std::tuple(300, 300));
}

TEST_CASE("views of the pairs, a third input and a verb may read them") {
  const auto f = [](auto x, auto y, auto scales) {
    const auto gaps = x(dc::all, dc::newaxis, dc::all) - y(dc::newaxis, dc::all, dc::all);
    const auto costs = dc::sum(abs(gaps) * scales(dc::newaxis, dc::all, dc::all), dc::drop(2));
    const auto later = dc::reverse(dc::transpose(costs), 0)(dc::all, dc::range(1, dc::end, 2));
    return std::tuple(dc::argmax(later), dc::cumsum(costs, 1));
  };
  check_fused(f, grid_points(40, 3), grid_points(50, 3), grid_points(50, 3));
  check_fused(f, grid_points(40, 3), grid_points(50, 3), grid_points(1, 3));
}

TEST_CASE("four inputs make the pairs of a mixture, which a sum for each coordinate reads") {
  const auto f = [](auto x, auto centres, auto scales, auto costs) {
    const auto each = [](auto of_centres) { return of_centres(dc::newaxis, dc::all, dc::all); };
    const auto gaps = (x(dc::all, dc::newaxis, dc::all) - each(centres)) * each(scales);
    const auto energy = dc::sum(abs2(gaps) + each(costs), dc::drop(2));
    return std::tuple(dc::argmin(energy, dc::drop(1)), dc::sum(energy * gaps, dc::drop(0)));
  };
  for (const dc::index points : {5, 300, 300'000}) {
    check_fused(f, abs(grid_points(points, 3)), -abs(grid_points(19, 3)), abs(grid_points(19, 3)),
                abs(grid_points(19, 3)));
  }
}

TEST_CASE("attention stores its scores while they are small, since each is read many times") {
  const auto attention = [](auto queries, auto keys, auto values) {
    const auto scores = dc::sum(
        queries(dc::all, dc::newaxis, dc::all) * keys(dc::newaxis, dc::all, dc::all), dc::drop(2));
    const auto shares = softmax(scores / 4);
    return dc::sum(shares * values(dc::newaxis, dc::all, dc::all), dc::drop(1));
  };
  check_fused(attention, noise(50, 16), noise(70, 16), noise(70, 5));
  CHECK(dc::explain(dc::fuse(attention), noise(5, 2), noise(7, 2), noise(7, 1))
            .text()
            .starts_with("stage 1:\n  sum, shape (5, 7), stored only if it is small"));
}

TEST_CASE("a nested reduction that can fault still does") {
  const auto f = [](auto x, auto y) {
    return dc::sum(
        dc::sum(x(dc::all, dc::newaxis, dc::all) % y(dc::newaxis, dc::all, dc::all), dc::drop(2)));
  };
  const dc::array<int, 2> x{{7, 8}, {9, 5}};
  check_fused(f, x, x - 3);
  CHECK_ERROR(domain_error, "zero", dc::fuse(f)(x, x - 5));
}

GPU_TEST_CASE("a kernel sum stores only its result, and repeats bit for bit") {
  const auto x = noise(3000, 3);
  const auto sums = [&] { return dc::fuse(kernel_sum)(x, x, x(dc::all, 0)); };
  CHECK(counted(sums).allocations == 1);
  CHECK(values(sums()) == values(sums()));
}

#ifdef __CUDACC__
GPU_TEST_CASE("a nested reduction waits for other streams, and a graph can hold it") {
  const auto points = dc::eval(dc::zeros<float>({300, 2}));
  const dc::array<float, 2> centres{{0, 0}, {1, 1}, {2, 2}};
  const stream_tests::stream own, other;
  const auto move_points_late = [&] {
    const dc::stream_scope scope(other.handle);
    stream_tests::keep_busy(other.handle);
    dc::assign(points, points + 1);
  };
  dc::array<dc::index, 1> found;
  auto scope = std::make_unique<dc::stream_scope>(own.handle);
  const stream_tests::graph search(own.handle, [&] { found = dc::fuse(nearest)(points, centres); });
  move_points_late();
  CHECK(dc::all_of(dc::fuse(nearest)(points, centres) == 1));
  scope.reset();
  move_points_late();
  scope = std::make_unique<dc::stream_scope>(own.handle);
  search.replay();
  CHECK(dc::all_of(found == 2));
}
#endif
