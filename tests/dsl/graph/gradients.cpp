// Gradients of fused functions: their types, and the cases with known values.
#include "support/gradients.hpp"

namespace {

template <class T>
struct line {
  T slope, offset;
};

constexpr auto squares = [](auto x) {
  return std::get<0>(dc::while_loop(
      std::tuple(x), [](auto y) { return y < 10; }, [](auto y) { return std::tuple(y * y); }));
};

constexpr auto product = [](auto x) { return dc::prod(x); };

constexpr auto miss =
    dc::fuse([](auto x, auto y) { return dc::sum(abs2(exp(x)(dc::range(1, 3)) - y)); });

template <class F, class... X>
list gradient(const F& f, const X&... x) {
  return values(dc::grad(dc::fuse(f))(x...));
}

}  // namespace

TEST_CASE("a gradient has its argument's shape and type, and a scalar's is a scalar") {
  const auto f = dc::fuse([](auto x, auto a, auto unused, auto n) {
    return dc::sum(a * x * x) * n + 0 * unused.size();
  });
  const dc::array<dc::half, 1> h = dc::cast<dc::half>(vec({1, 2}));
  const auto [value, by_x, by_a, by_h] = dc::value_and_grad<0, 1, 2>(f)(vec({1, 2, 3}), 0.5, h, 2);
  static_assert(std::is_same_v<decltype(value), const float>);
  static_assert(std::is_same_v<decltype(by_x), const dc::array<float, 1>>);
  static_assert(std::is_same_v<decltype(by_a), const double>);
  static_assert(std::is_same_v<decltype(by_h), const dc::array<dc::half, 1>>);
  CHECK(value == 14);
  CHECK(values(by_x) == list{2, 4, 6});
  CHECK(by_a == 28);
  CHECK(values(dc::cast<float>(by_h)) == list{0, 0});
}

TEST_CASE("a gradient is summed over the axes that stretch in this call") {
  const auto slope = dc::grad(dc::fuse([](auto b, auto m) { return dc::sum(b * m); }));
  const dc::array<float, 2> m{{1, 2, 3}, {4, 5, 6}};
  const auto at = [&](dc::index rows, dc::index columns) {
    const auto result = slope(dc::eval(dc::ones<float>({rows, columns})), m);
    CHECK(shape_of(result) == lengths{rows, columns});
    return values(result);
  };
  CHECK(at(2, 1) == list{6, 15});
  CHECK(at(1, 3) == list{5, 7, 9});
  CHECK(at(1, 1) == list{21});
  CHECK(at(2, 3) == values(m));
  CHECK(values(slope(noise(1, 3), noise(0, 3))) == list{0, 0, 0});
  CHECK_ERROR(shape_error, "do not fit", slope(noise(2, 2), m));
}

TEST_CASE("a constant gradient lies on its argument's device") {
  const auto ones = dc::grad(dc::fuse([](auto x) { return dc::sum(x); }))(vec({1, 2}).to(dc::cpu));
  CHECK(ones.device() == dc::cpu);
  CHECK(values(ones) == list{1, 1});
  const auto centred = [](auto x) { return dc::sum(x - 2 * dc::mean(x, dc::dims(1))); };
  CHECK(gradient(centred, noise(2, 2).to(dc::cpu)) == list{-1, -1, -1, -1});
  CHECK(gradient(centred, noise(2, 2)) == list{-1, -1, -1, -1});
}

TEST_CASE("gradients at ties, zeros and infinities") {
  CHECK(gradient([](auto x) { return dc::maximum(x); }, vec({6, 1, 6})) == list{1, 0, 0});
  CHECK(gradient([](auto m) { return dc::minimum(dc::transpose(m)); },
                 dc::array<float, 2>{{3, 1}, {1, 4}}) == list{0, 0, 1, 0});
  CHECK(gradient(product, vec({5, 0, 3})) == list{0, 15, 0});
  CHECK(gradient(product, vec({0, 0, 3})) == list{0, 0, 0});
  check_close(gradient(product, vec({1e30F, 1e30F, 1e-30F})), {1, 1, inf});
  CHECK(gradient([](auto x) { return dc::sum(dc::cumprod(x)); }, vec({2, 0, 3, 0})) ==
        list{1, 8, 0, 0});
  CHECK(gradient([](auto x) { return dc::stddev(x); }, vec({0.1F, 0.1F, 0.1F})) == list{0, 0, 0});
  const auto soft = [](auto x) { return dc::logsumexp(x); };
  CHECK(gradient(soft, vec({-inf, -inf})) == list{0, 0});
  check_close(gradient(soft, vec({-1e9, -inf, -1e9})), {0.5, 0, 0.5});
}

TEST_CASE("what is not selected leaves no NaN in a gradient") {
  const auto x = vec({-1, 0, 4});
  CHECK(gradient([](auto x) { return dc::sum(dc::where(x > 0, sqrt(x), 0)); }, x) ==
        list{0, 0, 0.25});
  CHECK(gradient([](auto x) { return dc::sum(sqrt(x)(dc::range(2, 3))); }, x) == list{0, 0, 0.25});
  CHECK(gradient([](auto x) { return sqrt(dc::sum(max(-abs(x) - 1, 0))); }, x) == list{0, 0, 0});
  const auto valid_rows = [](auto m) {
    return dc::sum(dc::where(m(dc::all, 0) > 0, dc::sum(log(m), dc::drop(1)), 0));
  };
  CHECK(gradient(valid_rows, dc::array<float, 2>{{0, -1}, {2, 4}}) == list{0, 0, 0.5, 0.25});
}

TEST_CASE("a NaN that is skipped has no part in a gradient") {
  const auto f = [](auto scale, auto x) {
    const auto y = scale * x;
    return dc::mean(y, dc::skip_nan) + dc::maximum(y, dc::skip_nan) + dc::var(y, dc::skip_nan) +
           dc::prod(y, dc::skip_nan);
  };
  CHECK(gradient(f, vec({1, 1, 1}), vec({1, nan_f, 3})) == list{1.5, 0, 13.5});
}

TEST_CASE("a gather's gradient adds up repeats, and checks its indices") {
  const auto picks = [](auto x, auto at, auto w) { return dc::sum(w * dc::gather(x, at)); };
  const auto w = vec({1, 2, 4, 8});
  CHECK(gradient(picks, vec({7, 7, 7}), vec<int>({2, 0, 2, 2}), w) == list{2, 0, 13});
  CHECK_ERROR(bounds_error, "3", gradient(picks, vec({7, 7, 7}), vec<int>({2, 0, 3, 2}), w));
}

TEST_CASE("dc::stable applies before the derivative, and stop_gradient has none") {
  const auto soft = dc::stable(dc::fuse([](auto x) { return dc::sum(log(1 + exp(x))); }));
  const auto [value, slope] = dc::value_and_grad(soft)(vec({200, 0}));
  check_close({value}, {200 + std::log(2)});
  CHECK(values(slope) == list{1, 0.5});
  CHECK(gradient([](auto x) { return dc::sum(x * dc::stop_gradient(x * dc::maximum(x))); },
                 vec({1, 2})) == list{2, 4});
  CHECK(dc::grad([](auto x) { return x * dc::stop_gradient(x); })(3.0) == 3);
}

TEST_CASE("gradients go through loops, and by vecs, structs and complex numbers") {
  CHECK(gradient([](auto x) { return dc::sum(dc::broadcast(squares, x)); }, vec({2, 4, 50})) ==
        list{32, 8, 1});

  const auto points = dc::as_vectors<2>(dc::array<float, 2>{{3, 4}, {0, 0}});
  const auto directions = dc::grad(dc::fuse([](auto p) { return dc::sum(norm(p)); }))(points);
  check_close(values(dc::components(directions)), {0.6, 0.8, 0, 0});

  const auto fit = dc::fuse([](auto p, auto t) {
    return dc::sum(dc::broadcast([](auto q, auto s) { return q.slope * s + q.offset; }, p, t));
  });
  const line<double> by_line = dc::grad(fit)(line<double>{1, 2}, vec({1, 2, 4}));
  CHECK(by_line.slope == 7);
  CHECK(by_line.offset == 3);

  const auto power = dc::fuse([](auto z) { return abs2(dc::sum(z * z)); });
  const auto by_z = dc::grad(power)(dc::eval(make_complex(vec({1}), vec({2}))));
  CHECK(values(real(by_z)) == list{20});
  CHECK(values(imag(by_z)) == list{40});
}

TEST_CASE("a gradient is a fused function, which others may call") {
  const auto along = [](auto x, auto v) { return dc::sum(dc::grad(dc::fuse(product))(x) * v); };
  CHECK(gradient(along, vec({5, 0, 3}), vec({1, 10, 100})) == list{30, 503, 50});

  // At the minimum, where the cotangent of what was selected is 0.
  const auto curvature = [](auto x) { return dc::sum(dc::grad(miss)(x, 1.0)); };
  CHECK(gradient(curvature, vec({0, 0, 0})) == list{0, 2, 2});
}

TEST_CASE("a value shares its passes with its gradient") {
  const auto decay = dc::fuse(
      [](auto p, auto t, auto y) { return dc::mean(abs2(p(0) * exp(-p(1) * t) + p(2) - y)); });
  const auto p = noise_vector(3);
  check_gradient<0>(decay, p, noise_vector(9), noise_vector(9));
  // The data, then the three slopes into their array, and the value to the host.
  CHECK(stage_count(dc::value_and_grad(decay), p, noise_vector(9), noise_vector(9)) == 3);
}

TEST_CASE("a lone gradient along rows keeps them on the chip") {
  const auto f = dc::fuse([](auto x, auto outer) { return dc::sum(softmax(x) * outer); });
  const auto x = noise(300, 257);
  const dc::array outer = dc::reverse(x, 0) + 1;
  CHECK(dc::explain(dc::grad(f), x, outer).text().find("stages 1 to") != std::string::npos);
  const dc::array y = softmax(x);
  CHECK(dc::allclose(dc::grad(f)(x, outer), y * (outer - dc::sum(y * outer, dc::dims(1))), 1e-4,
                     1e-6));
}
