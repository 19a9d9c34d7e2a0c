#include <cmath>

#include "cpu_peers.hpp"

namespace bench {

template <class T>
void by_plain_loop(formula which, const operands<T>& data) {
  const auto each = [&](auto element) {
    for (long i = 0; i < data.rows; ++i) {
      for (long j = 0; j < data.columns; ++j)
        data.out[i * data.columns + j] = element(i * data.columns + j, i, j);
    }
  };
  const T* x = data.x;
  const T* y = data.y;
  switch (which) {
    case formula::logloss:
      return each([=](long k, long, long) {
        const T p = 1 / (1 + std::exp(-y[k]));
        return -(x[k] * std::log(p) + (1 - x[k]) * std::log(1 - p));
      });
    case formula::axpy: return each([=](long k, long, long) { return T(2.5) * x[k] + y[k]; });
    case formula::polynomial:
      return each(
          [=](long k, long, long) { return polynomial(x[k], [](double c) { return T(c); }); });
    case formula::row_col_tanh:
      return each([&](long k, long i, long j) { return std::tanh(x[k] * y[j] + data.z[i]); });
    case formula::sum_exp:
      double sum = 0;
      for (long k = 0; k < data.rows * data.columns; ++k) sum += std::exp(x[k]);
      data.out[0] = static_cast<T>(sum);
  }
}

template void by_plain_loop(formula, const operands<float>&);
template void by_plain_loop(formula, const operands<double>&);

}  // namespace bench
