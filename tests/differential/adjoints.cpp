// The adjoint of each view, reduction and verb, against finite differences.
#include "support/gradients.hpp"

namespace {

template <class F>
constexpr auto weighed(F /*f*/) {
  return dc::fuse([](auto... x) { return weighted_sum(F{}(x...)); });
}

dc::array<double, 2> matrix(dc::index rows, dc::index columns) {
  return noise<double>(rows, columns);
}

constexpr auto curved = dc::fuse([](auto v, auto at) {
  const auto edges = dc::pad(v, 2, 1, 0, dc::reflect);
  return dc::logsumexp(dc::gather(v, at)) * dc::stddev(v(dc::range(0, dc::end, 2))) +
         dc::sum(abs2(dc::sum(dc::windows(edges, 2), dc::drop(1)))) + dc::sum(dc::cumprod(v));
});

}  // namespace

TEST_CASE("the adjoints of slices, steps and rearrangements") {
  const auto f = dc::fuse([](auto m, auto n) {
    const auto turned = dc::transpose(dc::reverse(m, 1))(dc::range(dc::end - 1, 0, -1), dc::newaxis,
                                                         dc::range(n, dc::end));
    const auto stepped = m(dc::end - 1, dc::range(0, dc::end, 2));
    const auto wide = dc::broadcast_to(m, {m.shape()[0], 3, 2})(dc::all, dc::range(0, 1), dc::all);
    return weighted_sum(turned) + weighted_sum(stepped * stepped) +
           weighted_sum(dc::reshape(m, {-1})) + weighted_sum(wide);
  });
  check_gradient<0>(f, matrix(4, 3), 1);
  check_gradient<0>(f, matrix(2, 3), 2);
  check_gradient<0>(f, matrix(1, 1), 0);
}

TEST_CASE("the adjoints of boundaries, at any width") {
  const auto f = dc::fuse([](auto m, auto n, auto kind) {
    const auto beyond = kind % 4 == 0   ? dc::periodic
                        : kind % 4 == 1 ? dc::edge
                        : kind % 4 == 2 ? dc::reflect
                                        : dc::symmetric;
    return weighted_sum(dc::pad(m, n, 2, 1, beyond)) + weighted_sum(dc::shift(m, -n, 0, beyond));
  });
  const auto open = weighed(
      [](auto m, auto n, auto filler) { return dc::roll(dc::shift(m, n, 1, filler(0)), -n, 0); });
  for (const int width : {0, 1, 2, 9}) {
    for (const dc::index length : {1, 2, 8}) {
      CAPTURE(width);
      CAPTURE(length);
      for (int kind = 0; kind < 4; ++kind)
        check_gradient<0>(f, matrix(length, length), width, kind);
      check_gradient<0, 2>(open, matrix(3, length), width, noise_vector(1));
    }
  }
}

TEST_CASE("the adjoints of joins and windows") {
  const auto f = weighed([](auto a, auto b, auto width) {
    return dc::windows(dc::diff(dc::concatenate(1, a * a, b), 1), width, 1);
  });
  for (const int width : {0, 1, 3, 7}) {
    check_gradient<0, 1>(f, matrix(2, 4), matrix(2, 3), width);
    check_gradient<0, 1>(f, matrix(2, 0), matrix(2, 4), width);
  }
}

TEST_CASE("the adjoints of reductions and scans") {
  const auto f = dc::fuse([](auto m) {
    const auto columns = dc::drop(0);
    return weighted_sum(dc::mean(m, columns) + dc::prod(m, columns) + dc::maximum(m, columns) +
                        dc::logsumexp(m, columns) + dc::var(m, columns) +
                        dc::stddev(m, columns, dc::ddof(0))) +
           weighted_sum(dc::cumsum(m, 1) + dc::cumprod(m, 0));
  });
  check_gradient<0>(f, matrix(5, 3));
  const auto of_vecs = dc::fuse([](auto m) {
    const auto v = dc::as_vectors<2>(m);
    return dot(dc::logsumexp(v), dc::minimum(v));
  });
  check_gradient<0>(of_vecs, matrix(4, 2));
}

TEST_CASE("the adjoints of gather, take_along and sum_by") {
  const auto f = dc::fuse([](auto m, auto at, auto labels) {
    return weighted_sum(dc::gather(m, at, 1)) + weighted_sum(dc::take_along(m, at, 1)) +
           weighted_sum(dc::take_along(m, labels(dc::all, dc::newaxis), 1)) +
           weighted_sum(dc::sum_by(labels, m * m, 4));
  });
  check_gradient<0>(f, matrix(3, 4), dc::array<int, 2>{{3, 3}, {0, 1}, {2, 0}},
                    vec<int>({3, 0, 3}));
}

TEST_CASE("the adjoint of a recurrence") {
  const auto f = dc::fuse([](auto x, auto rate, auto first) {
    const auto step = [](auto state, auto given) {
      const auto [level, trend] = state;
      return std::tuple(level + trend, given[0] > 0 ? trend * given[1] : sin(level) * given[0]);
    };
    const auto [levels, trends] =
        dc::accumulate(step, std::tuple(first, 0.5), dc::make_vec(x, rate), 1);
    return weighted_sum(levels * trends);
  });
  check_gradient<0, 1, 2>(f, matrix(2, 6), noise_vector(2), noise_vector(2));
}

TEST_CASE("the gradient of stencils of stencils") {
  const auto f = dc::fuse([](auto u, auto seen) {
    const auto step = [](auto v) {
      return v + 0.1 * (dc::roll(v, 1, 0) + dc::roll(v, -1, 0) + dc::roll(v, 1, 1) - 3 * v);
    };
    return dc::sum(abs2(step(step(step(u))) - seen));
  });
  check_gradient<0>(f, matrix(4, 5), matrix(4, 1));
}

TEST_CASE("the gradient of a nested reduction") {
  const auto f = weighed([](auto x, auto y) {
    const auto gaps = x(dc::all, dc::newaxis, dc::all) - y(dc::newaxis, dc::all, dc::all);
    return dc::logsumexp(-dc::sum(abs2(gaps), dc::drop(2)), dc::drop(1));
  });
  check_gradient<0, 1>(f, matrix(5, 2), matrix(4, 2));
}

TEST_CASE("second derivatives") {
  const auto along = weighed([](auto v, auto at) { return dc::grad(curved)(v, at); });
  check_gradient<0>(along, noise_vector(9), vec<int>({1, 1, 4}));
}
