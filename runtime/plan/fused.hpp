// What a kernel runs: one function, and a reader for each array that it takes.
//
// A reader has an `element` type, a `cost` and `at(data, offset)`. One that `has_packets` does
// better for aligned neighbours, with `packet<Width>(data, offset)`.
#pragma once

#include <concepts>
#include <cstring>

#include "dotcast/runtime/core/tuple.hpp"
#include "dotcast/runtime/plan/tuning.hpp"

namespace dotcast::detail {

struct alignas(16) word16 {
  unsigned a, b, c, d;
};

/// What the hardware moves in one instruction. A struct of elements would be moved one by one.
template <std::size_t Bytes>
using word_t = field_t<std::countr_zero(Bytes),
                       record<unsigned char, unsigned short, unsigned, unsigned long long, word16>>;

template <class T, int Width>
DOTCAST_INLINE pack<T, Width> load_aligned(const T* from) {
  const auto word = *reinterpret_cast<const word_t<sizeof(T) * Width>*>(from);
  pack<T, Width> values;
  memcpy(static_cast<void*>(&values), &word, sizeof(word));
  return values;
}

template <class T, int Width>
DOTCAST_INLINE void store_aligned(T* to, const pack<T, Width>& values) {
  word_t<sizeof(values)> word;
  memcpy(&word, &values, sizeof(word));
  *reinterpret_cast<decltype(word)*>(to) = word;
}

template <class T>
struct memory_reader {
  using element = T;
  static constexpr bool has_packets = true;
  static constexpr int cost = 0;

  DOTCAST_INLINE T at(const void* data, index offset) const {
    return static_cast<const T*>(data)[offset];
  }

  template <int Width>
  DOTCAST_INLINE pack<T, Width> packet(const void* data, index offset) const {
    return load_aligned<T, Width>(static_cast<const T*>(data) + offset);
  }
};

/// Memory that does not vary along a thread's fragment, such as the mean of a row along that row.
/// It is loaded once, and the compiler then shares all that follows from it alone.
template <class T>
struct steady_reader : memory_reader<T> {
  static constexpr bool has_packets = false;
};

template <class Reader>
inline constexpr bool is_steady = false;
template <class T>
inline constexpr bool is_steady<steady_reader<T>> = true;

template <class Reader>
inline constexpr bool reads_memory = is_steady<Reader>;
template <class T>
inline constexpr bool reads_memory<memory_reader<T>> = true;

/// A reader whose `at_each(data, offsets)` overlaps the work of several elements.
template <class Reader>
concept computes_together = Reader::computes_together;

template <class Reader>
concept is_generator = Reader::is_generator;

/// An array that a program reads at offsets of its own.
template <class Reader>
struct table {
  using result = typename Reader::element;

  Reader reader;
  const void* data;

  DOTCAST_INLINE result operator()(index offset) const { return reader.at(data, offset); }
};

/// Whether an input is worth copying from an equal one, as a random array is. Memory is not: the
/// second load finds its line in the L1 cache.
template <class Reader, class... All>
inline constexpr bool may_repeat =
    std::equality_comparable<Reader> && (std::is_same_v<Reader, All> + ...) > 1;

template <int Inputs>
struct repeated_inputs {
  bool are_any;
  /// For each input, the first that has the same elements.
  pack<std::uint8_t, Inputs> first_uses;
};

/// `Function` maps a record of the readers' elements to its `outputs`, a tuple.
template <class Function, class... Readers>
struct fused {
  Function function;
  record<Readers...> readers;
  static constexpr bool may_have_repeats = (may_repeat<Readers, Readers...> || ...);
  // Not [[no_unique_address]]: nvcc 13.0 can then give the struct another size on the device.
  std::conditional_t<may_have_repeats, repeated_inputs<sizeof...(Readers)>, record<>> repeats{};

  using outputs = typename Function::outputs;
  static constexpr int input_count = sizeof...(Readers);
  static constexpr int output_count = std::tuple_size_v<outputs>;
  static constexpr int cost = (Function::cost + ... + Readers::cost);
  static constexpr bool has_effects = Function::has_effects;

  static constexpr int steady_count = (0 + ... + is_steady<Readers>);

  static constexpr program_profile profile =
      program_profile{cost,
                      Function::length,
                      input_count - steady_count,
                      (reads_memory<Readers> || ...),
                      runs_in_batches<Function>,
                      (computes_together<Readers> || ...)}
          .moving({(Readers::has_packets ? sizeof(typename Readers::element) : 0)...});
  static constexpr int resident_blocks = resident_blocks_for(profile);

  DOTCAST_INLINE bool repeats_an_input() const {
    if constexpr (may_have_repeats) return repeats.are_any;
    return false;
  }
};

template <class Fused>
struct without_steady;
template <class Function, class... Readers>
struct without_steady<fused<Function, Readers...>> {
  using type =
      fused<Function, std::conditional_t<is_steady<Readers>,
                                         memory_reader<typename Readers::element>, Readers>...>;
};

/// The same bytes, for a kernel whose fragments may lie along any axis.
template <class Fused>
using without_steady_t = typename without_steady<Fused>::type;

/// The tuple that a function gives for the value T.
template <class T>
struct outputs_of {
  using type = tuple<T>;
};
template <class... T>
struct outputs_of<tuple<T...>> {
  using type = tuple<T...>;
};

/// A function's only result, or the tuple of several.
template <class... T>
DOTCAST_INLINE auto unwrap(const tuple<T...>& results) {
  if constexpr (sizeof...(T) == 1) {
    return at<0>(results);
  } else {
    return results;
  }
}

}  // namespace dotcast::detail
