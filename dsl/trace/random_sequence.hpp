// The element of a random stream, plain or traced.
#pragma once

#include "dotcast/dsl/trace/traced_parts.hpp"
#include "dotcast/runtime/math/distributions.hpp"

namespace dotcast::detail {

/// An endless sequence of T, a floating number or a vec of them. `Code` names the distribution.
template <op Code, class T, class Word = std::uint64_t>
struct random_sequence {
  Word key, element;

  template <integer_number Index>
    requires(traced_real<Word> || plain_real<Index>)
  DOTCAST_INLINE constexpr auto operator[](const Index& i) const {
    return item(Word(i), std::make_integer_sequence<int, part_count<T>>{});
  }

 private:
  using real = number_in_t<T>;

  /// Each counter gives two numbers.
  template <int... Part>
  DOTCAST_INLINE constexpr auto item(const Word& i, std::integer_sequence<int, Part...>) const {
    constexpr std::uint64_t pairs = (sizeof...(Part) + 1) / 2;
    return with_number_t<T, like_t<real, Word>>(
        draw<Part % 2>(i * pairs + std::uint64_t{Part / 2})...);
  }

  DOTCAST_CALLS_TAPE
  template <int Which>
  DOTCAST_HOST_DEVICE constexpr like_t<real, Word> draw(const Word& counter) const {
    if constexpr (traced_real<Word>) {
      return record_with<traced<real>>(Code, source(Which), key, element, counter);
    } else {
      return draw_pair<Code, real>(key, element, counter)[Which];
    }
  }
};

template <op Code, class T, class Word>
struct compound<random_sequence<Code, T, Word>> {
  using members = type_list<Word, Word>;
  template <template <class> class Map>
  using mapped = random_sequence<Code, T, typename Map<Word>::type>;

  template <std::size_t I>
  DOTCAST_INLINE static constexpr Word member(const random_sequence<Code, T, Word>& z) {
    return I == 0 ? z.key : z.element;
  }
};

/// So that a scalar does not widen a stream's numbers.
template <op Code, class T>
struct made_of<random_sequence<Code, T, traced<std::uint64_t>>> {
  using number = traced<number_in_t<T>>;
};

}  // namespace dotcast::detail
