// The derivatives of the elementary complex functions.
#include "support/complex_derivatives.hpp"

using namespace complex_derivative_tests;

#define CHECK_NAMED(name)                                        \
  check_analytic(#name, on_grid([](auto z) { return name(z); }), \
                 [](wide z) { return std::name(z); });

TEST_CASE("derivatives of the elementary complex functions, also on their branch cuts") {
  COMPLEX_FUNCTIONS(CHECK_NAMED)
}
