// How memory grows with the number of operations, and with their size.
#include <sys/resource.h>

#include "support/test.hpp"

namespace {

/// The most bytes that have been in use, on the host and on the GPU, whose pool keeps what is
/// freed.
double peak_bytes() {
  dc::synchronize();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::size_t free = 0;
  std::size_t total = 0;
#ifdef __CUDACC__
  if (on_gpu()) REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
#endif
  return 1024.0 * static_cast<double>(usage.ru_maxrss) + static_cast<double>(total - free);
}

/// Five operations, which hold two arrays of the size of `shape` at most.
float use_every_engine(const std::array<dc::index, 2>& shape) {
  const dc::array x = dc::ones<float>(shape);
  x += dc::reverse(x, 1);
  const dc::array last = dc::cumsum(x, 1)(dc::all, dc::end - 1);
  return static_cast<float>(dc::bincount(x > 0, 2).at(1)) + dc::sum(last);
}

}  // namespace

TEST_CASE("a million small operations do not grow memory") {
  const auto repeat = [](int rounds) {
    int wrong = 0;
    for (int round = 0; round < rounds; ++round) {
      const dc::index columns = 1 + round % 50;
      wrong += use_every_engine({2, columns}) == static_cast<float>(6 * columns) ? 0 : 1;
    }
    CHECK(wrong == 0);
  };
  repeat(1000);
  const double before = peak_bytes();
  repeat(200'000);
  // Leaking the least that malloc gives, in one of the five, would take 6 MB.
  CHECK(peak_bytes() - before < 2e6);
}

TEST_CASE("a nested reduction takes no memory for its pairs, which would fill 17 GB") {
  const auto nearest = dc::fuse([](auto x, auto y) {
    const auto gaps = x(dc::all, dc::newaxis, dc::all) - y(dc::newaxis, dc::all, dc::all);
    return dc::minimum(dc::maximum(abs(gaps), dc::drop(2)), dc::drop(1));
  });
  const dc::array x = dc::reshape(dc::iota<float>(1 << 16), {1 << 16, 1});
  CHECK(dc::sum(x) > 0);
  const double before = peak_bytes();
  CHECK(dc::all_of(nearest(x, x + 0.25) == 0.25));
  CHECK(peak_bytes() - before < 1e8);
}

TEST_CASE("nor does its gradient, whose pairs would fill 400 MB at each step") {
  const auto attention = dc::fuse([](auto query, auto key, auto value) {
    const auto scores = dc::sum(
        query(dc::all, dc::newaxis, dc::all) * key(dc::newaxis, dc::all, dc::all), dc::drop(2));
    const auto weights = exp(scores - dc::logsumexp(scores, dc::dims(1)));
    return dc::sum(weights * value(dc::newaxis, dc::all, dc::all));
  });
  // With equal scores, the slope by a query is the variance of keys that are the values too.
  const dc::array keys = dc::reshape(dc::cast<float>(dc::iota(10'000) % 2), {-1, 1});
  const dc::array queries = dc::zeros_like(keys);
  CHECK(dc::sum(keys) > 0);
  const double before = peak_bytes();
  CHECK(dc::allclose(dc::grad(attention)(queries, keys, keys), 0.25));
  CHECK(peak_bytes() - before < 1e8);
}

TEST_CASE("memory grows linearly up to ten times the usual size") {
  const dc::index usual_rows = on_gpu() ? 16384 : 1024;
  const double before = peak_bytes();
  for (const dc::index rows : {usual_rows, 10 * usual_rows}) {
    const auto size = static_cast<double>(rows * 16384);
    CHECK(use_every_engine({rows, 16384}) == doctest::Approx(3 * size));
    CHECK((peak_bytes() - before) / (2 * sizeof(float) * size) ==
          doctest::Approx(1).epsilon(0.1).scale(0));
  }
}

GPU_TEST_CASE("a full GPU gives a memory_error, and all its memory back afterwards") {
  const auto arrays_that_fit = [](dc::index bytes) {
    std::vector<dc::array<std::uint8_t, 1>> held;
    CHECK_ERROR(memory_error, std::to_string(bytes).c_str(), [&] {
      for (;;) held.push_back(dc::empty<std::uint8_t>({bytes}));
    }());
    return held.size();
  };
  const std::size_t small = arrays_that_fit(dc::index{1} << 30);
  CHECK(arrays_that_fit(dc::index{2} << 30) >= small / 2 - 1);
  CHECK(dc::sum(vec({1, 2})) == 3);
}
