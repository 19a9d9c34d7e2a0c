// Row programs on the CPU, over more lines than one slab holds.
#include "support/fused.hpp"

TEST_CASE("slabs cover every line, whatever the last one holds") {
  const dc::index shapes[][2] = {{32, 1024}, {33, 1024},  {64, 1024},
                                 {97, 1000}, {40'001, 3}, {3, 40'001}};
  for (const auto& shape : shapes) {
    CAPTURE(shape[0]);
    const auto x = noise(shape[0], shape[1]);
    const auto gains = noise(2, shape[1]);
    check_fused(softmax, x);
    check_fused(softmax, x(dc::range(dc::end - 1, -1, -1), dc::all));
    check_fused(softmax, dc::transpose(x));
    check_fused(layer_norm, x, gains(0, dc::all), gains(1, dc::all));
  }
}

TEST_CASE("slabs move views, generators and earlier results with them") {
  const auto f = [](auto x, auto scale) {
    const auto lifted = dc::transpose(x) + dc::row(dc::iota(x.shape()[0])) / 1000.F;
    const auto weights = exp(lifted * dc::row(scale) / dc::maximum(x));
    return weights / dc::sum(weights, dc::dims(0)) * dc::argmax(weights, dc::dims(0));
  };
  check_fused(f, noise<double>(1000, 70), noise<double>(1000, 2)(dc::all, 1));
}

TEST_CASE("a slab cuts the first axis that is neither reduced nor of length 1") {
  const auto group_norm = [](auto x) {
    const auto centred = x - dc::mean(x, dc::dims(1, 3));
    return centred / dc::stddev(centred, dc::dims(1, 3));
  };
  check_fused(group_norm, dc::rng(1).normal<float>({1, 5, 301, 50}));
  check_fused(group_norm, dc::rng(2).normal<float>({7, 5, 40, 50}));
  check_fused(group_norm, dc::rng(3).normal<float>({1, 300, 1, 300}));
}

TEST_CASE("slabs are one loop into one array, and a fault in the last is raised") {
  const auto x = noise(500, 300);
  const auto used = counted([&] { dc::fuse(softmax)(x); });
  CHECK(used.kernels == 1);
  CHECK(used.allocations == 1);

  const auto shares = dc::fuse([](auto n) { return 1000 * n / dc::sum(n, dc::dims(1)); });
  const dc::array counts = dc::ones<int>({500, 300});
  CHECK(dc::minimum(shares(counts)) == 3);
  counts(499, dc::all) = 0;
  CHECK_ERROR(domain_error, "by zero", shares(counts));
}

TEST_CASE("a costly value that several stages read is computed once") {
  const auto x = noise(2, 2);
  const auto centred_twice = [](auto y) {
    const auto centred = y - dc::mean(y, dc::dims(1));
    return centred / dc::sum(centred * centred, dc::dims(1));
  };
  CHECK(stage_count(dc::fuse(softmax), x) == (dc::detail::this_build::has_kernels ? 3 : 4));
  CHECK(stage_count(dc::fuse(centred_twice), x) == 3);
  CHECK(stage_count(dc::stable(dc::fuse(softmax)), x) == 3);
}
