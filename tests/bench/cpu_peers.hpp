// The CPU workloads without dotcast. Eigen and xtensor are built with -march=native.
#pragma once

namespace bench {

enum class formula { logloss, axpy, polynomial, sum_exp, row_col_tanh };

/// `row_col_tanh` takes x as a matrix, y as its row, and the start of z as its column.
template <class T>
struct operands {
  const T *x, *y, *z;
  T* out;
  long rows, columns;
};

inline constexpr auto polynomial = [](const auto& x, auto c) {
  return (((((((c(0.9) * x + c(0.8)) * x + c(0.7)) * x + c(0.6)) * x + c(0.5)) * x + c(0.4)) * x +
           c(0.3)) *
              x +
          c(0.2)) *
             x +
         c(0.1);
};

template <class T>
void by_plain_loop(formula which, const operands<T>& data);
template <class T>
void by_eigen(formula which, const operands<T>& data);
template <class T>
void by_xtensor(formula which, const operands<T>& data);

}  // namespace bench
