#include <bit>
#include <climits>
#include <cstdint>
#include <random>

#include "support/test.hpp"

namespace bit_tests {

#define ON_BITS(x, n) dc::tuple(rotl(x, n), rotr(x, n), popcount(x))

DOTCAST_FN(on_bits, (auto x, auto n)) { return ON_BITS(x, n); }

static_assert(dc::rotl(std::uint8_t{0x81}, 1) == 3 && dc::rotr(1U, 1) == 0x80000000U);
static_assert(dc::popcount(std::int8_t{-1}) == 8 && dc::bit_cast<int>(1.0F) == 0x3f800000);

}  // namespace bit_tests

using namespace bit_tests;

TEST_CASE_TEMPLATE("rotl, rotr and popcount match <bit>", T, std::int8_t, int, std::uint64_t) {
  std::mt19937_64 engine(1);
  std::vector<T> x{0, static_cast<T>(-1), 1};
  std::vector<std::int64_t> n{1, INT64_MAX, INT64_MIN};
  for (int count = -130; count <= 130; ++count)
    x.push_back(static_cast<T>(engine())), n.push_back(count);
  std::vector<T> left;
  std::vector<T> right;
  std::vector<int> ones;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto bits = static_cast<std::make_unsigned_t<T>>(x[i]);
    left.push_back(static_cast<T>(std::rotl(bits, static_cast<int>(n[i] % 64))));
    right.push_back(static_cast<T>(std::rotr(bits, static_cast<int>(n[i] % 64))));
    ones.push_back(std::popcount(bits));
  }
  const auto check = [&](const auto& f) {
    const auto [a, b, c] = dc::eval(dc::broadcast(f, dc::from(x), dc::from(n)));
    CHECK(a.to_vector() == left);
    CHECK(b.to_vector() == right);
    CHECK(c.to_vector() == ones);
  };
  check([](auto v, auto count) { return ON_BITS(v, count); });
  check(on_bits);
}

TEST_CASE("bit_cast keeps the bits of each size") {
  const auto all = [](auto x, auto n) {
    return std::tuple(
        std::bit_cast<int>(x), dc::bit_cast<float>(std::rotl(n, 16)),
        dc::bit_cast<double>(dc::bit_cast<std::int64_t>(dc::cast<double>(x)) + (1LL << 52)),
        dc::bit_cast<std::int16_t>(dc::cast<dc::half>(x)),
        dc::bit_cast<std::uint16_t>(dc::cast<dc::bfloat16>(x)),
        dc::bit_cast<dc::half>(dc::cast<std::uint16_t>(n)),
        dc::bit_cast<dc::bfloat16>(dc::cast<std::uint16_t>(n)));
  };
  const list actual =
      std::apply([](const auto&... each) { return list{static_cast<double>(each.at(0))...}; },
                 dc::eval(dc::broadcast(all, vec({-1.5}), vec<unsigned>({0x4040}))));
  CHECK(actual == list{std::bit_cast<int>(-1.5F), 3, -3, 0xbe00 - 0x10000, 0xbfc0, 2.125, 3});
  CHECK(values(dc::popcount(dc::rotr(dc::bit_cast<unsigned>(vec({1, -0.0F})), 3))) == list{7, 1});
  CHECK(dc::bit_cast<dc::half>(dc::bit_cast<short>(dc::half(3))) == 3);
}

TEST_CASE("the names do not collide with <bit>'s") {
  using namespace std;
  using namespace dotcast;
  CHECK(popcount(rotl(rotr(5U, 1), 2)) == 2);
  CHECK(bit_cast<std::uint16_t>(dc::half(1)) == 0x3c00);
}
