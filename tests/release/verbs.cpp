// The reference's "Verbs". It also shows that they need no overloads in namespace std.
#define DOTCAST_NO_STD_OVERLOADS
#include <array>

#include "check.hpp"

DOTCAST_FN(total_and_last, (dc::span<float> slice)) {
  static_assert(std::is_same_v<dc::span<float>::value_type, float> && dc::span<float>::rank == 1);
  float total = 0;
  for (const float value : slice) total += value;
  return 10 * total + slice[slice.size() - 1];
}

DOTCAST_FN(end_of_row, (dc::span<float, 2> matrix, dc::index i)) {
  return *matrix(i, dc::range(matrix.size(1) - 1, dc::end)).begin() + matrix(i, dc::all)[0];
}

namespace {

void reductions() {
  const dc::array<float, 2> m{{1, 5, 3}, {4, 2, 6}};
  CHECK(dc::sum(m) == 21 && dc::prod(m) == 720 && dc::mean(m) == 3.5);
  CHECK(dc::minimum(m) == 1 && dc::maximum(m) == 6 && dc::argmin(m) == 0 && dc::argmax(m) == 5);
  CHECK(dc::count(m > 2) == 4 && dc::any_of(m > 5) && !dc::all_of(m > 1));
  CHECK(near({dc::logsumexp(m), dc::var(m), dc::stddev(m, dc::ddof(0))},
             {6.4561933160, 3.5, std::sqrt(17.5 / 6)}));

  const auto kept = dc::sum(m, dc::dims(1));
  CHECK(kept.shape() == std::array<dc::index, 2>{2, 1} && values(kept) == list{9, 12});
  const dc::array<float, 1> dropped = dc::sum(m, dc::drop(0));
  const dc::array<float, 0> whole = dc::sum(m, dc::on_device);
  CHECK(values(dropped) == list{5, 7, 9} && whole.at() == 21);
  CHECK(near(values(dc::var(m, dc::drop(0), dc::ddof(0))), {2.25, 2.25, 2.25}));
  CHECK(near(values(dc::var(m, dc::ddof(1), dc::dims(1))), {4, 4}));
  CHECK(dc::allclose(m, m + 0.01F, 0.1) && dc::allclose(m, m + 0.01F, 0, 0.1) &&
        !dc::allclose(m, m + 0.01F));
}

void custom_reductions_and_scans() {
  const auto last_nonzero = [](auto a, auto b) { return b != 0 ? b : a; };
  const dc::array<int, 2> m{{2, 0, 3}, {4, 5, 0}};
  CHECK(dc::reduce(last_nonzero, 0, m) == 5);
  CHECK(values(dc::reduce(last_nonzero, 0, m, dc::drop(1))) == list{3, 5});
  CHECK(values(dc::scan(last_nonzero, 0, m, 1)) == list{2, 2, 3, 4, 5, 5});
  CHECK(values(dc::cumsum(m)) == list{2, 0, 3, 6, 5, 3});
  CHECK(values(dc::cumprod(m, 1)) == list{2, 0, 0, 4, 20, 0});
}

void counting() {
  const dc::bins bins(4, -4, 4);
  CHECK(bins.count() == 4 && bins.low() == -4 && bins.high() == 4 &&
        dc::bins::max_count >= 1 << 26);
  const dc::array<float, 2> x{{5, 1, 4, NAN}, {-9, 3, 0, 1}};
  const dc::histogram_counts<float, 0> flat = dc::histogram(x, bins);
  CHECK(values(flat.counts) == list{0, 0, 3, 2} && values(flat.edges) == list{-4, -2, 0, 2, 4});
  const auto rows = dc::histogram(x, bins, dc::dims(1));
  CHECK(values(rows.counts) == list{0, 0, 1, 1, 0, 0, 2, 1} && values(rows.nan) == list{1, 0});
  CHECK(values(rows.below) == list{0, 1} && values(rows.above) == list{1, 0});
  CHECK(values(dc::digitize(x(1, dc::all), bins)) == list{0, 4, 3, 3});
  CHECK(values(dc::digitize(x(1, dc::all), dc::array<float, 1>{0, 2})) == list{0, 2, 1, 1});

  const dc::array<int, 2> labels{{0, 2, 2}, {1, 1, 2}};
  CHECK(values(dc::bincount(labels, 3)) == list{1, 2, 3});
  CHECK(values(dc::bincount(labels, 3, dc::dims(1))) == list{1, 0, 2, 0, 2, 1});
  CHECK(values(dc::sum_by(labels(0, dc::all), dc::array<float, 1>{1, 2, 4}, 3)) == list{1, 0, 6});
}

void selecting() {
  const dc::array<float, 2> m{{1, 5, 3}, {4, 2, 6}};
  const dc::array<int, 1> indices{1, 1, 0};
  CHECK(values(dc::gather(m, indices)) == list{4, 2, 6, 4, 2, 6, 1, 5, 3});
  CHECK(values(dc::gather(m * 2, indices, 1) + 1) == list{11, 11, 3, 5, 5, 9});
  CHECK_THROWS(bounds_error, dc::eval(dc::gather(m, dc::array<int, 1>{2})));
  CHECK(values(dc::filter(m, m > 3)) == list{5, 4, 6} &&
        values(dc::findall(m > 3)) == list{1, 3, 5});
  CHECK(values(dc::broadcast(total_and_last, dc::eachrow(m))) == list{93, 126});
  CHECK(values(dc::broadcast(total_and_last, dc::eachcol(m))) == list{54, 72, 96});
  CHECK(values(dc::broadcast(end_of_row, dc::ref(m), dc::iota(2))) == list{4, 10});
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, reductions, custom_reductions_and_scans, counting, selecting);
}
