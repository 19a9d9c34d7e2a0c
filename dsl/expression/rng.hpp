// Lazy random arrays.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "dotcast/dsl/expression/expression.hpp"
#include "dotcast/runtime/core/error.hpp"
#include "dotcast/runtime/math/distributions.hpp"

namespace dotcast {

/// Each call draws a new array. An element of it is the same whenever and wherever it is read.
class rng {
 public:
  explicit rng(std::uint64_t seed) : next_{detail::philox(seed), 0} {}

  /// In [0, 1).
  template <detail::floating_number T, std::size_t Rank = 0>
  auto uniform(const std::array<index, Rank>& shape) {
    return draw("uniform", detail::uniform_distribution<T>{}, shape);
  }

  template <detail::floating_number T, std::size_t Rank>
  auto uniform(const detail::extent (&shape)[Rank]) {
    return uniform<T>(detail::to_shape(shape));
  }

  /// With mean 0 and variance 1.
  template <detail::floating_number T, std::size_t Rank = 0>
  auto normal(const std::array<index, Rank>& shape) {
    return draw("normal", detail::normal_distribution<T>{}, shape);
  }

  template <detail::floating_number T, std::size_t Rank>
  auto normal(const detail::extent (&shape)[Rank]) {
    return normal<T>(detail::to_shape(shape));
  }

  /// In [low, high), each value equally likely.
  template <std::integral T, std::integral Low, std::integral High, std::size_t Rank = 0>
  auto integers(Low low, High high, const std::array<index, Rank>& shape) {
    if (!std::cmp_less(+low, +high) || std::cmp_less(+low, +detail::lowest<T>) ||
        std::cmp_greater(high - 1, +detail::highest<T>)) {
      throw domain_error("dotcast::integers: [" + std::to_string(low) + ", " +
                         std::to_string(high) + ") is empty, or does not fit " +
                         detail::name_of(detail::dtype_of<T>) + ".");
    }
    const auto first = static_cast<std::uint64_t>(low);
    const std::uint64_t count = static_cast<std::uint64_t>(high) - first;
    return draw("integers", detail::integer_distribution<T>{first, count, (0 - count) % count},
                shape);
  }

  template <std::integral T, std::integral Low, std::integral High, std::size_t Rank>
  auto integers(Low low, High high, const detail::extent (&shape)[Rank]) {
    return integers<T>(low, high, detail::to_shape(shape));
  }

 private:
  template <class Distribution, std::size_t Rank>
  auto draw(const char* operation, Distribution distribution,
            const std::array<index, Rank>& shape) {
    auto values = detail::generated(
        operation, detail::random_reader<Distribution>{next_, distribution}, shape);
    ++next_.draw;
    return values;
  }

  detail::random_stream next_;
};

}  // namespace dotcast
