// Reductions whose results are broadcast back along their lines.
#include "support/fused.hpp"

TEST_CASE("softmax and layer norm are right at lengths round each fragment, warp and block") {
  for (const int length : {1, 2, 4, 10, 16, 17, 33, 63, 511, 512, 1000, 4095, 4096, 4097}) {
    for (const int rows : {1, 37, 300}) {
      CAPTURE(length);
      CAPTURE(rows);
      const auto x = noise(rows, length);
      const auto gains = noise(2, length);
      check_fused(softmax, x);
      check_fused(softmax, dc::transpose(noise(length, rows)));
      check_fused(softmax, noise(rows, length + 1)(dc::all, dc::range(1, dc::end)));
      check_fused(layer_norm, x, gains(0, dc::all), gains(1, dc::all));
    }
  }
}

TEST_CASE("rows that take a cluster, and longer ones, are right") {
  const auto marked = [](auto x) { return x * dc::argmax(x, dc::dims(1)); };
  for (const int length : {8192, 8193, 20'000, 50'257, 65'536, 65'537}) {
    CAPTURE(length);
    const auto x = noise(5, length);
    check_fused(layer_norm, x, x(0, dc::all), x(1, dc::all));
    check_fused(marked, x);
    const dc::array totals = dc::sum(dc::fuse(softmax)(x), dc::drop(1));
    check_close(values(totals), list(5, 1), 1e-6);
  }
}

TEST_CASE("the result may be larger than what is reduced") {
  const auto gains = noise(2, 40);
  check_fused(layer_norm, noise(30, 1), gains(0, dc::all), gains(1, dc::all));
}

TEST_CASE("a row program takes siblings, positions and generators") {
  const auto f = [](auto x) {
    const auto is_top = dc::row(dc::iota(x.shape()[1])) == dc::argmax(x, dc::dims(1));
    const auto low = dc::minimum(x, dc::dims(1));
    return dc::where(is_top, 1, x - low);
  };
  const auto scaled = [](auto x) {
    return (x - dc::minimum(x, dc::dims(0))) * dc::argmax(x, dc::dims(0));
  };
  for (const int length : {3, 100, 1025}) {
    check_fused(f, noise<double>(70, length));
    check_fused(scaled, noise<double>(length, 70));
  }
}

TEST_CASE("layer norm survives a large mean, and softmax a masked start") {
  const dc::array<float, 2> x{{6e6, 6e6 + 1, 6e6 + 3}, {7, 7, 7}};
  const auto normalised = dc::fuse(layer_norm)(x, vec({1}), vec({0}));
  CHECK(values(normalised) == values(layer_norm(x, vec({1}), vec({0}))));
  CHECK(values(normalised(1, dc::all)) == list{0, 0, 0});
  const dc::array masked = dc::row(dc::where(dc::iota(1027) < 1025, -inf, 0.F));
  const auto weights = dc::fuse(softmax)(masked);
  CHECK(dc::sum(weights) == 1);
  CHECK(values(weights(0, dc::range(1024, dc::end))) == list{0, 0.5, 0.5});
}

GPU_TEST_CASE("softmax and layer norm are one kernel while a line fits in registers") {
  const auto x = noise(50, 4096);
  const auto used = counted([&] { dc::fuse(softmax)(x); });
  CHECK(used.kernels == 1);
  CHECK(used.allocations == 1);
  CHECK(counted([&] { dc::fuse(layer_norm)(x, x(0, dc::all), x(1, dc::all)); }).kernels == 1);
  CHECK(values(dc::fuse(softmax)(x)) == values(dc::fuse(softmax)(x)));
}
