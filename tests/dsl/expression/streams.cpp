// Random streams. Each bound is five standard deviations.
#include "support/test.hpp"

namespace {

constexpr auto item = [](auto z, auto i) { return z[i]; };
DOTCAST_FN(direct_item, (auto z, dc::index i)) { return z[i]; }

constexpr dc::index elements = 512;
constexpr dc::index places = 256;

/// A row for each stream.
template <class Streams>
auto unrolled(const Streams& z) {
  return dc::eval(dc::broadcast(item, z, dc::row(dc::iota(places))));
}

/// For two matrices of standard normal numbers, and for their squares.
void check_independent(const dc::array<double, 2>& a, const dc::array<double, 2>& b) {
  const double bound = 5 / std::sqrt(a.size());
  const auto [plain, of_squares] = dc::mean(dc::broadcast(
      [](auto x, auto y) { return std::tuple(x * y, (x * x - 1) * (y * y - 1) / 2); }, a, b));
  CHECK(std::abs(plain) < bound);
  CHECK(std::abs(of_squares) < bound);
}

void check_uniform(const dc::array<double, 2>& u) {
  constexpr int bins = 64;
  const auto found = dc::histogram(u, dc::bins(bins, 0, 1));
  const double expected = static_cast<double>(u.size()) / bins;
  double chi_square = 0;
  for (const double count : values(found.counts))
    chi_square += std::pow(count - expected, 2) / expected;
  CHECK(dc::sum(found.counts) == u.size());
  CHECK(std::abs(chi_square - (bins - 1)) < 5 * std::sqrt(2 * bins));
}

}  // namespace

TEST_CASE("an item of a stream depends on seed, draw, element and place alone") {
  const auto z = dc::rng(7).uniform_streams<dc::vec<float, 3>>({elements});
  const auto all = dc::components(unrolled(z));
  CHECK(
      dc::all_of(all == dc::components(dc::broadcast(direct_item, z, dc::row(dc::iota(places))))));
  CHECK(values(dc::components(dc::broadcast(item, dc::reverse(z), 5))) ==
        values(dc::reverse(all(dc::all, 5, dc::all))));
  CHECK(z.at(3)[5][2] == all.at(3, 5, 2));
  CHECK(dc::rng(7).uniform_streams<dc::vec<float, 3>>({4}).at(3)[5] == z.at(3)[5]);
  CHECK(dc::rng(8).uniform_streams<dc::vec<float, 3>>({4}).at(3)[5] != z.at(3)[5]);
  CHECK(z.at(3)[5 + (dc::index{1} << 32)] != z.at(3)[5]);
}

TEST_CASE("streams are independent across elements, places, components and draws") {
  dc::rng random(1);
  const dc::array<double, 3> z =
      +dc::components(unrolled(random.normal_streams<dc::vec<float, 3>>({elements})));
  const auto component = [&](int k) { return z(dc::all, dc::all, k); };
  const auto first = component(0);
  const auto other_draw = unrolled(random.normal_streams<double>({elements}));
  check_independent(first(dc::range(1, elements), dc::all),
                    first(dc::range(0, elements - 1), dc::all));
  check_independent(first(dc::all, dc::range(1, places)), first(dc::all, dc::range(0, places - 1)));
  check_independent(first(dc::range(1, elements), dc::range(0, places - 1)),
                    first(dc::range(0, elements - 1), dc::range(1, places)));
  check_independent(first(dc::all, dc::range(1, places)),
                    component(2)(dc::all, dc::range(0, places - 1)));
  check_independent(first, component(1));
  check_independent(first, component(2));
  check_independent(first, other_draw);
  check_independent(first, dc::rng(1).normal<double>({elements, places}));
  for (const auto& normal : {first, component(1), other_draw}) check_uniform(normcdf(normal));
  check_uniform(unrolled(random.uniform_streams<double>({elements})));
}

TEST_CASE("Gillespie's method counts the events of a Poisson process") {
  const auto events = [](auto u, auto rate) {
    const auto wait = [&](auto n) { return -log1p(-u[n]) / rate; };
    return dc::while_loop(
        std::tuple(0, wait(0)), [](auto, auto time) { return time < 1; },
        [&](auto n, auto time) { return std::tuple(n + 1, time + wait(n + 1)); });
  };
  const dc::index paths = 20'000;
  const auto [counts, times] =
      dc::eval(dc::broadcast(events, dc::rng(3).uniform_streams<float>({paths}), 6.0));
  static_assert(holds<float, decltype(times)>);
  CHECK(std::abs(dc::mean(counts) - 6) < 5 * std::sqrt(6.0 / paths));
  CHECK(std::abs(dc::var(counts) - 6) < 5 * std::sqrt(78.0 / paths));
}
