// Boundaries, joins and windows.
#include "stencil_workloads.hpp"

using namespace bench;

namespace {

template <class Boundary>
void bounded_heat(row& into, Boundary beyond) {
  const auto u = uniform(M, M);
  const auto next = timed(into, 8.0 * N, [&] {
    return dc::eval(diffused(u, [&](int by, int axis) { return dc::shift(u, by, axis, beyond); }));
  });
  const auto at = [&](long i, long j) {
    const long inside_i = std::clamp<long>(i, 0, M - 1), inside_j = std::clamp<long>(j, 0, M - 1);
    const bool is_filled = std::is_arithmetic_v<Boundary> && (inside_i != i || inside_j != j);
    return is_filled ? 0 : u.at(inside_i, inside_j);
  };
  check_matrix(into, next, [&](long i, long j) {
    return 0.6 * at(i, j) + 0.1 * (at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1));
  });
}

constexpr int ways[9][2] = {{0, 0}, {1, 0},  {0, 1},   {-1, 0}, {0, -1},
                            {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};

constexpr auto collide = [](auto rest, auto e, auto n, auto w, auto s, auto ne, auto nw, auto sw,
                            auto se) {
  const auto density = rest + e + n + w + s + ne + nw + sw + se;
  const auto u = (e - w + ne - nw - sw + se) / density, v = (n - s + ne + nw - sw - se) / density;
  const auto relaxed = [&](auto p, auto speed, double weight) {
    const auto along = 3 * speed;
    return p +
           1.2 * (weight * density * (1 + along + 0.5 * along * along - 1.5 * (u * u + v * v)) - p);
  };
  return std::tuple(relaxed(rest, 0, 4. / 9), relaxed(e, u, 1. / 9), relaxed(n, v, 1. / 9),
                    relaxed(w, -u, 1. / 9), relaxed(s, -v, 1. / 9), relaxed(ne, u + v, 1. / 36),
                    relaxed(nw, v - u, 1. / 36), relaxed(sw, -u - v, 1. / 36),
                    relaxed(se, u - v, 1. / 36));
};

template <int... K>
void lattice_boltzmann(row& into, std::integer_sequence<int, K...>) {
  constexpr long rows = 4096, columns = 8192;
  const dc::array<float, 2> f[] = {(static_cast<void>(K), uniform(rows, columns))...};
  const auto next = timed(into, 72.0 * rows * columns, [&] {
    return dc::eval(
        dc::broadcast(collide, dc::roll(dc::roll(f[K], ways[K][0], 0), ways[K][1], 1)...));
  });
  check_matrix(into, std::get<7>(next), [&](long i, long j) {
    return std::get<7>(
        collide(f[K].at((i - ways[K][0] + rows) % rows, (j - ways[K][1] + columns) % columns)...));
  });
}

constexpr int taps = 5;

/// A thread takes a column of results, and keeps the rows that they share in registers.
__global__ void convolve_by_hand(const float* __restrict__ image, const float* __restrict__ weights,
                                 float* __restrict__ out, int side) {
  constexpr int run = 8;
  const int results = side - taps + 1;
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = min(static_cast<int>(blockIdx.y) * run, results - run);
  if (x >= results) return;
  float sums[run] = {};
#pragma unroll
  for (int dx = 0; dx < taps; ++dx) {
    float column[run + taps - 1];
#pragma unroll
    for (int i = 0; i < run + taps - 1; ++i) column[i] = image[long{y + i} * side + x + dx];
#pragma unroll
    for (int i = 0; i < run * taps; ++i)
      sums[i % run] += weights[i / run * taps + dx] * column[i % run + i / run];
  }
#pragma unroll
  for (int i = 0; i < run; ++i) out[long{y + i} * results + x] = sums[i];
}

template <class E>
dc::array<float, 2> convolved(const E& image, const dc::array<float, 2>& weights) {
  const auto patches = dc::windows(dc::windows(image, taps, 0), taps, 1);
  return dc::sum(patches * weights(dc::newaxis, dc::newaxis, dc::all, dc::all), dc::drop(2, 3));
}

/// `rim` zeros lie round the image.
void check_convolved(row& into, const dc::array<float, 2>& result, const dc::array<float, 2>& image,
                     const dc::array<float, 2>& weights, long rim) {
  check_matrix(into, result, [&](long i, long j) {
    double total = 0;
    for (long k = 0; k < taps * taps; ++k) {
      const long y = i + k / taps - rim, x = j + k % taps - rim;
      if (y >= 0 && y < M && x >= 0 && x < M)
        total += image.at(y, x) * weights.at(k / taps, k % taps);
    }
    return total;
  });
}

}  // namespace

WORKLOAD(periodic_heat) { time_periodic_heat(row, uniform(M, M)); }
WORKLOAD(periodic_heat_odd) { time_periodic_heat(row, uniform(odd_rows, odd_columns)); }
WORKLOAD(periodic_heat_3d) { time_periodic_heat(row, uniform(640, 640, 640)); }
WORKLOAD(periodic_heat_3d_odd) { time_periodic_heat(row, uniform(601, 667, 669)); }
WORKLOAD(heat_3d) {
  const auto u = uniform(640, 640, 640);
  const auto inner = dc::range(1, dc::end - 1);
  const auto views = diffused(u(inner, inner, inner), [&](int by, int axis) {
    const auto on = [&](int k) {
      return k == axis ? dc::range(1 - by, dc::end - (1 + by)) : inner;
    };
    return u(on(0), on(1), on(2));
  });
  const auto rolled = diffused(u, [&](int by, int axis) { return dc::roll(u, by, axis); });
  const auto next = timed(row, 8.0 * u.size(), [&] { return dc::eval(views); });
  row::sample(638,
              [&](long k) { row.check(next.at(k, 5, 637 - k), rolled.at(k + 1, 6, 638 - k)); });
}
WORKLOAD(heat_edge) { bounded_heat(row, dc::edge); }
WORKLOAD(heat_zero) { bounded_heat(row, 0); }
WORKLOAD(lattice_boltzmann) { lattice_boltzmann(row, std::make_integer_sequence<int, 9>{}); }

WORKLOAD(concatenate) {
  constexpr long cut = 5001;
  const auto a = uniform(M, cut), b = uniform(M, M - cut);
  check_matrix(
      row, timed(row, 8.0 * N, [&] { return dc::eval(dc::concatenate(1, exp(a), 2 * b)); }),
      [&](long i, long j) { return j < cut ? std::exp(a.at(i, j)) : 2 * b.at(i, j - cut); });
}

WORKLOAD(concatenate_flat) {
  constexpr long cut = N / 3;
  const auto a = uniform(cut), b = uniform(N - cut);
  const auto both = timed(row, 8.0 * N, [&] { return dc::eval(dc::concatenate(0, a, b)); });
  row::sample(N, [&](long i) { row.check(both.at(i), i < cut ? a.at(i) : b.at(i - cut)); });
}

WORKLOAD(periodic_energy) {
  const auto u = uniform(M, M);
  const auto bonds = u * (dc::roll(u, 1, 0) + dc::roll(u, 1, 1));
  row.check(timed(row, 4.0 * N, [&] { return dc::mean(bonds, dc::on_device); }).at(),
            dc::mean(dc::eval(bonds)));
  const auto later = dc::range(1, dc::end), earlier = dc::range(0, dc::end - 1);
  const auto inner = u(later, later) * (u(earlier, later) + u(later, earlier));
  row.time("interior views", [&] { dc::mean(inner, dc::on_device); });
}

WORKLOAD(convolution) {
  const auto image = uniform(M, M), weights = uniform(taps, taps);
  const auto result = timed(row, 8.0 * N, [&] { return convolved(image, weights); });
  check_convolved(row, result, image, weights, 0);
  const float *const pixels = image.data(), *const factors = weights.data();
  float* const out = result.data();
  time_peer(row, "by hand", result,
            [&] { convolve_by_hand<<<dim3(M / 256, M / 8), 256>>>(pixels, factors, out, M); });
  check_convolved(row, result, image, weights, 0);
}

WORKLOAD(convolution_padded) {
  const auto image = uniform(M, M), weights = uniform(taps, taps);
  const auto padded = dc::pad(dc::pad(image, 2, 2, 0, 0), 2, 2, 1, 0);
  check_convolved(row, timed(row, 8.0 * N, [&] { return convolved(padded, weights); }), image,
                  weights, 2);
}
