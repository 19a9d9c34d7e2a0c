// What depends on the format of a 16-bit float.
#include <cstdint>

#include "support/test.hpp"

namespace short_float_tests {

using half_limits = std::numeric_limits<dc::half>;
static_assert(half_limits::max() == 65504 && half_limits::lowest() == -65504);
static_assert(half_limits::min() == 0x1p-14 && half_limits::denorm_min() == 0x1p-24);
static_assert(half_limits::epsilon() == 0x1p-10 && half_limits::round_error() == 0.5);
static_assert(half_limits::min_exponent == -13 && half_limits::max_exponent == 16);
static_assert(half_limits::infinity() == inf && half_limits::quiet_NaN().bits == 0x7e00);

using bfloat_limits = std::numeric_limits<dc::bfloat16>;
static_assert(bfloat_limits::max() == 0x1.fep127 && bfloat_limits::epsilon() == 0x1p-7);
static_assert(bfloat_limits::min() == 0x1p-126 && bfloat_limits::denorm_min().bits == 1);
static_assert(bfloat_limits::min_exponent == -125 && bfloat_limits::max_exponent == 128);
static_assert(bfloat_limits::is_specialized && bfloat_limits::digits == 8);

#define OF_FORMAT(x, y)                              \
  dc::tuple(nextafter(x, y), fpclassify(x), logb(x), \
            dc::min(x, std::numeric_limits<decltype(x)>::max()))

DOTCAST_FN(of_format, (auto x, auto y)) { return OF_FORMAT(x, y); }

/// Every number of the format in order, from -inf to inf, with one zero.
template <class T>
std::vector<T> all_numbers() {
  std::vector<T> all;
  for (int bits = 0; bits < 0x10000; ++bits) {
    const auto x = __builtin_bit_cast(T, static_cast<std::uint16_t>(bits));
    if (bits != 0x8000 && !std::isnan(static_cast<float>(x))) all.push_back(x);
  }
  std::ranges::sort(all, [](float a, float b) { return a < b; });
  return all;
}

}  // namespace short_float_tests

using namespace short_float_tests;

TEST_CASE_TEMPLATE("functions of the format are right for every 16-bit float", T, dc::half,
                   dc::bfloat16) {
  const std::vector<T> x = all_numbers<T>();
  const double smallest_normal = std::is_same_v<T, dc::half> ? 0x1p-14 : 0x1p-126;
  const auto check = [&](const auto& f) {
    for (const float target : {-inf, 0.0F, 3.0F, inf, nan_f}) {
      std::array<list, 4> expected;
      for (std::size_t i = 0; i < x.size(); ++i) {
        const double v = x[i];
        expected[0].push_back(v < target ? float{x[i + 1]} : v > target ? float{x[i - 1]} : target);
        const bool is_subnormal = v != 0 && std::fabs(v) < smallest_normal;
        expected[1].push_back(is_subnormal ? FP_SUBNORMAL : std::fpclassify(v));
        expected[2].push_back(std::logb(v));
        expected[3].push_back(x[std::min(i, x.size() - 2)]);
      }
      const auto [next, kind, exponent, limited] =
          dc::eval(dc::broadcast(f, dc::from(x), T(target)));
      static_assert(holds<T, decltype(next)>);
      check_close(values(next), expected[0], 0);
      check_close(values(kind), expected[1], 0);
      check_close(values(exponent), expected[2], 0);
      check_close(values(limited), expected[3], 0);
    }
  };
  check([](auto v, auto target) { return OF_FORMAT(v, target); });
  check(of_format);
}

TEST_CASE("nextafter of a half takes any scalar, and rounds what was computed in float") {
  CHECK(dc::nextafter(dc::half(3), 4) == 3.001953125);
  CHECK(dc::nextafter(dc::half(0), -1.0).bits == 0x8001);
  CHECK(values(nextafter(vec<dc::half>({3}) + 0.0001, 4)) == list{3.001953125});
}

TEST_CASE_TEMPLATE("an integer becomes a bfloat16 by one rounding", T, int, std::int64_t,
                   std::uint64_t) {
  std::vector<T> n;
  list expected;
  for (int exponent = 9; exponent < std::numeric_limits<T>::digits; ++exponent) {
    const T low = T{1} << exponent;
    const T step = low >> 7;
    const T near_ties[][2] = {{low + step / 2 + 1, low + step},
                              {low + step / 2, low},
                              {low + step + step / 2 - 1, low + step}};
    for (const auto& [from, to] : near_ties) {
      n.push_back(from), expected.push_back(static_cast<double>(to));
      if constexpr (std::is_signed_v<T>) n.push_back(-from), expected.push_back(-expected.back());
    }
  }
  const std::vector<dc::bfloat16> constructed(n.begin(), n.end());
  CHECK(list(constructed.begin(), constructed.end()) == expected);

  const auto ways = [](auto x, auto zero) {
    return std::tuple(x, dc::cast<dc::bfloat16>(x), where(zero == 0, x, zero));
  };
  auto stored = dc::empty<dc::bfloat16>({std::ssize(n)});
  auto cast = dc::empty<dc::bfloat16>({std::ssize(n)});
  auto chosen = dc::empty<dc::bfloat16>({std::ssize(n)});
  dc::assign(dc::tie(stored, cast, chosen),
             dc::broadcast(ways, dc::from(n), vec<dc::bfloat16>({0})));
  for (const auto& each : {stored, cast, chosen}) CHECK(values(each) == expected);
}

TEST_CASE("so does a literal or a scalar") {
  static constexpr std::int64_t past_tie = (1LL << 60) + (1LL << 52) + 1;
  const auto literals = [](auto x) {
    return std::tuple(decltype(x)(past_tie), dc::cast<decltype(x)>(past_tie));
  };
  auto a = vec<dc::bfloat16>({0});
  const auto [constructed, cast] = dc::eval(dc::broadcast(literals, a));
  dc::assign(a, past_tie);
  for (const auto& each : {constructed, cast, a}) CHECK(each.at(0) == 0x1p60 + 0x1p53);
}
