// A fused function gives what the plain one gives: the same types, shapes, values and errors.
#include "support/fused.hpp"

inline constexpr auto leaky = [](auto x) { return x > 0 ? x : x / 10; };
inline constexpr auto fused_softmax = dc::fuse(softmax);

TEST_CASE("whole-array reductions promote as the host scalars that they are outside") {
  const auto f = [](auto x, auto wide, auto rate) {
    const auto scale = dc::mean(wide) * rate;
    return std::tuple(x * scale, scale, dc::sum(x) * 2.0, dc::sum(x) / x.size(),
                      x * dc::sum(wide, dc::on_device), dc::argmax(x) + 1, x.size());
  };
  check_fused(f, noise(3, 4), noise<double>(2, 2), 0.5F);
}

TEST_CASE("views take run-time integers, and throw what they throw outside") {
  const auto x = noise(3, 8);
  const auto spread = [](auto m, auto groups) {
    return dc::var(dc::reshape(exp(m), {m.shape()[0], groups, m.shape()[1] / groups}),
                   dc::drop(-1));
  };
  check_fused(spread, x, 4);
  check_fused(spread, x, 3);

  const auto edges = [](auto m, auto from) {
    return dc::reverse(dc::transpose(m * m)(dc::range(from, dc::end), 1)) -
           dc::minimum(m, dc::drop(0))(from);
  };
  for (const int from : {0, 5, 8, 9}) check_fused(edges, x, from);
}

TEST_CASE("shapes that stretch, clash or are empty") {
  const auto f = [](auto a, auto b) {
    return dc::maximum(a + b, dc::dims(1)) * dc::sum(b, dc::dims(0));
  };
  for (const auto& [rows, columns] : {std::pair{3, 4}, {1, 4}, {3, 1}, {2, 4}, {0, 4}, {3, 0}}) {
    check_fused(f, noise(rows, columns), noise(3, 4));
    check_fused(f, noise(1, 1), noise(rows, columns));
  }
  check_fused([](auto x) { return dc::sum(x, dc::dims(2)); }, noise(2, 2));
}

TEST_CASE("generators, traced functions and other fused functions may stand inside") {
  const auto causal = [](auto scores) {
    const auto n = scores.shape()[0];
    const auto is_visible = dc::iota(n) >= dc::row(dc::iota(n));
    return fused_softmax(dc::where(is_visible, dc::broadcast(leaky, scores), -inf)) +
           dc::linspace(0.F, 1.F, n) * dc::ones<float>({n}) + dc::zeros_like(scores);
  };
  check_fused(causal, noise(5, 5));
}

TEST_CASE("scans, gathers, sums by label and operations of one's own") {
  const auto f = [](auto x, auto labels) {
    const auto centres = dc::sum_by(labels, 2 * x, 3);
    const auto gaps = x - dc::gather(centres, labels);
    const auto larger = [](auto a, auto b) { return dc::max(a, b); };
    return std::tuple(dc::cumsum(gaps, 1), dc::reduce(larger, -inf, gaps));
  };
  check_fused(f, noise(4, 2), vec<int>({2, 0, 2, 1}));
}

TEST_CASE("tuples, integers, 16-bit floats and expressions as arguments") {
  const auto fit = [](auto w, auto t, auto n) {
    const auto [loss, slope] = dc::mean(dc::value_and_grad<1>(logloss)(t, w));
    return std::pair(w - slope * loss, dc::frexp(t + dc::maximum(n % 3)));
  };
  check_fused(fit, 2 * dc::rng(1).normal<float>({7}), vec<dc::half>({0, 1, 1, 0, 1, 0, 0}),
              dc::gather(vec<std::int8_t>({4, 5}), vec<int>({1})));
}

TEST_CASE("what is evaluated or copied can be reshaped, whatever its strides were") {
  const auto f = [](auto x, auto v) {
    const auto flat = dc::reshape(dc::eval(x + dc::row(v)) * 2, {x.size()});
    return flat - dc::reshape(dc::copy(dc::transpose(x)), {x.size()});
  };
  check_fused(f, noise(3, 4), vec({1, 2, 3, 4}));
  CHECK(stage_count(dc::fuse([](auto x) { return dc::eval(x + 1) * 2; }), noise(2, 2)) == 1);
}
