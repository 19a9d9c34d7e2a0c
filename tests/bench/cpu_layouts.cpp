// Tiny inner axes, 8-bit elements, transposed inputs and the serial verbs. Each call makes its
// result, as those of NumPy, JAX and Numba do.
#include <algorithm>

#include "common.hpp"

using namespace bench;

namespace {

constexpr dc::index side = 2048, flat_size = side * side, point_count = 1 << 20;
constexpr dc::index height = 1080, width = 1920;

dc::array<std::uint8_t, 3> random_image() {
  return generator().integers<std::uint8_t>(0, 255, {height, width, 3});
}

template <class Compute>
auto timed_briefly(row& into, const Compute& compute) {
  into.calls_per_batch = 1;
  into.race({{"dotcast", [&] { compute(); }}}, 21);
  return compute();
}

}  // namespace

WORKLOAD(add_transposed) {
  const auto x = uniform(side, side), y = uniform(side, side);
  check_matrix(row, timed_briefly(row, [&] { return dc::eval(x + dc::transpose(y)); }),
               [&](long i, long j) { return x.at(i, j) + y.at(j, i); });
}

WORKLOAD(narrow_3) {
  const auto points = uniform(point_count, 3);
  const auto scale = uniform(3);
  check_matrix(row, timed_briefly(row, [&] { return dc::eval(points * dc::row(scale)); }),
               [&](long i, long j) { return points.at(i, j) * scale.at(j); });
}

WORKLOAD(sum_rows_of_3) {
  const auto points = uniform(point_count, 3);
  const auto sums = timed_briefly(row, [&] { return dc::sum(points, dc::drop(1)); });
  row::sample(point_count, [&](long i) {
    row.check(sums.at(i), points.at(i, 0) + points.at(i, 1) + points.at(i, 2));
  });
}

WORKLOAD(grey) {
  const auto image = random_image();
  const auto channel = [&](int c) { return image(dc::all, dc::all, c); };
  const auto grey = [](auto r, auto g, auto b) { return 0.3F * r + 0.6F * g + 0.1F * b; };
  const auto made =
      timed_briefly(row, [&] { return dc::eval(grey(channel(0), channel(1), channel(2))); });
  check_matrix(row, made, [&](long i, long j) {
    return grey(image.at(i, j, 0), image.at(i, j, 1), image.at(i, j, 2));
  });
}

WORKLOAD(pool) {
  const auto image = random_image();
  const auto squares = dc::reshape(image, {height / 2, 2, width / 2, 2, 3});
  const auto pooled =
      timed_briefly(row, [&] { return dc::mean(dc::cast<float>(squares), dc::drop(1, 3)); });
  row::sample(pooled.size(), [&](long k) {
    const long i = k / 3 / (width / 2), j = k / 3 % (width / 2), c = k % 3;
    double total = 0;
    for (const int corner : {0, 1, 2, 3}) total += squares.at(i, corner / 2, j, corner % 2, c);
    row.check(pooled.at(i, j, c), total / 4);
  });
}

WORKLOAD(gather_alone) {
  const auto x = uniform(flat_size);
  const dc::array indices = generator().integers<int>(0, 1 << 16, {flat_size});
  const auto taken = timed_briefly(row, [&] { return dc::eval(dc::gather(x, indices)); });
  row::sample(flat_size, [&](long i) { row.check(taken.at(i), x.at(indices.at(i)), 0); });
}

WORKLOAD(filter) {
  const auto x = uniform(flat_size);
  std::vector<float> expected = x.to_vector();
  std::erase_if(expected, [](float value) { return value <= 0.5; });
  const auto kept = timed_briefly(row, [&] { return dc::filter(x, x > 0.5); });
  row.check(kept.to_vector() == expected ? 1 : 0, 1);
}

WORKLOAD(cumsum) {
  const auto x = uniform(flat_size);
  const auto sums = timed_briefly(row, [&] { return dc::cumsum(x); });
  row::sample(flat_size, [&](long i) {
    row.check(sums.at(i), std::accumulate(x.data(), x.data() + i + 1, 0.0));
  });
}

WORKLOAD(histogram) {
  const auto x = uniform(flat_size);
  const auto counted = timed_briefly(row, [&] { return dc::histogram(x, dc::bins(256, 0, 1)); });
  std::vector<std::int64_t> expected(256);
  for (const float value : x.to_vector()) ++expected[static_cast<std::size_t>(value * 256)];
  row.check(counted.counts.to_vector() == expected ? 1 : 0, 1);
}

WORKLOAD(normal) {
  const auto drawn =
      timed_briefly(row, [] { return dc::eval(generator().normal<float>({flat_size})); });
  row.check(variance_of(drawn), 1, 0.01);
}
