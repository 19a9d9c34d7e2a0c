// Tries a user's operation on a few small values, on the host, to see what it allows.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "dotcast/dsl/trace/math/math.hpp"
#include "dotcast/runtime/core/error.hpp"

namespace dotcast::detail {

template <class T>
std::array<T, 6> sample_values() {
  if constexpr (is_complex<T>) {
    return {{{0, 0}, {0.375, 1}, {1, 0}, {2.5, -0.75}, {-0.75, 0.375}, {-3, 2.5}}};
  } else if constexpr (floating_number<T>) {
    return {0, 0.375, 1, 2.5, -0.75, -3};
  } else {
    return {
        T(0), T(1), T(2), T(7), T(std::is_signed_v<T> ? -3 : 3), T(std::is_signed_v<T> ? -8 : 12)};
  }
}

/// Whether rounding cannot explain the difference. A NaN proves nothing: a sample may lie outside
/// the operation's domain.
template <class T>
bool plainly_differ(const T& x, const T& y) {
  if constexpr (integer_number<T>) {
    return x != y;
  } else {
    // A 16-bit result is rounded at every step.
    const double room =
        short_float<T> ? 0x1p-6 : 16 * std::numeric_limits<computed_t<real_t<T>>>::epsilon();
    return dotcast::abs(x - y) > room * (4 + dotcast::min(dotcast::abs(x), dotcast::abs(y)));
  }
}

/// A law that parallel kernels need and that `merge` plainly breaks, or null. They start each run
/// of values from `identity`, and join the runs in any grouping.
template <class T, class Merge>
const char* broken_law(const Merge& merge, const T& identity) {
  const std::array values = sample_values<T>();
  const char* broken = nullptr;
  for (std::size_t i = 0; i < values.size() * values.size(); ++i) {
    const std::size_t row = i / values.size();
    const T b = values[i % values.size()];
    const T c = values[(row + 2 * i + 1) % values.size()];
    try {
      const T a = merge(identity, values[row]);
      const T both = merge(a, b);
      if (plainly_differ(merge(both, c), merge(a, merge(b, c)))) return "it is not associative";
      if (plainly_differ(merge(a, identity), a) || plainly_differ(merge(identity, a), a) ||
          plainly_differ(merge(a, merge(identity, b)), both)) {
        broken = "its identity is not neutral";
      }
    } catch (const domain_error&) {
      continue;  // It divided by a sample of 0.
    }
  }
  return broken;
}

template <class T, class Merge>
bool is_neutral(const Merge& merge, const T& identity) {
  return std::ranges::all_of(sample_values<T>(), [&](T x) { return merge(identity, x) == x; });
}

/// Whether it gives one of its operands, as min and max do.
template <class T, class Merge>
bool picks_an_operand(const Merge& merge) {
  const std::array values = sample_values<T>();
  return std::ranges::all_of(
      values, [&](T x) { return merge(x, values[3]) == x || merge(x, values[3]) == values[3]; });
}

}  // namespace dotcast::detail
