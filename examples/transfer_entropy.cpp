// The transfer entropy between every pair of rows: how much Y's last value tells of X's next,
// beyond what X's own last value does.
#include <iostream>
#include <map>

#include "command_line.hpp"

constexpr int levels = 3;

DOTCAST_FN(transfer_entropy, (dc::span<int> x, dc::span<int> y, bool is_shown)) {
  const auto next = x(dc::range(1, dc::end));
  const auto past = x(dc::range(0, dc::end - 1));
  const auto other = y(dc::range(0, dc::end - 1));
  if (is_shown) dc::print("X[1:]  {}\nX[:-1] {}\nY[:-1] {}", next, past, other);

  int joint[levels][levels][levels] = {};
  int with_next[levels][levels] = {};
  int with_other[levels][levels] = {};
  int alone[levels] = {};
  for (dc::index t = 0; t < next.size(); ++t) {
    ++joint[past[t]][next[t]][other[t]];
    ++with_next[past[t]][next[t]];
    ++with_other[past[t]][other[t]];
    ++alone[past[t]];
  }
  double bits = 0;
  for (int cell = 0; cell < levels * levels * levels; ++cell) {
    const int p = cell / (levels * levels);
    const int n = cell / levels % levels;
    const int o = cell % levels;
    const double count = joint[p][n][o];
    if (count > 0) bits += count * log2(count * alone[p] / with_next[p][n] / with_other[p][o]);
  }
  return bits / static_cast<double>(next.size());
}

namespace {

/// The same quantity from four entropies, by a plain loop.
double by_plain_loop(const std::vector<int>& x, const std::vector<int>& y) {
  const auto entropy = [&](int takes_next, int takes_other) {
    std::map<std::array<int, 3>, double> shares;
    for (std::size_t t = 1; t < x.size(); ++t) {
      shares[{takes_next * x[t], x[t - 1], takes_other * y[t - 1]}] +=
          1.0 / static_cast<double>(x.size() - 1);
    }
    double bits = 0;
    for (const auto& [outcome, share] : shares) bits -= share * std::log2(share);
    return bits;
  };
  return entropy(1, 0) - entropy(0, 0) - entropy(1, 1) + entropy(0, 1);
}

void example(const arguments& given) {
  require(given.empty() || (given.size() == 3 && given[0] == "--show"),
          "Usage: transfer_entropy [--show X Y], with rows counted from 1");
  constexpr dc::index rows = 4;
  const dc::index shown_x = count_at(given, 1, 0) - 1;
  const dc::index shown_y = count_at(given, 2, 0) - 1;
  require(shown_x < rows && shown_y < rows, "There are 4 rows.");

  // Row 2 repeats row 1 a step later, so information flows from the first to the second.
  const dc::array series = dc::rng(7).integers<int>(0, levels, {rows, given.empty() ? 2000 : 50});
  series(1, dc::range(1, dc::end)) = series(0, dc::range(0, dc::end - 1));

  const auto is_shown = dc::iota(rows) == shown_x && dc::row(dc::iota(rows)) == shown_y;
  const dc::array bits =
      dc::broadcast(transfer_entropy, dc::eachrow(series), dc::row(dc::eachrow(series)), is_shown);
  for (dc::index pair = 0; pair < rows * rows; ++pair) {
    const double expected = by_plain_loop(series(pair / rows, dc::all).to_vector(),
                                          series(pair % rows, dc::all).to_vector());
    require(std::fabs(bits.at(pair / rows, pair % rows) - expected) < 1e-9,
            "The plain loop disagrees.");
  }
  std::cout.precision(3);
  std::cout << "Bits from each column's series to each row's:\n"
            << std::fixed << bits << "\nA plain loop agrees.\n";
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
