// The workloads of sorts and selections that both devices time.
#pragma once

#include <algorithm>

#include "common.hpp"

namespace bench {

inline void time_sort(row& into, const dc::array<float, 1>& x) {
  const auto sorted = timed(into, 8.0 * x.size(), [&] { return dc::sort(x); });
  std::vector<float> expected = x.to_vector();
  std::sort(expected.begin(), expected.end());
  into.check(sorted.to_vector() == expected, true, 0);
}

/// Of an even number of values.
inline double median_of(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return (*std::max_element(values.begin(), middle) + *middle) / 2;
}

inline void time_median(row& into, const dc::array<float, 1>& x) {
  into.check(timed(into, 4.0 * x.size(), [&] { return dc::median(x); }), median_of(x.to_vector()),
             0);
}

}  // namespace bench
