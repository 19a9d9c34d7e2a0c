#include <numeric>
#include <thread>

#include "support/test.hpp"

namespace {

/// Copies of eight pieces or more go round a ring of sixteen, each of this many ints.
constexpr dc::index piece = 1 << 20;

/// Checks each direction against what the device itself computes, so that two errors cannot cancel.
bool goes_both_ways(dc::index length, int first) {
  std::vector<int> counted(static_cast<std::size_t>(length));
  std::iota(counted.begin(), counted.end(), first);
  const dc::array<int, 1> on_device = dc::iota<int>(first + length);
  const auto tail = on_device(dc::range(first, dc::end));
  return dc::count(dc::from(counted) == tail) == length && tail.to_vector() == counted;
}

}  // namespace

TEST_CASE("long copies to and from the device arrive whole" * doctest::test_suite("huge")) {
  for (const dc::index length : {8 * piece - 1, 8 * piece, 16 * piece + 1, 40 * piece + 12'345}) {
    CAPTURE(length);
    CHECK(goes_both_ways(length, 3));
  }
}

TEST_CASE("two threads make long copies at once" * doctest::test_suite("huge")) {
  bool has_other_arrived = false;
  std::thread other([&] { has_other_arrived = goes_both_ways(20 * piece, 1); });
  CHECK(goes_both_ways(20 * piece, 2));
  other.join();
  CHECK(has_other_arrived);
}
