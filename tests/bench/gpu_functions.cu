// Contiguous maps, where the function is what differs.
#include <complex>

#include "../../examples/black_scholes.hpp"
#include "common.hpp"
#include "gpu_by_hand.hpp"
#include "gpu_cub.hpp"

using namespace bench;

namespace {

template <class T>
void check_logloss(row& into, const dc::array<T, 1>& loss, const dc::array<T, 1>& t,
                   const dc::array<T, 1>& w, double tolerance) {
  row::sample(loss.size(), [&](long i) {
    into.check(loss.at(i), logloss(static_cast<double>(t.at(i)), static_cast<double>(w.at(i))),
               tolerance);
  });
}

template <class T>
void compare_logloss(row& into, dc::index count) {
  const auto t = uniform<T>(count);
  const auto w = uniform<T>(count);
  const auto loss =
      timed(into, 3.0 * sizeof(T) * count, [&] { return dc::eval(dc::broadcast(logloss, t, w)); });
  check_logloss(into, loss, t, w, 1e-6);
  into.time("in place", [&] { dc::assign(loss, dc::broadcast(logloss, t, w)); });
  const T* labels = t.data();
  const T* scores = w.data();
  T* out = loss.data();
  time_peer(into, "by hand", loss, [=] { logloss_by_hand(labels, scores, out, count); });
  check_logloss(into, loss, t, w, 1e-6);
  time_peer(into, "CUB", loss, cub_logloss(labels, scores, out, count));
  check_logloss(into, loss, t, w, 1e-6);
}

template <class Function>
void logloss_in_bfloat16(row& into, const Function& function) {
  const auto t = uniform<dc::bfloat16>(N);
  const auto w = uniform<dc::bfloat16>(N);
  const auto loss = timed(into, 6.0 * N, [&] { return dc::eval(dc::broadcast(function, t, w)); });
  check_logloss(into, loss, t, w, 0x1p-8);
}

}  // namespace

WORKLOAD(copy) {
  const auto from = uniform(N);
  const auto to = dc::empty<float>({N});
  row.bytes = 8.0 * N;
  row.time("device copy", [&] { device_copy(from.data(), to.data(), N); });
  row.check(to.at(N - 1), from.at(N - 1));
}

WORKLOAD(logloss_150k) {
  row.calls_per_batch = 2000;
  compare_logloss<float>(row, 150'000);
}

WORKLOAD(logloss_f32) { compare_logloss<float>(row, N); }
WORKLOAD(logloss_f64) { compare_logloss<double>(row, N / 2); }

WORKLOAD(logloss_bf16) { logloss_in_bfloat16(row, dc::fast(logloss)); }
WORKLOAD(logloss_bf16_precise) { logloss_in_bfloat16(row, logloss); }

WORKLOAD(logloss_grad) {
  const auto t = uniform(N);
  const auto w = uniform(N);
  const auto [loss, slope] =
      timed(row, 16.0 * N, [&] { return dc::eval(dc::value_and_grad<1>(logloss)(t, w)); });
  check_logloss(row, loss, t, w, 1e-6);
  row.check(slope.at(7), dc::sigmoid(w.at(7)) - t.at(7));
}

WORKLOAD(adam) {
  const auto step = [](auto w, auto m, auto v, auto g) {
    m = 0.9 * m + 0.1 * g;
    v = 0.999 * v + 0.001 * g * g;
    return std::tuple(w - 1e-3 * m / (sqrt(v) + 1e-8), m, v);
  };
  const auto w = uniform(N / 4), m = uniform(N / 4), v = uniform(N / 4), g = uniform(N / 4);
  const auto next = timed(row, 7.0 * N, [&] { return dc::eval(dc::broadcast(step, w, m, v, g)); });
  row::sample(N / 4, [&](long i) {
    const auto expected = step(double{w.at(i)}, double{m.at(i)}, double{v.at(i)}, double{g.at(i)});
    row.check(std::get<0>(next).at(i), std::get<0>(expected));
    row.check(std::get<2>(next).at(i), std::get<2>(expected));
  });
}

WORKLOAD(repeated_leaves) {
  const auto a = uniform(N), b = uniform(N);
  const auto d = a - b;
  const auto cubes = timed(row, 12.0 * N, [&] { return dc::eval(d * d * d); });
  const auto check = [&](long i) { row.check(cubes.at(i), std::pow(a.at(i) - b.at(i), 3)); };
  row::sample(N, check);
  time_peer(row, "CUB", cubes, cub_cubed_difference(a.data(), b.data(), cubes.data(), N));
  row::sample(N, check);
}

WORKLOAD(gather) {
  const auto table = uniform(gather_table_size), x = uniform(N);
  const dc::array indices = generator().integers<int>(0, gather_table_size, {N});
  const auto out =
      timed(row, 12.0 * N, [&] { return dc::eval(exp(dc::gather(table, indices)) * x); });
  const auto check = [&](long i) {
    row.check(out.at(i), std::exp(table.at(indices.at(i))) * x.at(i));
  };
  row::sample(N, check);
  time_peer(row, "CUB", out,
            cub_scaled_gather(table.data(), indices.data(), x.data(), out.data(), N));
  row::sample(N, check);
}

WORKLOAD(complex_sin) {
  const dc::array z = dc::make_complex(uniform(N / 2), uniform(N / 2));
  const auto sine = timed(row, 8.0 * N, [&] { return dc::eval(sin(z)); });
  row::sample(N / 2, [&](long i) {
    const std::complex<double> expected =
        std::sin(std::complex<double>(z.at(i).real(), z.at(i).imag()));
    row.check(sine.at(i).real(), expected.real());
    row.check(sine.at(i).imag(), expected.imag());
  });
}

WORKLOAD(brownian) {
  const auto both = [](auto x, auto z) { return std::tuple(x, correlated(x, z)); };
  const auto x = generator().normal<float>({N});
  const auto z = generator().normal<float>({N});
  const auto paths = timed(row, 8.0 * N, [&] { return dc::eval(dc::broadcast(both, x, z)); });
  row::sample(N,
              [&](long i) { row.check(std::get<1>(paths).at(i), correlated(x.at(i), z.at(i))); });
}

WORKLOAD(black_scholes) {
  const dc::index count = N / 4;
  const auto between = [&](float low, float high) {
    return dc::eval(low + (high - low) * uniform(count));
  };
  const auto spot = between(80, 120), strike = between(80, 120), rate = between(0.01F, 0.05F),
             volatility = between(0.1F, 0.5F), years = between(0.5F, 2);
  const auto greeks = timed(row, 44.0 * count, [&] {
    return dc::eval(
        dc::broadcast(black_scholes::price_and_greeks, spot, strike, rate, volatility, years));
  });
  row::sample(count, [&](long i) {
    const double spread = volatility.at(i) * std::sqrt(double{years.at(i)});
    const double d1 =
        (std::log(double{spot.at(i)} / strike.at(i)) + rate.at(i) * years.at(i)) / spread +
        spread / 2;
    row.check(std::get<1>(greeks).at(i), std::erfc(-d1 / std::sqrt(2.0)) / 2, 1e-4);
    row.check(std::get<2>(greeks).at(i),
              std::exp(-d1 * d1 / 2) / (2.506628274631 * spot.at(i) * spread), 1e-4);
  });
}
