#define XTENSOR_USE_XSIMD
#include <Eigen/Core>
#include <xtensor/xadapt.hpp>
#include <xtensor/xmath.hpp>
#include <xtensor/xnoalias.hpp>

#include "cpu_peers.hpp"

namespace bench {

template <class T>
void by_eigen(formula which, const operands<T>& data) {
  using matrix = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Eigen::Map<const matrix> x(data.x, data.rows, data.columns);
  const Eigen::Map<const matrix> y(data.y, data.rows, data.columns);
  Eigen::Map<matrix> out(data.out, data.rows, data.columns);
  switch (which) {
    case formula::logloss:
      out = -(x * (1 / (1 + (-y).exp())).log() + (1 - x) * (1 - 1 / (1 + (-y).exp())).log());
      break;
    case formula::axpy: out = T(2.5) * x + y; break;
    case formula::polynomial: out = polynomial(x, [](double c) { return T(c); }); break;
    case formula::sum_exp: out(0, 0) = x.exp().sum(); break;
    case formula::row_col_tanh:
      for (long i = 0; i < data.rows; ++i) out.row(i) = (x.row(i) * y.row(0) + data.z[i]).tanh();
  }
}

template <class T>
void by_xtensor(formula which, const operands<T>& data) {
  const auto view = [](auto* first, long rows, long columns) {
    const std::array shape{static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)};
    return xt::adapt(std::move(first), shape[0] * shape[1], xt::no_ownership(), shape);
  };
  const auto x = view(data.x, data.rows, data.columns);
  const auto y = view(data.y, data.rows, data.columns);
  auto out = view(data.out, data.rows, data.columns);
  const T one = 1;
  switch (which) {
    case formula::logloss:
      xt::noalias(out) = -(x * xt::log(one / (one + xt::exp(-y))) +
                           (one - x) * xt::log(one - one / (one + xt::exp(-y))));
      break;
    case formula::axpy: xt::noalias(out) = T(2.5) * x + y; break;
    case formula::polynomial:
      xt::noalias(out) = polynomial(x, [](double c) { return T(c); });
      break;
    case formula::sum_exp: data.out[0] = static_cast<T>(xt::sum<double>(xt::exp(x))()); break;
    case formula::row_col_tanh:
      for (long i = 0; i < data.rows; ++i) {
        auto row = view(data.out + i * data.columns, 1, data.columns);
        xt::noalias(row) = xt::tanh(view(data.x + i * data.columns, 1, data.columns) *
                                        view(data.y, 1, data.columns) +
                                    data.z[i]);
      }
  }
}

template void by_eigen(formula, const operands<float>&);
template void by_eigen(formula, const operands<double>&);
template void by_xtensor(formula, const operands<float>&);
template void by_xtensor(formula, const operands<double>&);

}  // namespace bench
