// Set DOTCAST_THREADS=1 to compare with the peers, which use one thread.
#include "cpu_peers.hpp"
#include "fused_workloads.hpp"
#include "loop_workloads.hpp"
#include "order_workloads.hpp"
#include "stencil_workloads.hpp"

using namespace bench;

namespace {

constexpr dc::index cpu_size = 1 << 24;

template <class T, bool IsFast>
void by_dotcast(formula which, const dc::array<T, 2>& x, const dc::array<T, 2>& y,
                const dc::array<T, 2>& z, const dc::array<T, 2>& out) {
  const auto lift = [](auto f) {
    if constexpr (IsFast) {
      return dc::fast(f);
    } else {
      return dc::lift(f);
    }
  };
  switch (which) {
    case formula::logloss: return dc::assign(out, lift(logloss)(x, y));
    case formula::axpy: return dc::assign(out, 2.5 * x + y);
    case formula::polynomial:
      return dc::assign(
          out, dc::broadcast([](auto v) { return polynomial(v, [](double c) { return c; }); }, x));
    case formula::sum_exp: *out.data() = dc::sum(lift([](auto v) { return exp(v); })(x)); return;
    case formula::row_col_tanh:
      return dc::assign(out, lift([](auto v, auto row, auto column) {
                          return tanh(v * row + column);
                        })(x, dc::row(y(0, dc::all)), z));
  }
}

template <class T>
void compare(row& into, formula which, dc::index rows, dc::index columns) {
  const auto x = uniform<T>(rows, columns), y = uniform<T>(rows, columns), z = uniform<T>(rows, 1);
  const dc::array<T, 2> out = dc::zeros<T>({rows, columns}), expected = dc::copy(out);
  by_plain_loop<T>(which, {x.data(), y.data(), z.data(), expected.data(), rows, columns});
  const operands<T> data{x.data(), y.data(), z.data(), out.data(), rows, columns};
  const bool is_small = x.size() < 1'000'000;
  into.calls_per_batch = is_small ? 20 : 1;

  std::vector<row::entrant> entrants;
  const auto enter = [&](const char* who, double tolerance, const std::function<void()>& call) {
    dc::assign(out, 0);
    call();
    row::sample(x.size(),
                [&](long k) { into.check(out.data()[k], expected.data()[k], tolerance); });
    entrants.emplace_back(who, call);
  };
  enter("dotcast", 1e-6, [&] { by_dotcast<T, false>(which, x, y, z, out); });
  if constexpr (std::is_same_v<T, float>) {
    if (which != formula::axpy && which != formula::polynomial) {
      enter("fast", 1e-4, [&] { by_dotcast<T, true>(which, x, y, z, out); });
    }
  }
  if (is_small) enter("plain", 1e-6, [&] { by_plain_loop(which, data); });
  enter("eigen", 1e-2, [&] { by_eigen(which, data); });
  enter("xtensor", 1e-2, [&] { by_xtensor(which, data); });
  into.race(entrants, is_small ? 15 : 7);
}

template <class T>
bool add_workloads(const char* type) noexcept {
  const char* const names[] = {"logloss", "axpy", "polynomial", "sum_exp", "row_col_tanh"};
  for (int k = 0; k < 5; ++k) {
    const std::string name = std::string(names[k]).append(type);
    add(name + "_150k", [k](row& into) { compare<T>(into, static_cast<formula>(k), 150, 1000); });
    add(name + "_16m", [k](row& into) { compare<T>(into, static_cast<formula>(k), 4096, 4096); });
  }
  return true;
}

[[maybe_unused]] const bool has_workloads =
    add_workloads<float>("_f32") && add_workloads<double>("_f64");

}  // namespace

// Alone, so that the threads stay awake. Run it with each DOTCAST_THREADS to be compared.
WORKLOAD(threads) {
  for (const dc::index size : {150'000, 1 << 24}) {
    const auto t = uniform(size), w = uniform(size), loss = uniform(size);
    row.calls_per_batch = static_cast<int>(100'000'000 / size);
    row.time(std::to_string(size), [&] { dc::assign(loss, dc::broadcast(logloss, t, w)); });
    row.check(loss.at(size - 1), logloss(t.at(size - 1), w.at(size - 1)));
  }
}

WORKLOAD(ten_elements) {
  const auto x = uniform(10), y = uniform(10), out = uniform(10);
  row.calls_per_batch = 200'000;
  row.time("dotcast",
           [&] { dc::assign(out, dc::broadcast([](auto a, auto b) { return 2 * a + b; }, x, y)); });
  row.check(out.at(9), 2 * x.at(9) + y.at(9));
}

WORKLOAD(repeated_leaves) {
  const auto a = uniform(cpu_size), b = uniform(cpu_size), out = uniform(cpu_size);
  row.calls_per_batch = 3;
  const auto d = a - b;
  row.time("dotcast", [&] { dc::assign(out, d * d * d); });
  row::sample(cpu_size, [&](long i) { row.check(out.at(i), std::pow(a.at(i) - b.at(i), 3)); });
}

WORKLOAD(gather) {
  const auto table = uniform(gather_table_size), x = uniform(cpu_size), out = uniform(cpu_size);
  const dc::array indices = generator().integers<int>(0, gather_table_size, {cpu_size});
  row.calls_per_batch = 3;
  row.time("dotcast", [&] { dc::assign(out, exp(dc::gather(table, indices)) * x); });
  row::sample(cpu_size,
              [&](long i) { row.check(out.at(i), std::exp(table.at(indices.at(i))) * x.at(i)); });
}

WORKLOAD(var) {
  const auto x = uniform(cpu_size);
  row.calls_per_batch = 3;
  row.check(timed(row, 0, [&] { return dc::var(x); }), variance_of(x));
}

WORKLOAD(softmax) { time_softmax<1>(row, 2048, 2048); }
WORKLOAD(kernel_sum) { time_kernel_sum(row, dc::fuse(kernel_sum), 4096); }

WORKLOAD(other_kinds) {
  const auto x = uniform(2048, 2048), out = uniform(2048, 2048);
  row.calls_per_batch = 3;
  row.time("copy", [&] { dc::assign(out, x); });
  row.time("normal", [&] { dc::assign(out, generator().normal<float>(x.shape())); });
  row.time("column sums", [&] { dc::sum(x, dc::dims(0)); });
  row.time("cumsum", [&] { dc::cumsum(x, 1); });
  row.time("column cumsum", [&] { dc::cumsum(x, 0); });
  row.time("histogram", [&] { dc::histogram(x, dc::bins(10, 0, 1)); });
  row.time("branch", [&] {
    dc::assign(out, dc::broadcast([](auto v) { return v > 0.5 ? v * v : max(v, 0.25); }, x));
  });
  row.time("transposed", [&] { dc::assign(out, x + dc::transpose(x)); });
  row.check(out.at(5, 9), x.at(5, 9) + x.at(9, 5));
}

WORKLOAD(periodic_heat) {
  const auto u = uniform(2048, 2048);
  time_periodic_heat(row, u);
  const auto inner = dc::range(1, dc::end - 1);
  const auto views = diffused(u(inner, inner), [&](int by, int axis) {
    const auto moved = dc::range(1 - by, dc::end - (1 + by));
    return axis == 0 ? u(moved, inner) : u(inner, moved);
  });
  row.time("interior views", [&] { dc::eval(views); });
}

WORKLOAD(mandelbrot) {
  row.calls_per_batch = 1;
  time_mandelbrot(row, 1024);
}

WORKLOAD(sort) {
  row.calls_per_batch = 1;
  time_sort(row, uniform(1 << 22));
}

WORKLOAD(median) { time_median(row, uniform(1 << 22)); }
WORKLOAD(median_equal) { time_median(row, dc::fill(0.5F, {1 << 22})); }
WORKLOAD(median_in_order) { time_median(row, dc::linspace(0.F, 1.F, 1 << 22)); }
