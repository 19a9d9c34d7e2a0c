// Lazy random arrays.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "dotcast/dsl/expression/expression.hpp"
#include "dotcast/dsl/trace/random_sequence.hpp"
#include "dotcast/runtime/core/error.hpp"

namespace dotcast {
namespace detail {

template <class T>
concept stream_item = (real_number<T> || is_vec<T>) && (std::is_same_v<number_in_t<T>, float> ||
                                                        std::is_same_v<number_in_t<T>, double>);

template <op Code, class T>
struct sequence_reader {
  using element = random_sequence<Code, T>;
  static constexpr bool is_generator = true;
  static constexpr bool has_packets = false;
  static constexpr int cost = 0;

  std::uint64_t key;

  DOTCAST_INLINE element at(const void* /*data*/, index offset) const {
    return {key, static_cast<std::uint64_t>(offset)};
  }
};

/// Defined with dc::sort.
template <class Build, class Rng>
array<index, 1> random_permutation(Rng& random, index count);

}  // namespace detail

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

  /// An array of 0, ..., count - 1, in an order that is as likely as any other.
  template <class Build = detail::this_build>
  auto permutation(index count) {
    return detail::random_permutation<Build>(*this, count);
  }

  /// Each element is an endless sequence `z`, whose `z[i]` is in [0, 1). T may be a vec.
  template <detail::stream_item T, std::size_t Rank = 0>
  auto uniform_streams(const std::array<index, Rank>& shape) {
    return draw_streams<detail::op::uniform, T>("uniform_streams", shape);
  }

  template <detail::stream_item T, std::size_t Rank>
  auto uniform_streams(const detail::extent (&shape)[Rank]) {
    return uniform_streams<T>(detail::to_shape(shape));
  }

  /// The same, with mean 0 and variance 1.
  template <detail::stream_item T, std::size_t Rank = 0>
  auto normal_streams(const std::array<index, Rank>& shape) {
    return draw_streams<detail::op::normal, T>("normal_streams", shape);
  }

  template <detail::stream_item T, std::size_t Rank>
  auto normal_streams(const detail::extent (&shape)[Rank]) {
    return normal_streams<T>(detail::to_shape(shape));
  }

 private:
  /// An element and a place in its sequence fill a whole counter, so each draw has a key of its
  /// own.
  template <detail::op Code, class T, std::size_t Rank>
  auto draw_streams(const char* operation, const std::array<index, Rank>& shape) {
    return next_array(
        operation, detail::sequence_reader<Code, T>{detail::wide_word(next_.block(0), 0)}, shape);
  }

  template <class Distribution, std::size_t Rank>
  auto draw(const char* operation, Distribution distribution,
            const std::array<index, Rank>& shape) {
    return next_array(operation, detail::random_reader<Distribution>{next_, distribution}, shape);
  }

  /// A bad shape throws before the draw counts.
  template <class Reader, std::size_t Rank>
  auto next_array(const char* operation, const Reader& reader,
                  const std::array<index, Rank>& shape) {
    auto values = detail::generated(operation, reader, shape);
    ++next_.draw;
    return values;
  }

  detail::random_stream next_;
};

}  // namespace dotcast
