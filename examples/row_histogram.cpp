// A histogram of each row of a matrix.
#include <iostream>

#include "command_line.hpp"

namespace {

void show(const dc::array<double, 2>& matrix, const dc::bins& bins) {
  const auto counted = dc::histogram(matrix, bins, dc::dims(1));
  std::cout << "edges: " << counted.edges << "\ncounts:\n"
            << counted.counts << "\nbelow: " << counted.below << "\nabove: " << counted.above
            << "\nnan: " << counted.nan << '\n';
}

double number_in(const std::string& text) {
  double number = 0;
  const char* const end = text.data() + text.size();
  require(!text.empty() && std::from_chars(text.data(), end, number).ptr == end,
          "LOW and HIGH must be numbers.");
  return number;
}

void example(const arguments& given) {
  require(given.size() <= 1 || given.size() == 4,
          "Usage: row_histogram [MATRIX.npy [BINS LOW HIGH]]");
  const dc::bins bins =
      given.size() == 4 ? dc::bins(count_at(given, 1, 0), number_in(given[2]), number_in(given[3]))
                        : dc::bins(10, -4, 4);
  if (!given.empty()) return show(dc::load<double, 2>(given[0]), bins);
  show({{1, 2, 1, 2, 2, 3}, {1, 3, 1, 1, 1, 3}}, bins);
  show({{5, 1, 4, 4, 4, 2}, {4, 3, 5, 1, 1, 5}}, bins);
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
