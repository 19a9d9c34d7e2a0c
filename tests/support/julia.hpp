// Julia's own results for broadcasting `100a + b`.
#pragma once

#include <fstream>
#include <iterator>
#include <numeric>

#include "support/test.hpp"

struct julia_case {
  std::string line;
  lengths a, b, shape;
  bool is_error = false;
  list values, sums;
};

inline std::vector<julia_case> julia_cases() {
  std::vector<julia_case> cases;
  std::ifstream file(data_file("julia_broadcast.txt"));
  for (std::string line; std::getline(file, line);) {
    julia_case& next = cases.emplace_back();
    next.line = line.substr(0, 40);
    next.is_error = line.find("error") != std::string::npos;
    std::istringstream columns(line);
    const auto read = [&]<class T>(std::vector<T>& into) {
      std::string column;
      std::getline(columns, column, '|');
      std::istringstream numbers(column);
      into.assign(std::istream_iterator<T>(numbers), {});
    };
    read(next.a), read(next.b), read(next.shape), read(next.values), read(next.sums);
  }
  REQUIRE(cases.size() > 100);
  return cases;
}

/// Calls `use` with an array of that shape, which holds 1, 2, 3, ...
template <std::size_t Rank = 0, class Use>
void with_counting_array(const lengths& shape, const Use& use) {
  if constexpr (Rank <= 4) {
    if (shape.size() != Rank) return with_counting_array<Rank + 1>(shape, use);
    std::array<dc::index, Rank> fixed{};
    std::ranges::copy(shape, fixed.begin());
    list counting(static_cast<std::size_t>(
        std::accumulate(shape.begin(), shape.end(), dc::index{1}, std::multiplies{})));
    std::iota(counting.begin(), counting.end(), 1.0);
    use(dc::from(counting, fixed));
  } else {
    FAIL("the data has a rank above 4");
  }
}
