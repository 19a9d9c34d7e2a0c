// Random arrays, as readers. A value is a pure function of seed, draw and position.
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotcast/runtime/core/index.hpp"
#include "dotcast/runtime/math/philox.hpp"
#include "dotcast/runtime/math/scalar.hpp"
#include "dotcast/runtime/math/series.hpp"

namespace dotcast::detail {

/// In [0, 1). Only as many bits are used as T holds, so that no value rounds up to 1.
template <class T>
struct uniform_distribution {
  using element = T;
  bool operator==(const uniform_distribution&) const = default;
  static constexpr int per_block = sizeof(T) == 8 ? 2 : 4;

  DOTCAST_INLINE pack<T, per_block> draw(const random_stream& stream, std::uint64_t block) const {
    const random_bits bits = stream.block(block);
    pack<T, per_block> values;
    DOTCAST_UNROLL
    for (int i = 0; i < per_block; ++i) {
      if constexpr (sizeof(T) == 8) {
        values[i] =
            static_cast<double>(static_cast<std::int64_t>(wide_word(bits, i) >> 11)) * 0x1p-53;
      } else {
        constexpr int digits = sizeof(T) == 4 ? 24 : std::is_same_v<T, half> ? 11 : 8;
        const auto whole = static_cast<std::int32_t>(bits[i] >> (32 - digits));
        values[i] = static_cast<float>(whole) * (1.0F / (1 << digits));
      }
    }
    return values;
  }
};

/// Box and Muller's transform of two words.
template <class T, class Word>
DOTCAST_INLINE pack<T, 2> normal_pair(Word for_radius, Word for_angle) {
  constexpr T unit = sizeof(Word) == 4 ? T{0x1p-32} : T{0x1p-64};
  // Half a unit keeps all-zero bits from log(0).
  const T square = series_log<-2>(std::fma(static_cast<T>(for_radius), unit, unit / 2));
  // The two lowest bits pick a quarter of the circle, and the word an angle within it.
  const T radius =
      bits_as<T>(bits_as<Word>(quick_sqrt(square)) ^ for_angle << (8 * sizeof(Word) - 1));
  const auto centred = static_cast<std::make_signed_t<Word>>(for_angle);
  const T angle = static_cast<T>(centred) * static_cast<T>(1.57079632679489662 * unit);
  const T cosine = alternating_series<0>(angle * angle);
  const T sine = angle * alternating_series<1>(angle * angle);
  const bool is_turned = (for_angle & 2U) != 0;
  return {{radius * (is_turned ? sine : cosine), radius * (is_turned ? cosine : sine)}};
}

template <class T>
struct normal_distribution {
  using element = T;
  bool operator==(const normal_distribution&) const = default;
  static constexpr int per_block = sizeof(T) == 8 ? 2 : 4;

  DOTCAST_INLINE pack<T, per_block> draw(const random_stream& stream, std::uint64_t block) const {
    const random_bits bits = stream.block(block);
    if constexpr (sizeof(T) == 8) {
      return normal_pair<double>(wide_word(bits, 0), wide_word(bits, 1));
    } else {
      const pack<float, 2> first = normal_pair<float>(bits[0], bits[1]);
      const pack<float, 2> second = normal_pair<float>(bits[2], bits[3]);
      return {{first[0], first[1], second[0], second[1]}};
    }
  }
};

/// Each block as it comes, so that the CPU can draw in vectors for the distribution below.
struct word_distribution {
  using element = std::uint64_t;
  static constexpr int per_block = 2;

  DOTCAST_INLINE pack<element, 2> draw(const random_stream& stream, std::uint64_t block) const {
    const random_bits bits = stream.block(block);
    return {{wide_word(bits, 0), wide_word(bits, 1)}};
  }
};

/// Lemire's multiply-and-reject method, which has no bias.
template <class T>
struct integer_distribution {
  using element = T;
  static constexpr int per_block = 2;

  std::uint64_t lowest, count;
  /// 2^64 mod count: products whose low half is below this are drawn again.
  std::uint64_t threshold;

  bool operator==(const integer_distribution&) const = default;

  DOTCAST_INLINE pack<T, 2> draw(const random_stream& stream, std::uint64_t block) const {
    const pack<std::uint64_t, 2> words = word_distribution{}.draw(stream, block);
    return {{from_word(words[0], stream, block, 0), from_word(words[1], stream, block, 1)}};
  }

  /// Element `i` of a block, whose first try is `word`.
  DOTCAST_INLINE T from_word(std::uint64_t word, const random_stream& stream, std::uint64_t block,
                             int i) const {
    for (std::uint32_t retry = 1; word * count < threshold; ++retry)
      word = wide_word(stream.block(block, retry), i);
    return static_cast<T>(lowest + static_cast<std::uint64_t>(__uint128_t{word} * count >> 64));
  }
};

template <class Distribution>
struct random_reader {
  using element = typename Distribution::element;
  static constexpr bool has_packets = true;
  static constexpr int per_block = Distribution::per_block;
  static constexpr int cost = 40;

  random_stream stream;
  Distribution distribution;

  bool operator==(const random_reader&) const = default;

  // Not inlined: a kernel would hold a copy for each lane, and only odd views come this way.
  DOTCAST_HOST_DEVICE __attribute__((noinline)) static element one(std::uint64_t key,
                                                                   std::uint64_t draw,
                                                                   Distribution distribution,
                                                                   index offset) {
    const auto position = static_cast<std::uint64_t>(offset);
    const auto values = distribution.draw({philox(key), draw}, position / per_block);
    element chosen = values[0];
    DOTCAST_UNROLL
    for (int i = 1; i < per_block; ++i) {
      if (static_cast<int>(position % per_block) == i) chosen = values[i];
    }
    return chosen;
  }

  DOTCAST_INLINE element at(const void* /*data*/, index offset) const {
    return one(stream.cipher.key(), stream.draw, distribution, offset);
  }

  template <int Width>
  DOTCAST_INLINE pack<element, Width> packet(const void* /*data*/, index offset) const {
    const std::uint64_t first_block = static_cast<std::uint64_t>(offset) / per_block;
    pack<element, Width> values;
    DOTCAST_UNROLL
    for (int first = 0; first < Width; first += per_block) {
      const auto drawn = distribution.draw(stream, first_block + first / per_block);
      DOTCAST_UNROLL
      for (int i = 0; i < per_block && i < Width; ++i) {
        // A packet may be half of a block.
        const bool is_second_half = Width < per_block && offset % per_block != 0;
        values[first + i] = is_second_half ? drawn[(i + Width) % per_block] : drawn[i];
      }
    }
    return values;
  }
};

/// Two numbers of one element's stream. `Code` is op::uniform or op::normal.
template <op Code, class T>
DOTCAST_INLINE pack<T, 2> draw_pair(std::uint64_t key, std::uint64_t element,
                                    std::uint64_t counter) {
  using distribution =
      std::conditional_t<Code == op::uniform, uniform_distribution<T>, normal_distribution<T>>;
  const auto values = distribution{}.draw({philox(key), counter}, element);
  return {{values[0], values[1]}};
}

/// Writes `count` whole blocks. The CPU's vector kernels are this loop.
template <class Distribution>
DOTCAST_INLINE void draw_blocks(const random_reader<Distribution>& source, std::uint64_t first,
                                int count, typename Distribution::element* out) {
  const random_reader<Distribution> reader = source;
  for (int block = 0; block < count; ++block) {
    const auto values =
        reader.distribution.draw(reader.stream, first + static_cast<unsigned>(block));
    for (int i = 0; i < Distribution::per_block; ++i) {
      out[block * Distribution::per_block + i] = values[i];
    }
  }
}

}  // namespace dotcast::detail
