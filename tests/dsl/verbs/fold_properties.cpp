// Every fold engine, on random views and axes, against naive loops.
#include "support/random_views.hpp"

namespace fold_tests {

/// x -> scale x + shift, modulo 2^32. Composing these is associative, but does not commute.
struct affine {
  unsigned scale, shift;
  bool operator==(const affine&) const = default;
};

DOTCAST_FN(then, (affine f, affine g)) {
  return affine{f.scale * g.scale, f.shift * g.scale + g.shift};
}
DOTCAST_FN(to_affine, (float x)) {
  return affine{2 * static_cast<unsigned>(x) + 1, static_cast<unsigned>(x)};
}

/// As large as an element of a GPU's scan may be.
struct ledger {
  dc::index sums[10];
};

DOTCAST_FN(to_ledger, (dc::index n)) { return ledger{{n, 0, 0, 0, 1, 0, 0, 0, 0, -n}}; }
DOTCAST_FN(add_ledgers, (ledger a, ledger b)) {
  for (int i = 0; i < 10; ++i) a.sums[i] += b.sums[i];
  return a;
}

/// A random view, and its values line by line.
struct trial {
  dc::array<float, 3> view;
  shape3 shape;
  std::array<bool, 3> is_folded{};
  std::vector<list> lines;
  /// For each element in row-major order, its line.
  std::vector<std::size_t> line_of;

  trial(unsigned seed, int axis_count) {
    dice roll(seed);
    shape = roll.shape(seed % 8 == 0 ? 400'000 : 12'000);
    const std::vector<float> memory = roll.numbers<float>(room_for(shape[0] * shape[1] * shape[2]));
    const auto modelled = random_view(roll, dc::from(memory), shape, false);
    view = modelled.view;
    first_axis = roll.below(3);
    for (int k = 0; k < axis_count; ++k)
      is_folded[static_cast<std::size_t>((first_axis + k) % 3)] = true;
    for_each_index(shape, [&](const shape3& at) {
      std::size_t line = 0;
      for (std::size_t k = 0; k < 3; ++k) {
        if (!is_folded[k])
          line = line * static_cast<std::size_t>(shape[k]) + static_cast<std::size_t>(at[k]);
      }
      lines.resize(std::max(lines.size(), line + 1));
      lines[line].push_back(memory[modelled.place_of(at)]);
      line_of.push_back(line);
    });
  }

  template <class Fold>
  auto for_each_line(Fold fold) const {
    std::vector<decltype(fold(lines[0]))> results;
    results.reserve(lines.size());
    for (const list& line : lines) results.push_back(fold(line));
    return results;
  }

  /// The running totals, in row-major order.
  template <class T, class Step>
  std::vector<T> scanned(T start, Step step) const {
    std::vector<T> totals(lines.size(), start);
    std::vector<std::size_t> taken(lines.size());
    std::vector<T> results;
    results.reserve(line_of.size());
    for (const std::size_t line : line_of)
      results.push_back(totals[line] = step(totals[line], lines[line][taken[line]++]));
    return results;
  }

  dc::index first_axis;
};

affine followed_by(affine f, double x) { return then(f, to_affine(static_cast<float>(x))); }

template <class Axes>
void check_reductions(const trial& given, const Axes& axes) {
  const auto sum = [](const list& line) { return std::accumulate(line.begin(), line.end(), 0.0); };
  REQUIRE(values(dc::sum(given.view, axes)) == given.for_each_line(sum));
  REQUIRE(dc::argmax(given.view, axes).to_vector() == given.for_each_line([](const list& line) {
    return dc::index{std::ranges::max_element(line) - line.begin()};
  }));
  REQUIRE((dc::reduce(then, affine{1, 0}, dc::broadcast(to_affine, given.view), axes).to_vector() ==
           given.for_each_line([](const list& line) {
             return std::accumulate(line.begin(), line.end(), affine{1, 0}, followed_by);
           })));
  check_close(values(dc::var(given.view, axes, dc::ddof(0))),
              given.for_each_line([&](const list& line) {
                const auto n = static_cast<double>(line.size());
                return (n * std::inner_product(line.begin(), line.end(), line.begin(), 0.0) -
                        sum(line) * sum(line)) /
                       (n * n);
              }),
              2e-6);

  list counts;
  for (const list& line : given.lines) {
    for (int bin = 0; bin < 5; ++bin) {
      counts.push_back(static_cast<double>(std::ranges::count_if(line, [=](double x) {
        return x >= 2 + 2 * bin && x < 4 + 2 * bin + (bin == 4 ? 1 : 0);
      })));
    }
  }
  const auto histogram = dc::histogram(given.view, dc::bins(5, 2, 12), axes);
  REQUIRE(values(histogram.counts) == counts);
  REQUIRE(values(histogram.above) == given.for_each_line([](const list& line) {
    return static_cast<double>(std::ranges::count_if(line, [](double x) { return x > 12; }));
  }));
}

}  // namespace fold_tests

using namespace fold_tests;

TEST_CASE("reductions and histograms along any axes") {
  for (unsigned seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    const trial given(seed, static_cast<int>(seed % 3) + 1);
    if (seed % 3 == 0) check_reductions(given, dc::drop(given.first_axis));
    if (seed % 3 == 1)
      check_reductions(given, dc::dims(given.first_axis, (given.first_axis + 1) % 3));
    if (seed % 3 == 2) check_reductions(given, dc::on_device);
  }
}

TEST_CASE("scans along any axis, and filter") {
  for (unsigned seed = 200; seed < 300; ++seed) {
    CAPTURE(seed);
    const trial given(seed, 1);
    REQUIRE(values(dc::cumsum(given.view, given.first_axis)) == given.scanned(0.0, std::plus{}));
    REQUIRE((dc::scan(then, affine{1, 0}, dc::broadcast(to_affine, given.view), given.first_axis)
                 .to_vector() == given.scanned(affine{1, 0}, followed_by)));
    list kept = given.scanned(0.0, [](double, double x) { return x; });
    std::erase_if(kept, [](double x) { return x < 11; });
    REQUIRE(values(dc::filter(given.view, given.view >= 11)) == kept);
  }
}

TEST_CASE("scans of shapes that reach every level of a GPU's look-back") {
  // Each is scanned along its middle axis.
  for (const shape3& shape :
       {shape3{1, 9'000'001, 1}, shape3{1, 3'000'001, 3}, shape3{5, 9001, 100},
        shape3{1, 300'001, 10}, shape3{1, 70'001, 63}, shape3{1, 700, 5001}, shape3{1, 900, 2001},
        shape3{2, 301, 9001}, shape3{1, 5, 500'001}, shape3{400'001, 3, 1},
        shape3{7, 100'003, 1}}) {
    CAPTURE(shape[1]);
    const dc::index size = shape[0] * shape[1] * shape[2];
    const std::vector<float> memory = dice(1).numbers<float>(size, 2);
    std::vector<float> expected = memory;
    for (dc::index i = 0; i < size; ++i) {
      if (i / shape[2] % shape[1] > 0) expected.data()[i] += expected.data()[i - shape[2]];
    }
    REQUIRE((dc::cumsum(dc::from(memory, shape), 1).to_vector() == expected));
  }
}

TEST_CASE("tiles that finish at about the same time hand over whole totals") {
  for (const dc::index columns : {16, 31, 64}) {
    const std::vector<float> memory = dice(2).numbers<float>(1000 * columns);
    std::vector<affine> expected;
    expected.reserve(memory.size());
    for (dc::index i = 0; i < std::ssize(memory); ++i) {
      expected.push_back(
          followed_by(i < columns ? affine{1, 0} : expected.data()[i - columns], memory.data()[i]));
    }
    const auto steps = dc::broadcast(to_affine, dc::from(memory, {1, 1000, columns}));
    for (int repeat = 0; repeat < 20; ++repeat) {
      REQUIRE((dc::scan(then, affine{1, 0}, steps, 1).to_vector() == expected));
    }
  }
}

TEST_CASE("a scan of large structs") {
  constexpr dc::index n = 300'001;
  const ledger last =
      dc::scan(add_ledgers, ledger{}, dc::broadcast(to_ledger, dc::iota(n))).at(n - 1);
  CHECK(lengths{last.sums[0], last.sums[4], last.sums[9]} ==
        lengths{n * (n - 1) / 2, n, n * (1 - n) / 2});
}

TEST_CASE("sum_by, with few groups and with many") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const shape3 shape = roll.shape(30'000);
    const dc::index groups = std::array{1, 7, 64, 9000}[seed % 4];
    const dc::index width = shape[1] * shape[2];
    if (groups * width > 2'000'000) continue;
    const std::vector<float> memory = roll.numbers<float>(room_for(shape[0] * width));
    const std::vector<int> labels = roll.numbers<int>(shape[0], groups);
    const auto x = random_view(roll, dc::from(memory), shape, false);
    list expected(static_cast<std::size_t>(groups * width));
    for_each_index(shape, [&](const shape3& at) {
      const dc::index label = labels[static_cast<std::size_t>(at[0])];
      expected[static_cast<std::size_t>(label * width + at[1] * shape[2] + at[2])] +=
          memory[x.place_of(at)];
    });
    REQUIRE(values(dc::sum_by(dc::from(labels), x.view, groups)) == expected);
  }
}
