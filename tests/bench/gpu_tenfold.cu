// Each engine at the usual size and at ten times that, which is past 32-bit indices.
#include "common.hpp"

using namespace bench;

namespace {

/// `compute` gives a number that is `per_element` times the size of its uniform argument.
template <class Compute>
void compare_sizes(row& into, double per_element, const Compute& compute) {
  for (const dc::index size : {N, 10 * N}) {
    const auto x = uniform(size);
    into.time(size == N ? "dotcast" : "tenfold", [&] { compute(x); });
    into.check(static_cast<double>(compute(x).at()) / static_cast<double>(size), per_element, 1e-3);
  }
}

}  // namespace

WORKLOAD(tenfold_map) {
  compare_sizes(row, 1, [](const auto& x) { return dc::eval(0 * x + x.size())(dc::end - 1); });
}

WORKLOAD(tenfold_sum) {
  compare_sizes(row, 0.5, [](const auto& x) { return dc::sum(x, dc::on_device); });
}

WORKLOAD(tenfold_cumsum) {
  compare_sizes(row, 0.5, [](const auto& x) { return dc::cumsum(x)(dc::end - 1); });
}

WORKLOAD(tenfold_histogram) {
  compare_sizes(row, 0.1,
                [](const auto& x) { return dc::histogram(x, dc::bins(10, 0, 1)).counts(3); });
}
