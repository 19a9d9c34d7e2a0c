// Loops, vecs, streams and recurrences in plain lambdas.
#include "loop_workloads.hpp"

using namespace bench;

namespace {

constexpr auto pull = [](auto here, auto there, auto mass) {
  const auto gap = there - here;
  const auto inverse = dc::rsqrt(dot(gap, gap) + 1e-4);
  return gap * (mass * inverse * inverse * inverse);
};

constexpr auto total_pull = [](auto here, auto x, auto mass) {
  return dc::for_loop(x.size(), dc::vec(0, 0, 0),
                      [&](auto j, auto sum) { return sum + pull(here, x[j], mass[j]); });
};

constexpr auto kepler = [](auto mean, auto e) {
  return std::get<0>(dc::while_loop(
      std::tuple(decltype(e)(3.14159265), 1), [](auto, auto step) { return dc::abs(step) > 1e-4; },
      [&](auto x, auto) {
        const auto step = (x - e * dc::sin(x) - mean) / (1 - e * dc::cos(x));
        return std::tuple(x - step, step);
      }));
};

constexpr auto lorenz = [](auto rho) {
  const auto slope = [&](auto u) {
    const auto [x, y, z] = u;
    return dc::vec(10 * (y - x), x * (rho - z) - y, x * y - 8.0 / 3 * z);
  };
  return dc::for_loop(1000, dc::vec(1, 0, 0), [&](auto, auto u) {
    constexpr double h = 0.001;
    const auto a = slope(u);
    const auto b = slope(u + h / 2 * a);
    const auto c = slope(u + h / 2 * b);
    return u + h / 6 * (a + 2 * b + 2 * c + slope(u + h * c));
  });
};

constexpr auto heston = [](auto variance, auto z) {
  return exp(
      std::get<0>(dc::for_loop(252, std::tuple(0, variance), [&](auto i, auto x, auto level) {
        constexpr double dt = 1.0 / 252;
        const auto v = max(level, 0);
        const auto spread = sqrt(v * dt);
        const auto [a, b] = z[i];
        return std::tuple(x - 0.5 * v * dt + spread * a,
                          level + 2 * (0.04 - v) * dt + 0.3 * spread * (0.6 * b - 0.8 * a));
      })));
};

constexpr auto garch = [](auto s, auto r) { return dc::sqrt(0.1 + 0.1 * r * r + 0.8 * s * s); };

void time_recurrence(row& into, dc::index rows, dc::index columns, int axis) {
  const auto x = uniform(rows, columns);
  const auto states = timed(into, 8.0 * N, [&] { return dc::accumulate(garch, 1, x, axis); });
  check_matrix(into, states, [&](long i, long j) {
    const auto line = axis == 0 ? x(dc::range(0, i + 1), j) : x(i, dc::range(0, j + 1));
    const std::vector<float> before = line.to_vector();
    return std::accumulate(before.begin(), before.end(), 1.0, garch);
  });
}

}  // namespace

WORKLOAD(nbody) {
  constexpr dc::index bodies = 65536;
  const auto x = dc::as_vectors<3>(uniform(bodies, 3));
  const auto mass = uniform(bodies);
  const auto by_loop = dc::broadcast(total_pull, x, dc::ref(x), dc::ref(mass));
  const auto found = timed(row, 0, [&] { return dc::eval(by_loop); });
  row.time("by pairs",
           [&] { dc::sum(dc::broadcast(pull, x, dc::row(x), dc::row(mass)), dc::drop(1)); });
  const auto places = dc::cast<double>(x).to_vector();
  const auto masses = mass.to_vector();
  row::sample(bodies, [&](long i) {
    dc::vec<double, 3> total{};
    for (long j = 0; j < bodies; ++j) total += pull(places[i], places[j], masses[j]);
    row.check(norm(found.at(i) - total) / norm(total), 0, 1e-3);
  });
}

WORKLOAD(kepler) {
  const dc::array mean = 6.28 * uniform(N / 4), e = 0.9 * uniform(N / 4);
  const auto x = timed(row, 0, [&] { return dc::eval(dc::broadcast(kepler, mean, e)); });
  row::sample(x.size(),
              [&](long i) { row.check(x.at(i) - e.at(i) * std::sin(x.at(i)), mean.at(i)); });
}

WORKLOAD(mandelbrot) { time_mandelbrot(row, 8192); }

WORKLOAD(lorenz) {
  const dc::array rho = 28 * uniform(1 << 20);
  const auto ends = timed(row, 0, [&] { return dc::eval(dc::broadcast(lorenz, rho)); });
  row::sample(rho.size(),
              [&](long i) { row.check(norm(ends.at(i) - lorenz(double{rho.at(i)})), 0, 1e-2); });
}

WORKLOAD(heston) {
  const dc::array variance = 0.08 * uniform(1 << 22);
  const auto z = generator().normal_streams<dc::vec<float, 2>>(variance.shape());
  const auto mean =
      timed(row, 0, [&] { return dc::mean(dc::broadcast(heston, variance, z), dc::on_device); });
  row.check(mean.at(), 1, 1e-3);
}

WORKLOAD(recurrence) { time_recurrence(row, 1024, N / 1024, 0); }
WORKLOAD(recurrence_rows) { time_recurrence(row, N / 1024, 1024, 1); }
