// The derivatives of complex arithmetic, and of the functions that are not analytic.
#include "support/complex_derivatives.hpp"

using namespace complex_derivative_tests;

TEST_CASE("derivatives of complex arithmetic and powers") {
  check_analytic("a quotient", on_grid([](auto z) { return z * z / (z + 5); }),
                 [](wide z) { return z * z / (z + 5.0L); });
  check_analytic("integer powers", on_grid([](auto z) { return pow(z, -3) + pow(z, 9); }),
                 [](wide z) { return std::pow(z, -3) + std::pow(z, 9); });
  check_analytic("pow", on_grid([](auto z) { return pow(z, z - 1); }),
                 [](wide z) { return std::pow(z, z - 1.0L); });
}

TEST_CASE("derivatives of the complex functions that are not analytic") {
  const derivatives all =
      on_grid([](auto z) { return sign(z) + conj(z) * abs(z) + arg(z) * abs2(z); });
  const auto expected = [](long double x, long double y) {
    const wide z(x, y);
    return z / std::abs(z) + std::conj(z) * std::abs(z) + std::arg(z) * std::norm(z);
  };
  check_derivatives(
      "real part", all.of_real, [&](auto x, auto y) { return expected(x, y).real(); }, 130);
  check_derivatives(
      "imaginary part", all.of_imaginary, [&](auto x, auto y) { return expected(x, y).imag(); },
      130);
}
