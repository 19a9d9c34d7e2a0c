// What a fused function stores, and in how many passes.
#include "support/fused.hpp"

TEST_CASE("a reduction of vecs may share its pass with one of numbers") {
  const auto f = [](auto m) {
    const auto v = dc::as_vectors<3>(+m);
    return dot(dc::sum(v, dc::drop(0)), dc::vec<float, 3>(1, 2, 4)) +
           dc::maximum(norm(v), dc::drop(0));
  };
  check_fused(f, dc::reshape(noise(4, 15), {4, 5, 3}));
}

TEST_CASE("reductions of one shape share a pass, and their scalars one wait") {
  const auto summary = [](auto x) {
    return std::tuple(dc::minimum(x), dc::maximum(x), dc::mean(x), dc::var(x), dc::argmax(abs(x)));
  };
  check_fused(summary, noise(300, 7));
  CHECK(stage_count(dc::fuse(summary), noise(2, 2)) == 2);
  const auto moments = [](auto x) {
    return std::tuple(dc::sum(x, dc::drop(1)), dc::count(x > 0, dc::drop(1)));
  };
  check_fused(moments, noise(300, 7));
  CHECK(std::get<1>(dc::fuse(moments)(noise(3, 2))).strides()[0] == 1);
}

TEST_CASE("unlike reductions share a pass down many columns") {
  const auto f = [](auto x) {
    return std::tuple(dc::mean(x, dc::drop(0)), dc::var(x, dc::drop(0)),
                      dc::argmax(x, dc::drop(0)));
  };
  for (const dc::index width : {17, 600}) check_fused(f, noise(21, width));
}

TEST_CASE("a reduction that is returned is not copied, and nothing unused runs") {
  const auto f = dc::fuse([](auto x) {
    [[maybe_unused]] const auto unused = dc::cumsum(x);
    return dc::sum(exp(x), dc::drop(1));
  });
  const auto x = noise(4, 4);
  const auto used = counted([&] { f(x); });
  CHECK(used.kernels == 1);
  CHECK(used.allocations == 1);
  CHECK(dc::explain(f, x).text() ==
        "stage 1:\n  sum, shape (4), stored because a reduction must end before its result is "
        "read\n");
}

TEST_CASE("values that are reused are computed once, in one kernel") {
  const auto root = dc::fuse([](auto c) {
    auto e = c;
    for (int step = 0; step < 10; ++step) e = (e + c / e) / 2;
    return e;
  });
  const auto runge_kutta = dc::fuse([](auto y, auto h) {
    const auto f = [](auto u) { return u * (1 - u); };
    const auto k1 = f(y);
    const auto k2 = f(y + h / 2 * k1);
    const auto k3 = f(y + h / 2 * k2);
    const auto k4 = f(y + h * k3);
    return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
  });
  const auto x = vec<double>({0.25, 81});
  CHECK(counted([&] { check_close(values(root(x)), {0.5, 9}, 1e-15); }).kernels == 1);
  CHECK(is_close(runge_kutta(x, 0.01).at(0), 1 / (1 + 3 * std::exp(-0.01)), 1e-12));
}

TEST_CASE("a stencil of a stencil is stored, so reads do not multiply") {
  const auto smooth = [](auto u) {
    for (int step = 0; step < 8; ++step)
      u = (u(dc::range(1, dc::end)) + u(dc::range(0, dc::end - 1))) / 2;
    return u;
  };
  CHECK(values(dc::fuse(smooth)(dc::eval(dc::iota<float>(11)))) == list{4, 5, 6});
  CHECK(dc::explain(dc::fuse(smooth), dc::zeros<float>({9})).text().find("stencil") !=
        std::string::npos);
}

TEST_CASE("stable and fast rewrite every stage") {
  const auto f = dc::fuse([](auto x) { return dc::sum(log(1 + exp(x))); });
  const auto x = vec({1000, 1});
  CHECK(f(x) == inf);
  CHECK(is_close(dc::fast(dc::stable(f))(x), 1001.3133, 1e-6));
}

TEST_CASE("a call that takes other steps than the compiler saw is refused") {
  const auto f = dc::fuse([](auto x, auto is_even) { return is_even ? cos(x) : sin(x); });
  CHECK(values(f(vec({0}), true)) == list{1});
  CHECK_ERROR(domain_error, "must be constants", f(vec({0}), false));
}

TEST_CASE("rows and columns are reduced together") {
  const auto margins = [](auto x, auto weights) {
    const auto weighted = x * dc::row(weights);
    return std::tuple(dc::sum(weighted, dc::drop(0)), dc::mean(abs(weighted), dc::drop(1)),
                      dc::argmax(weighted, dc::dims(0)), dc::argmin(weighted, dc::drop(1)));
  };
  const dc::index shapes[][2] = {{0, 200}, {31, 300}, {32, 64}, {33, 257}, {700, 512}, {97, 4099}};
  for (const auto& shape : shapes) {
    CAPTURE(shape[1]);
    const auto x = noise(shape[0], shape[1] + 1);
    const auto weights = noise(1, shape[1])(0, dc::all);
    check_fused(margins, dc::reverse(x, 0)(dc::all, dc::range(1, dc::end)), weights);
    check_fused(margins, noise(shape[0], shape[1]), weights);
  }
  const auto x = noise(64, 256);
  const auto report = dc::explain(dc::fuse(margins), x, x(0, dc::all)).text();
  CHECK(report.starts_with("stage 1, on a GPU in one pass with the next:\n  mean"));
}
