// Exponents whose type is not that of the base.
#include <complex>
#include <cstdint>

#include "support/ulp.hpp"

namespace exponent_tests {

DOTCAST_FN(direct_power, (auto x, auto n)) { return pow(x, n); }

/// Those that fit in N of the numbers around each limit of a float, a double and an integer.
template <class N>
std::vector<N> exponents() {
  std::vector<N> all;
  for (const int bits : {0, 3, 7, 24, 26, 31, 32, 53, 55, 63, 64}) {
    for (const int offset : {-3, -2, -1, 0, 1, 2, 3}) {
      for (const int sign : {-1, 1}) {
        const long double n = sign * (std::ldexp(1.0L, bits) + offset);
        const bool fits =
            n >= std::numeric_limits<N>::lowest() && n <= std::numeric_limits<N>::max();
        if (fits) all.push_back(static_cast<N>(n));
      }
    }
  }
  return all;
}

/// Large powers of the neighbours of 1 are in range.
template <class T>
std::vector<T> bases() {
  const T step = std::numeric_limits<T>::epsilon();
  return {-1, 1, -1 - step, 1 - step / 2, -2, T{-0.0F}, -inf, nan_f};
}

template <class T, class N>
void check_power(const std::string& name, T actual, T x, N n) {
  const auto exact = static_cast<long double>(n);
  const bool is_negative = std::signbit(x) && std::fmod(exact, 2) != 0;
  const long double expected = (is_negative ? -1 : 1) * std::pow(std::fabs(x * 1.0L), exact);
  INFO(name, " of ", x, " and ", +n, " is ", actual, ", not ", expected);
  CHECK(ulp_error(actual, expected, expected) <= 6);
  CHECK((std::isnan(expected) || std::signbit(actual) == std::signbit(expected)));
}

template <class T, class N>
void check_pair() {
  std::vector<T> x;
  std::vector<N> n;
  for (const N exponent : exponents<N>()) {
    for (const T base : bases<T>()) x.push_back(base), n.push_back(exponent);
  }
  const auto all = [](auto base, auto exponent, auto direct) {
    return std::tuple(pow(base, exponent), scalbn(base, exponent), direct);
  };
  const auto a = dc::from(x);
  const auto b = dc::from(n);
  const auto [traced, scaled, direct] =
      std::apply([](const auto&... each) { return std::array{each.to_vector()...}; },
                 dc::eval(dc::broadcast(all, a, b, dc::broadcast(direct_power, a, b))));
  for (std::size_t i = 0; i < x.size(); ++i) {
    check_power("traced pow", traced[i], x[i], n[i]);
    check_power("direct pow", direct[i], x[i], n[i]);
    const auto limited = static_cast<int>(std::clamp<long double>(n[i], -9999, 9999));
    CHECK(is_close(scaled[i], std::ldexp(x[i], limited), 0));
  }
}

}  // namespace exponent_tests

using namespace exponent_tests;

TEST_CASE_TEMPLATE("an integer exponent is not rounded", N, int, unsigned, std::int64_t,
                   std::uint64_t) {
  check_pair<float, N>();
  if constexpr (sizeof(N) == 8) check_pair<double, N>();  // A double holds the others.
}

TEST_CASE("nor is a double scalar beside a float array") {
  const std::vector<float> x = bases<float>();
  for (const double n : exponents<double>()) {
    const std::vector<float> actual = pow(dc::from(x), n).to_vector();
    for (std::size_t i = 0; i < x.size(); ++i) check_power("pow", actual[i], x[i], n);
  }
}

TEST_CASE("nor is a literal, or the exponent of a 16-bit float") {
  const auto powers = [](auto x) { return pow(x, 16777217) + 2 * pow(x, 16777217.0); };
  CHECK(values(dc::broadcast(powers, vec<dc::half>({-1}))) == list{-3});
  CHECK(values(pow(vec<dc::bfloat16>({-1}), vec<int>({257, 16777217}))) == list{-1, -1});
  CHECK(count_op(dc::broadcast([](auto x) { return pow(x, 9) + pow(x, 2.5); }, vec({1})), "pow") ==
        2);
}

TEST_CASE("an order of polygamma does not wrap into range") {
  check_close(values(polygamma(vec<std::int64_t>({1, (1LL << 32) + 1, INT64_MIN}), vec({1}))),
              {1.6449341, nan_f, nan_f});
}

TEST_CASE("a complex number on an axis has its integer powers on the right axis") {
  using number = std::complex<float>;
  const number units[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
  std::vector<number> z;
  std::vector<std::int64_t> n;
  std::vector<number> expected;
  for (const std::int64_t exponent : exponents<std::int64_t>()) {
    for (int turns = 0; turns < 4; ++turns) {
      z.push_back(units[turns]), n.push_back(exponent);
      expected.push_back(units[turns * (exponent % 4 + 4) % 4]);
    }
  }
  const auto actual = pow(dc::from(z), dc::from(n)).to_vector();
  CHECK(std::vector<number>(actual.begin(), actual.end()) == expected);
}
