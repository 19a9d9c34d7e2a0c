// Reductions over all pairs of points, against plain loops.
#include "support/test.hpp"

namespace {

using point = dc::vec<float, 3>;

constexpr auto pull = [](auto here, auto there, auto mass) { return (there - here) * mass; };

/// Small whole numbers, so that every way to add them is exact.
dc::array<point, 2> points(dc::index batches, dc::index count) {
  const dc::array<float, 3> numbers = dc::rng(count).integers<int>(-9, 9, {batches, count, 3});
  return dc::as_vectors<3>(numbers);
}

auto pulls(const dc::array<point, 3>& here, const dc::array<point, 3>& there,
           const dc::array<float, 3>& mass) {
  return dc::broadcast(pull, here, there, mass);
}

}  // namespace

TEST_CASE("sums and positions over all pairs, at any count") {
  using dc::all, dc::newaxis;
  const std::array<dc::index, 3> shapes[] = {{1, 127, 40},  {1, 128, 15},   {1, 128, 16},
                                             {1, 257, 255}, {1, 300, 1031}, {3, 129, 273},
                                             {200, 2, 33},  {1, 130, 0}};
  for (const auto& [batches, lines, count] : shapes) {
    const auto x = points(batches, lines), y = dc::reverse(points(batches, count), 1);
    const dc::array<float, 3> mass = dc::rng(1).integers<int>(1, 5, {1, 1, count});
    const std::vector<point> xs = x.to_vector(), ys = y.to_vector();
    const std::vector<float> masses = mass.to_vector();
    std::vector<point> sums(xs.size());
    std::vector<dc::vec<dc::index, 3>> places(xs.size());
    for (dc::index i = 0; i < x.size(); ++i) {
      point most(-inf, -inf, -inf);
      for (dc::index j = 0; j < count; ++j) {
        const point term = pull(xs[i], ys[i / lines * count + j], masses[j]);
        sums[i] += term;
        for (int k = 0; k < 3; ++k) places[i][k] = term[k] > most[k] ? j : places[i][k];
        most = max(most, term);
      }
    }
    const auto terms = pulls(x(all, all, newaxis), y(all, newaxis, all), mass);
    CHECK(dc::sum(terms, dc::drop(2)).to_vector() == sums);
    if (count > 0) CHECK(dc::argmax(terms, dc::drop(2)).to_vector() == places);
    const auto turned =
        pulls(x(all, newaxis, all), y(all, all, newaxis), dc::permute(mass, 0, 2, 1));
    CHECK(dc::sum(turned, dc::drop(1)).to_vector() == sums);
  }
}

TEST_CASE("a sum over pairs may pass through numbers that floats cannot hold") {
  const dc::array<float, 3> mass =
      dc::reshape(where(dc::iota(64) < 33, 0x1p126F, -0x1p126F), {1, 1, 64});
  const auto sums = dc::sum(
      pulls(dc::fill(point(0, 0, 0), {1, 200, 1}), dc::fill(point(1, 0, -1), {1, 1, 64}), mass),
      dc::drop(2));
  CHECK(sums.to_vector() == std::vector(200, point(0x1p127F, 0, -0x1p127F)));
}
