// Reductions whose results are broadcast back along their lines.
#include "support/fused.hpp"

TEST_CASE("softmax and layer norm are right at lengths round each batch, warp and block") {
  for (const int length : {1, 2, 4, 7, 8, 10, 16, 17, 33, 63, 511, 512, 1000, 4095, 4096, 4097}) {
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

TEST_CASE("rows that take several tiles are right") {
  const auto marked = [](auto x) { return x * dc::argmax(x, dc::dims(1)); };
  for (const int length : {8193, 20'000, 50'257, 65'536, 300'001}) {
    CAPTURE(length);
    const auto x = noise(5, length);
    check_fused(layer_norm, x, x(0, dc::all), x(1, dc::all));
    check_fused(marked, x);
    check_fused(softmax, dc::transpose(noise(length, 5)));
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

TEST_CASE("a row program's arrays may have any sizes of element, and any alignment") {
  const auto f = [](auto bytes, auto halves, auto waves) {
    return abs(waves) * (halves - dc::maximum(halves + bytes, dc::dims(1)));
  };
  for (const int length : {3, 37, 1001, 30'001}) {
    const dc::array bytes = dc::cast<std::uint8_t>(abs(noise(9, length)) * 9);
    const dc::array halves = dc::cast<dc::half>(floor(noise(10, length) * 9));
    const dc::array waves = dc::make_complex(noise<double>(9, length), 1);
    check_fused(f, bytes, halves(dc::range(1, dc::end), dc::all), waves);
  }
}

TEST_CASE("group norm's lines have two axes, and its gains vary along one") {
  const auto group_norm = [](auto x, auto gain) {
    const auto centred = x - dc::mean(x, dc::dims(2, 3));
    return centred * rsqrt(dc::mean(centred * centred, dc::dims(2, 3)) + 1e-5) * gain;
  };
  const auto gain = dc::eval(dc::rng(1).normal<float>({1, 4, 6, 1}));
  for (const int pixels : {1, 49, 1024}) {
    const auto x = dc::eval(dc::rng(pixels).normal<float>({5, 4, 6, pixels}));
    check_fused(group_norm, x, gain);
    if (on_gpu()) CHECK(counted([&] { dc::fuse(group_norm)(x, gain); }).kernels == 1);
  }
}

TEST_CASE("a result may be evaluated and reshaped back, at no cost") {
  const auto group_norm = [](auto x, auto groups) {
    const auto lines = dc::reshape(x, {x.shape()[0] * groups, x.shape()[1] / groups});
    const auto centred = lines - dc::mean(lines, dc::dims(1));
    return dc::reshape(dc::eval(centred / dc::maximum(centred, dc::dims(1))), x.shape());
  };
  const auto x = noise(300, 600);
  check_fused(group_norm, x, 4);
  check_fused(group_norm, x, 7);
  CHECK(counted([&] { dc::fuse(group_norm)(x, 4); }).kernels == 1);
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

TEST_CASE("other results may read a row program's values, or be them") {
  const auto with_totals = [](auto x, auto scale) {
    const auto peak = dc::maximum(x, dc::dims(1));
    const auto powers = exp(x - peak);
    const auto total = dc::sum(powers, dc::dims(1));
    return std::tuple(total, powers / total * scale, dc::mean(x - peak, dc::dims(0)));
  };
  for (const int length : {1, 3, 100, 1025, 50'257}) {
    CAPTURE(length);
    const int rows = length < 2000 ? 300 : 3;
    check_fused(with_totals, noise(rows, length), noise(rows, 1)(dc::all, 0));
  }
}

GPU_TEST_CASE("softmax and layer norm are one kernel while a line fits on the chip") {
  const auto x = noise(50, 4096);
  const auto used = counted([&] { dc::fuse(softmax)(x); });
  CHECK(used.kernels == 1);
  CHECK(used.allocations == 1);
  CHECK(counted([&] { dc::fuse(layer_norm)(x, x(0, dc::all), x(1, dc::all)); }).kernels == 1);
  const auto with_logsumexp = dc::fuse([](auto rows) {
    const auto total = dc::logsumexp(rows, dc::dims(1));
    return std::tuple(rows - total, total);
  });
  CHECK(counted([&] { with_logsumexp(x); }).kernels == 1);
  for (const int length : {2, 4097, 1 << 20}) {
    const auto rows = noise((8 << 20) / length, length);
    CHECK(counted([&] { dc::fuse(softmax)(rows); }).kernels == 1);
    CHECK(dc::all_of(dc::fuse(softmax)(rows) == dc::fuse(softmax)(rows)));
    CHECK(dc::allclose(dc::fuse(softmax)(rows) * length, softmax(rows) * length));
  }
}
