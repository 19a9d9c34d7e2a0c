#include "support/test.hpp"

// Each term is three operations. nvcc takes minutes over a thousand.
constexpr int terms = dc::detail::this_build::has_kernels ? 120 : 340;

TEST_CASE("a function of very many operations") {
  const auto horner = [](auto x) {
    auto total = x;
    for (int k = 1; k <= terms; ++k) total = total * x + 1.0 / k;
    return total;
  };
  check_close(values(dc::broadcast(horner, vec<double>({0.5, -0.9}))), {horner(0.5), horner(-0.9)},
              1e-12);
}

TEST_CASE("six independent branches") {
  const auto steps = [](auto x) {
    auto total = x;
    for (int k = 0; k < 6; ++k) {
      if (x > k) total = total + x;
    }
    return total;
  };
  CHECK(values(dc::broadcast(steps, vec({-1, 2.5, 9}))) == list{-1, 10, 63});
}
