#include <climits>
#include <cstdint>

#include "support/test.hpp"

namespace type_tests {

template <class T>
const dc::array<T, 1>& of();

// The promotion table of the manual.
static_assert(holds<int, decltype(of<std::uint8_t>() + of<bool>())>);
static_assert(holds<unsigned, decltype(of<int>() + of<unsigned>())>);
static_assert(holds<float, decltype(of<std::int64_t>() * of<float>())>);
static_assert(holds<double, decltype(of<double>() * of<float>())>);
static_assert(holds<float, decltype(0.5 * of<float>())>);
static_assert(holds<double, decltype(0.5 * of<int>())>);
static_assert(holds<double, decltype(sqrt(of<int>()))>);
static_assert(holds<dc::half, decltype(exp(of<dc::half>()) * 0.5F + of<int>())>);
static_assert(holds<float, decltype(of<dc::half>() + of<dc::bfloat16>())>);
static_assert(holds<dc::complex<float>, decltype(of<float>() * dc::complex<double>(0, 1))>);
static_assert(holds<dc::complex<double>, decltype(of<dc::complex<float>>() + of<double>())>);
static_assert(holds<bool, decltype(of<int>() < of<float>())>);
static_assert(holds<std::uint8_t, decltype(max(of<std::uint8_t>(), of<std::uint8_t>()))>);

#define ASSORTED(x)                                                                               \
  dc::tuple(pow(x, 3), pow(x, -2), sigmoid(x), clamp(x, -1, 1), fld(x, 2), mod(x, 2), signbit(x), \
            lround(x), ilogb(x), fpclassify(x), nextafter(x, 9), hypot(x, 2, 3))

DOTCAST_FN(assorted, (float x)) { return ASSORTED(x); }

template <class E>
list flattened(const E& e) {
  return std::apply([](const auto&... each) { return list{static_cast<double>(each.at(0))...}; },
                    dc::eval(e));
}

}  // namespace type_tests

using namespace type_tests;

TEST_CASE("the three kinds of function agree on math") {
  const auto x = vec({-2.5});
  const list expected{-15.625,
                      0.16,
                      1 / (1 + std::exp(2.5)),
                      -1,
                      -2,
                      1.5,
                      1,
                      -3,
                      1,
                      FP_NORMAL,
                      std::nextafter(-2.5F, 9.0F),
                      std::sqrt(19.25)};
  const auto generic = [](auto v) { return ASSORTED(v); };
  check_close(flattened(dc::broadcast(generic, x)), expected);
  check_close(flattened(dc::broadcast(dc::captured(generic), x)), expected);
  check_close(flattened(dc::broadcast(assorted, x)), expected);
}

TEST_CASE("pow with a small integer literal is multiplications") {
  const auto fifth = dc::broadcast([](auto x) { return pow(x, 5); }, vec({-2}));
  CHECK(count_op(fifth, "pow") == 0);
  CHECK(count_op(fifth, "multiply") == 3);
  check_close(values(pow(vec({-2}), vec<int>({-9, -8, -1, 0, 1, 2, 6, 7, 8, 9}))),
              {-0x1p-9, 0x1p-8, -0.5, 1, -2, 4, 64, -128, 256, -512});
}

TEST_CASE("classification, frexp and modf") {
  const auto x = vec({0, 1e-40F, -12.25, inf, nan_f});
  const auto classes = [](auto v) {
    return isnan(v) + 2 * isinf(v) + 4 * isfinite(v) + 8 * isnormal(v);
  };
  CHECK(values(dc::broadcast(classes, x)) == list{4, 4, 12, 2, 1});
  const auto [fraction, exponent] = dc::eval(frexp(x));
  CHECK(fraction.at(2) == -0.765625F);
  CHECK(values(exponent) == list{0, -132, 4, 0, 0});
  const auto [rest, whole] = dc::eval(modf(x));
  CHECK(list{rest.at(2), whole.at(2), rest.at(3)} == list{-0.25, -12, 0});
}

TEST_CASE("integer arithmetic has no undefined behaviour") {
  const auto x = vec<int>({INT_MIN, -7, 7, 7});
  const auto y = vec<int>({-1, 2, -2, 40});
  const auto all = [](auto a, auto b) {
    return std::tuple(a / b, a % b, fld(a, b), mod(a, b), a << b, a >> b, abs(a),
                      (~a ^ b) & (a | 3));
  };
  const auto [quotient, rest, floored, modulus, left, right, size, bits] =
      dc::eval(dc::broadcast(all, x, y));
  CHECK(values(quotient) == list{INT_MIN, -3, -3, 0});
  CHECK(values(rest) == list{0, -1, 1, 7});
  CHECK(values(floored) == list{INT_MIN, -4, -4, 0});
  CHECK(values(modulus) == list{0, 1, -1, 7});
  CHECK(values(left) == list{0, -28, 0, 0});
  CHECK(values(right) == list{-1, -2, 0, 0});
  CHECK(values(size) == list{INT_MIN, 7, 7, 7});
  CHECK(bits.at(1) == ((~-7 ^ 2) & (-7 | 3)));
}

TEST_CASE("cast truncates and saturates, and NaN gives 0") {
  const auto x = vec({-1e30F, -1.9F, 200.9F, 3e9F, nan_f});
  const auto [bytes, ints, longs] =
      dc::eval(dc::cast<std::uint8_t>(x), dc::cast<int>(x), dc::cast<std::int64_t>(x));
  CHECK(values(bytes) == list{0, 0, 200, 255, 0});
  CHECK(values(ints) == list{INT_MIN, -1, 200, INT_MAX, 0});
  CHECK(values(longs) == list{-0x1p63, -1, 200, 3e9F, 0});
  CHECK(values(dc::cast<std::int8_t>(vec<int>({-300, 5, 300}))) == list{-128, 5, 127});
  CHECK(dc::cast<unsigned>(-5) == 0);
}

TEST_CASE("min and max propagate NaN") {
  const auto [least, most] = dc::eval(min(vec({1, nan_f, 1}), vec({2, 2, nan_f})),
                                      max(vec({1, nan_f, 1}), vec({2, 2, nan_f})));
  check_close(values(least), {1, nan_f, nan_f});
  check_close(values(most), {2, nan_f, nan_f});
}

TEST_CASE_TEMPLATE("short floats round to the nearest, ties to even, and only when stored", T,
                   dc::half, dc::bfloat16) {
  const auto with_bits = [](int bits) {
    return __builtin_bit_cast(T, static_cast<std::uint16_t>(bits));
  };
  list inputs;
  list expected;
  for (int bits = 0; std::isfinite(static_cast<float>(with_bits(bits + 1))); ++bits) {
    const double low = with_bits(bits);
    const double high = with_bits(bits + 1);
    const double tie = (low + high) / 2;
    inputs.insert(inputs.end(), {-low, tie * (1 - 1e-12), tie, tie * (1 + 1e-12)});
    expected.insert(expected.end(), {-low, low, bits % 2 == 0 ? low : high, high});
  }
  inputs.insert(inputs.end(), {1e39, -inf, nan_f});
  expected.insert(expected.end(), {inf, -inf, nan_f});
  const dc::array<T, 1> rounded = +dc::from(inputs);
  check_close(values(rounded), expected, 0);
  CHECK(static_cast<float>(T(1.5)) == 1.5F);
  CHECK(values((vec<T>({4096}) + 1) - 4096) == list{1});
}

TEST_CASE("one over an unsigned integer, in a program with wider numbers") {
  const auto reciprocal = [](auto n, auto x) { return dc::cast<float>(~(1U / n)) + x; };
  CHECK(values(dc::broadcast(reciprocal, vec<unsigned>({1, 2}), vec<double>({0}))) ==
        list{0x1p32, 0x1p32});
}

TEST_CASE("math functions convert signed and unsigned integers before they compare them") {
  const auto n = vec<int>({-1});
  const auto u = vec<unsigned>({2});
  CHECK(list{fmin(n, u).at(0), fmax(n, u).at(0), fdim(u, n).at(0)} == list{-1, 2, 3});
}

TEST_CASE("dividing by a literal -0 gives minus infinity") {
  const auto n = vec<unsigned>({1});
  CHECK(values(dc::broadcast([](auto x) { return exp(x / -0.0); }, n)) == list{0});
  CHECK(values(dc::broadcast([](auto x) { return x / -0.0F < 0; }, n)) == list{1});
}
