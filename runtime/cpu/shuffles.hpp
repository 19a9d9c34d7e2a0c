// Rearranges elements in vector registers, for the compiled runtime. Wider vectors would gain
// little, since their shuffles work on each 16 bytes apart.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

#include "dotcast/runtime/core/index.hpp"
#include "dotcast/runtime/core/tuple.hpp"
#include "dotcast/runtime/cpu/vectors.hpp"

namespace dotcast::detail {

inline constexpr int shuffle_bytes = 16;

/// Elements of `Size` bytes, of any type.
template <int Size>
using shuffled = vector_t<signed_of_size<Size>, shuffle_bytes / Size>;

template <int Size>
DOTCAST_VECTOR_PART shuffled<Size> load_shuffled(const std::byte* from) {
  shuffled<Size> loaded;
  std::memcpy(&loaded, from, shuffle_bytes);
  return loaded;
}

/// The lanes of one half of `a` and of `b`, in turn.
template <int Half, class V, int... Lane>
DOTCAST_VECTOR_PART V interleave(V a, V b, std::integer_sequence<int, Lane...>) {
  constexpr int count = sizeof...(Lane);
  return __builtin_shufflevector(a, b, (Half * count / 2 + Lane / 2 + Lane % 2 * count)...);
}

/// A square of a vector each way. Interleaving its halves log2(side) times transposes it.
template <int Size>
DOTCAST_VECTOR_PART void transpose_square(std::byte* to, index to_step, const std::byte* from,
                                          index from_step) {
  constexpr int side = shuffle_bytes / Size;
  constexpr std::make_integer_sequence<int, side> each_lane;
  pack<shuffled<Size>, side> rows;
  for (int i = 0; i < side; ++i) rows[i] = load_shuffled<Size>(from + i * from_step);
#pragma GCC unroll 4
  for (int done = 1; done < side; done *= 2) {
    const auto before = rows;
    for (int i = 0; i < side / 2; ++i) {
      rows[2 * i] = interleave<0>(before[i], before[i + side / 2], each_lane);
      rows[2 * i + 1] = interleave<1>(before[i], before[i + side / 2], each_lane);
    }
  }
  for (int i = 0; i < side; ++i) std::memcpy(to + i * to_step, &rows[i], shuffle_bytes);
}

/// Fills a vector with elements that lie `Stride` apart. Its loads stay between the first of them
/// and the last.
template <int Size, int Stride, class Lanes = std::make_integer_sequence<int, shuffle_bytes / Size>>
class strided_lanes;

template <int Size, int Stride, int... Lane>
class strided_lanes<Size, Stride, std::integer_sequence<int, Lane...>> {
  static constexpr int count = sizeof...(Lane);
  static constexpr int loads = Stride < 0 ? -Stride : Stride;
  static constexpr int lowest = Stride < 0 ? (count - 1) * Stride : 0;
  static constexpr int span = (count - 1) * loads + 1;

  /// The lanes that one load holds, and zeros in the others.
  template <int Load>
  DOTCAST_VECTOR_PART static shuffled<Size> part(const std::byte* first) {
    constexpr int start = lowest + (Load * count + count < span ? Load * count : span - count);
    constexpr shuffled<Size> is_held{((Lane * Stride - lowest) / count == Load ? -1 : 0)...};
    const shuffled<Size> loaded = load_shuffled<Size>(first + index{start} * Size);
    return is_held &
           __builtin_shufflevector(loaded, loaded, ((Lane * Stride - start) & (count - 1))...);
  }

  template <int... Load>
  DOTCAST_VECTOR_PART static shuffled<Size> join(const std::byte* first,
                                                 std::integer_sequence<int, Load...>) {
    return (part<Load>(first) | ...);
  }

 public:
  DOTCAST_VECTOR_PART static shuffled<Size> load(const std::byte* first) {
    return join(first, std::make_integer_sequence<int, loads>{});
  }
};

}  // namespace dotcast::detail
