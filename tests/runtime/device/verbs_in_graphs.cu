#include "support/streams.hpp"

namespace stream_tests {

GPU_TEST_CASE("a captured sort and median do not wait, and keep their scratch memory") {
  std::vector<float> falling(40'001);
  for (std::size_t i = 0; i < falling.size(); ++i) falling[i] = 40'000.F - static_cast<float>(i);
  const auto x = dc::from(falling);
  const stream own;
  const dc::stream_scope scope(own.handle);
  dc::array<float, 1> sorted;
  dc::array<float, 0> middle;
  const graph both(own.handle, [&] {
    sorted = dc::sort(x);
    middle = dc::median(x, dc::on_device);
  });
  for (int replay = 0; replay < 2; ++replay) {
    both.replay();
    CHECK(sorted.at(7) == 7);
    CHECK(middle.at() == 20'000);
  }
}

GPU_TEST_CASE("a captured histogram counts from zero in each replay") {
  const dc::array<float, 1> x = dc::iota<float>(400'000);
  const stream own;
  const dc::stream_scope scope(own.handle);
  dc::array<float, 1> edges;
  dc::array<std::int64_t, 1> counts;
  const graph counting(own.handle, [&] {
    const auto counted = dc::histogram(x, dc::bins(4, 0, 400'000));
    edges = counted.edges;
    counts = counted.counts;
  });
  for (int replay = 0; replay < 2; ++replay) {
    counting.replay();
    CHECK(edges.at(1) == 100'000);
    CHECK(counts.at(3) == 100'000);
  }
}

}  // namespace stream_tests
