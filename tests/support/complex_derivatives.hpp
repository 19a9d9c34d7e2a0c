// Checks the first and second derivatives of a complex function, against differences in long
// double.
#pragma once

#include "support/differences.hpp"
#include "support/references.hpp"

namespace complex_derivative_tests {

using wide = std::complex<long double>;

struct derivatives {
  derivative_columns of_real, of_imaginary;
};

/// The part of the result, and which variable comes first, are chosen at run time, so that one
/// program gives all the derivatives.
template <class F>
derivatives on_grid(F /*f*/) {
  const auto part = [](auto first, auto second, auto is_swapped, auto is_imaginary) {
    const auto w =
        F{}(make_complex(where(is_swapped, second, first), where(is_swapped, first, second)));
    return where(is_imaginary, imag(w), real(w));
  };
  const auto all = dc::value_and_grad<0, 1>(dc::grad<0>(part));
  const grid points;
  const list no(points.x.size(), 0);
  const list yes(points.x.size(), 1);
  const auto of_part = [&](const list& is_imaginary) {
    const auto by_x = host_columns(all, points.x, points.y, no, is_imaginary);
    const auto by_y = host_columns(all, points.y, points.x, yes, is_imaginary);
    return derivative_columns{by_x[0], by_x[1], by_x[2], by_y[0], by_y[2], by_y[1]};
  };
  return {of_part(no), of_part(yes)};
}

/// An analytic function's derivatives along one line settle all the others. The line is an axis if
/// the point is on one, so it stays on the side of a branch cut that the sign of a zero names.
inline void check_analytic(const std::string& name, const derivatives& all,
                           const std::function<wide(wide)>& f) {
  const grid points;
  const wide i(0, 1);
  int smooth = 0;
  for (std::size_t k = 0; k < points.x.size(); ++k) {
    const long double x = points.x[k];
    const long double y = points.y[k];
    const auto along = slopes_at_zero<wide>(
        [&](long double t) { return f(y == 0 ? wide(x + t, y) : wide(x, y + t)); });
    if (!along) continue;
    const wide first = y == 0 ? along->first : -i * along->first;
    const wide second = y == 0 ? along->second : -along->second;
    const wide expected[] = {first, second, i * second, i * first, i * second, -second};
    for (int column = 0; column < 6; ++column) {
      const wide actual(all.of_real[column][k], all.of_imaginary[column][k]);
      CHECK_MESSAGE(agree(actual, expected[column], 1e-8L), name, " at ", wide(x, y), ": column ",
                    column, " is ", actual, ", not ", expected[column]);
    }
    ++smooth;
  }
  CHECK_MESSAGE(smooth >= 130, name);
}

}  // namespace complex_derivative_tests
