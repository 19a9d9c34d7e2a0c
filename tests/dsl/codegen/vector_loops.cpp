// The ends of the CPU's runs, where vectors are partial and an output may be an input.
#include "support/test.hpp"

namespace {

/// Assigns `f(x, stretched)` to the middle of `x` itself, for every length around a vector and a
/// block.
template <class T, class F>
void check_every_length(const F& f, double first) {
  const dc::array<T, 1> stretched = dc::cast<T>(dc::fill(0.5, {1})).to(dc::cpu);
  const dc::array<T, 1> start = dc::cast<T>(dc::linspace(first, first + 1, 1024)).to(dc::cpu);
  const auto whole = dc::eval(dc::cast<T>(dc::broadcast(f, start, stretched))).to_vector();
  for (dc::index length = 0; length < 560; length += length % 256 == 40 ? 200 : 1) {
    CAPTURE(length);
    const auto x = dc::copy(start);
    const auto middle = x(dc::range(3, 3 + length));
    dc::assign(middle, dc::broadcast(f, middle, stretched));
    auto expected = start.to_vector();
    std::copy_n(whole.begin() + 3, length, expected.begin() + 3);
    REQUIRE((x.to_vector() == expected));
  }
}

}  // namespace

TEST_CASE("a run of any length is computed in place, and nothing beside it changes") {
  check_every_length<float>([](auto x, auto y) { return x * x + y; }, 1);
  check_every_length<dc::half>([](auto x, auto y) { return pow(x, y); }, 1);
  check_every_length<dc::complex<float>>([](auto x, auto y) { return x * x + y; }, 1);
  // SLEEF overflows early here, so these are redone from their operands.
  check_every_length<double>([](auto x, auto /*y*/) { return sinh(x); }, 709.2);
}

TEST_CASE("padding raises no error") {
  for (const int length : {1, 5, 15, 17}) {
    CHECK(dc::sum(60 / dc::fill(6, {length}).to(dc::cpu)) == 10 * length);
  }
}

TEST_CASE("the CPU's fast functions keep their bounds over their whole range") {
  const dc::array x = dc::linspace(-20.0F, 20.0F, 40'001).to(dc::cpu);
  const dc::array positive = exp2(dc::linspace(-149.0F, 127.9F, 40'001).to(dc::cpu));
  const auto [tangents, powers, logarithms] = dc::eval(dc::fast(
      [](auto v, auto p) { return std::tuple(tanh(v), exp(4 * v), log(p)); })(x, positive));
  CHECK(dc::allclose(tangents, tanh(dc::cast<double>(x)), 1e-4, 0));
  CHECK(dc::maximum(abs(tangents)) == 1);
  CHECK(dc::allclose(powers, exp(4 * dc::cast<double>(x)), 1e-5, 0));
  CHECK(dc::allclose(logarithms, log(dc::cast<double>(positive)), 2e-6, 0));
}
