// More elements than 32 bits count. Sanitizer runs leave this suite out.
#include "support/test.hpp"

TEST_SUITE("huge") {
  TEST_CASE("an array of 2^31 + 5 bytes") {
    constexpr dc::index n = (1L << 31) + 5;
    const dc::array<std::uint8_t, 1> x = dc::iota(n) % 251;
    CHECK(x.at(n - 1) == 191);
    CHECK(dc::sum(x) == 268435450961);
  }

  TEST_CASE("argmax beyond 2^31") {
    CHECK(dc::argmax(dc::iota<std::int64_t>((1L << 31) + 5)) == 2147483652);
  }

  GPU_TEST_CASE("strided maps, scans and counts of more than 2^32 elements") {
    constexpr dc::index side = 66'001;
    const dc::array<std::uint8_t, 2> x = dc::reshape(dc::iota(side * side) % 251, {side, side});
    const dc::array<std::uint8_t, 2> y = +dc::transpose(x);
    CHECK(y.at(side - 1, side - 2) == x.at(side - 2, side - 1));
    CHECK(dc::sum(y) == dc::sum(x));
    const auto rolled = dc::roll(x, 1, 0);
    CHECK(dc::eval(rolled).at(0, side - 1) == x.at(side - 1, side - 1));
    CHECK(dc::eval(rolled).at(side - 1, 5) == x.at(side - 2, 5));
    CHECK(dc::sum(rolled) == dc::sum(x));
    CHECK(dc::bincount(x, 251).at(0) == (side * side + 250) / 251);
    CHECK(dc::findall(dc::iota(side * side) % (1L << 32) == 7).to_vector() ==
          lengths{7, (1L << 32) + 7});
  }
}
