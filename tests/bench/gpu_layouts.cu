// Maps over stretched, transposed, narrow and misaligned operands.
#include "common.hpp"
#include "gpu_cub.hpp"

using namespace bench;
using dc::end, dc::range;

namespace {

void row_and_column(row& into, dc::index rows, dc::index columns) {
  const auto x = uniform(rows, columns), across = uniform(1, columns), down = uniform(rows, 1);
  check_matrix(
      into, timed(into, 8.0 * x.size(), [&] { return dc::eval(tanh(x * across + down)); }),
      [&](long i, long j) { return std::tanh(x.at(i, j) * across.at(0, j) + down.at(i, 0)); });
}

void add_transposed(row& into, dc::index rows, dc::index columns) {
  const auto x = uniform(rows, columns), y = uniform(columns, rows);
  check_matrix(into, timed(into, 12.0 * x.size(), [&] { return dc::eval(x + dc::transpose(y)); }),
               [&](long i, long j) { return x.at(i, j) + y.at(j, i); });
}

void heat(row& into, dc::index rows, dc::index columns) {
  const auto u = uniform(rows, columns);
  const auto step = [](auto centre, auto north, auto south, auto west, auto east) {
    return centre + 0.1 * (north + south + west + east - 4 * centre);
  };
  const auto inner = range(1, end - 1), before = range(0, end - 2), after = range(2, end);
  const auto next = timed(into, 8.0 * u.size(), [&] {
    return dc::eval(dc::broadcast(step, u(inner, inner), u(before, inner), u(after, inner),
                                  u(inner, before), u(inner, after)));
  });
  check_matrix(into, next, [&](long i, long j) {
    return step(u.at(i + 1, j + 1), u.at(i, j + 1), u.at(i + 2, j + 1), u.at(i + 1, j),
                u.at(i + 1, j + 2));
  });
}

template <class T>
void shifted_difference(row& into) {
  const auto x = uniform<T>(N);
  const auto steps = timed(into, 2.0 * sizeof(T) * N,
                           [&] { return dc::eval(x(range(1, end)) - x(range(0, end - 1))); });
  row::sample(N - 1, [&](long i) { into.check(steps.at(i), x.at(i + 1) - x.at(i)); });
  if constexpr (std::is_same_v<T, float>) {
    const auto theirs = dc::empty<float>({N});
    time_peer(into, "CUB", theirs, cub_differences(x.data(), theirs.data(), N));
    row::sample(N - 1, [&](long i) { into.check(theirs.at(i), steps.at(i)); });
  }
}

}  // namespace

WORKLOAD(row_col_tanh) { row_and_column(row, M, M); }
WORKLOAD(row_col_tanh_odd) { row_and_column(row, odd_rows, odd_columns); }
WORKLOAD(row_col_tanh_wide) {
  row_and_column(row, 3, 90'000'000);
  row.bytes += 4 * 90e6;
}
WORKLOAD(row_col_tanh_tall) {
  row_and_column(row, 90'000'000, 3);
  row.bytes += 4 * 90e6;
}

WORKLOAD(add_transposed) { add_transposed(row, M, M); }
WORKLOAD(add_transposed_odd) { add_transposed(row, odd_rows, odd_columns); }
WORKLOAD(add_transposed_wide) { add_transposed(row, 3, 90'000'000); }
WORKLOAD(add_transposed_tall) { add_transposed(row, 90'000'000, 3); }

WORKLOAD(add_permuted_5) {
  const auto x = uniform(47, 53, 45, 49, 51), y = uniform(45, 51, 47, 49, 53);
  const auto moved = dc::permute(y, 2, 4, 0, 3, 1);
  const auto sum = timed(row, 12.0 * x.size(), [&] { return dc::eval(x + moved); });
  row::sample(45, [&](long k) {
    row.check(sum.at(k, 52, 44 - k, 3, k), x.at(k, 52, 44 - k, 3, k) + y.at(44 - k, k, k, 3, 52));
  });
}

WORKLOAD(narrow_3) {
  const auto x = uniform(N / 4, 3), scale = uniform(1, 3);
  check_matrix(row, timed(row, 6.0 * N, [&] { return dc::eval(x * scale); }),
               [&](long i, long j) { return x.at(i, j) * scale.at(0, j); });
}

WORKLOAD(shifted_diff) { shifted_difference<float>(row); }
WORKLOAD(shifted_diff_half) { shifted_difference<dc::half>(row); }
WORKLOAD(heat) { heat(row, M, M); }
WORKLOAD(heat_odd) { heat(row, odd_rows, odd_columns); }
WORKLOAD(heat_wide) {
  heat(row, 3, 90'000'000);
  row.bytes = 16 * 90e6;
}
WORKLOAD(heat_tall) {
  heat(row, 90'000'000, 3);
  row.bytes = 16 * 90e6;
}
