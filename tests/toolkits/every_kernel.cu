// Instantiates each kind of kernel once, so that other toolkits and cards are quick to check.
#include <dotcast/dotcast.hpp>

namespace dc = dotcast;

DOTCAST_FN(reported, (dc::span<float> row, int at)) {
  dc::print("{}", at);
  return row[at];
}

template <class T>
struct line {
  dc::vec<T, 2> terms;
  T scale;
};

bool loops_agree() {
  const auto total = [](auto p, auto row, auto z) {
    return dc::for_loop(row.size(), 0, [&](auto i, auto sum) {
      return sum + p.scale * dot(p.terms, dc::vec(row[i], floor(z[i])));
    });
  };
  const dc::array steps =
      dc::accumulate([](auto s, auto x) { return 2 * s + x; }, 0, dc::ones<float>({3}));
  const auto slope = dc::grad(total)(line<float>{{1, 1}, 2}, dc::ref(steps),
                                     dc::rng(1).uniform_streams<float>({1}));
  const float scale = slope.at(0).scale;
  const auto captured = [=](auto x) {
    return dc::for_loop(2, x, [=](auto, auto y) { return y * scale; });
  };
  const auto points = dc::as_vectors<3>(dc::eval(dc::ones<float>({200, 3})));
  return dc::broadcast(captured, steps).at(0) == 121 &&
         dc::sum(dot(points, dc::row(points)), dc::drop(1)).at(0) == 600;
}

bool stencils_agree() {
  const dc::array x = dc::iota<float>(100);
  const auto padded = dc::pad(x, 1, 1, 0, 0);
  return dc::eval(padded - dc::roll(padded, 1)).at(5) == 1 &&
         dc::sum(dc::windows(padded, 3), dc::drop(1)).at(5) == 15;
}

bool all_agree() {
  const dc::array x = dc::rng(1).uniform<float>({100, 1000});
  const auto [grown, whole] = dc::eval(
      dc::broadcast([](auto v) { return std::tuple(v > 0 ? exp(v) : v, dc::cast<int>(v)); }, x));
  const dc::array slopes = dc::grad([](auto a, auto b) { return a * b; })(x, 5.0F);
  const dc::array firsts = dc::broadcast(reported, dc::eachrow(x(dc::range(0, 1), dc::all)), 0);
  const auto centred = dc::fuse([](auto m) { return m - dc::maximum(m, dc::dims(1)); })(x);
  const auto gap = dc::fuse([](auto m) {
    const auto gaps = m(dc::all, dc::newaxis, dc::all) - m(dc::newaxis, dc::all, dc::all);
    return dc::minimum(dc::sum(abs(gaps), dc::drop(2)));
  })(x);
  const auto [of_rows, of_columns] = dc::fuse([](auto m) {
    return std::tuple(dc::maximum(m, dc::drop(1)), dc::maximum(m, dc::drop(0)));
  })(x);
  return of_rows.at(0) >= x.at(0, 0) && of_columns.at(0) >= x.at(0, 0) && gap == 0 &&
         centred.at(0, 0) <= 0 && firsts.at(0) == x.at(0, 0) && slopes.at(0, 0) == 5 &&
         whole.at(0, 0) == 0 && grown.at(0, 0) >= 0 &&
         std::fabs(dc::cumsum(x, 1).at(0, 999) - dc::sum(x, dc::drop(1)).at(0)) < 0.01F &&
         dc::histogram(x, dc::bins(1, 0, 1)).counts.at(0) == x.size();
}

int main() { return all_agree() && loops_agree() && stencils_agree() ? 0 : 1; }
