// Lloyd's k-means, as one fused function that never stores the distances.
#include <iostream>

#include "command_line.hpp"

namespace {

constexpr auto move_centres = dc::fuse([](auto points, auto centres) {
  const dc::index clusters = centres.shape()[0];
  const auto gaps = points(dc::all, dc::newaxis, dc::all) - centres(dc::newaxis, dc::all, dc::all);
  const auto nearest = dc::argmin(dc::sum(abs2(gaps), dc::drop(2)), dc::drop(1));
  const auto sizes = dc::sum_by(nearest, dc::ones<int>(nearest.shape()), clusters);
  return dc::where(sizes > 0, dc::sum_by(nearest, points, clusters) / sizes, centres);
});

dc::array<float, 2> three_clouds() {
  constexpr dc::index count = 300'000;
  const dc::array<float, 2> middles{{0, 0}, {5, 5}, {-5, 5}};
  return dc::gather(middles, dc::iota(count) * 3 / count, 0) + dc::rng(1).normal<float>({count, 2});
}

void example(const arguments& given) {
  require(given.size() <= 2, "Usage: kmeans [POINTS.npy [CLUSTERS]]");
  const auto points = given.empty() ? three_clouds() : dc::load<float, 2>(given[0]);
  const dc::index clusters = count_at(given, 1, 3);
  require(clusters <= points.shape()[0], "There are more clusters than points.");
  require(dc::all_of(isfinite(points)), "Some coordinates are NaN or infinite.");

  dc::array centres = dc::gather(points, dc::iota(clusters) * points.shape()[0] / clusters, 0);
  int rounds = 0;
  for (bool has_moved = true; has_moved && rounds < 300; ++rounds) {
    const dc::array moved = move_centres(points, centres);
    has_moved = !dc::allclose(moved, centres);
    centres = moved;
  }
  std::cout << "Centres after " << rounds << " rounds:\n" << std::fixed;
  std::cout.precision(2);
  std::cout << centres << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
