// Rearranges elements in vector registers, for the compiled runtime.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

#include "dotcast/runtime/core/index.hpp"
#include "dotcast/runtime/core/tuple.hpp"
#include "dotcast/runtime/cpu/vectors.hpp"

namespace dotcast::detail {

/// Every instruction set can shuffle this many bytes at will.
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

/// Packs elements that lie `Stride` apart, with vectors of `Bytes`. Its loads stay between the
/// first of them and the last. A wide vector cannot shuffle bytes, so there each moves with its
/// neighbour.
template <int Size, int Stride, int Bytes,
          int LaneSize = Bytes == shuffle_bytes || Size != 1 ? Size : 2,
          class Lanes = std::make_integer_sequence<int, Bytes / LaneSize>>
class strided_lanes;

template <int Size, int Stride, int Bytes, int LaneSize, int... Lane>
class strided_lanes<Size, Stride, Bytes, LaneSize, std::integer_sequence<int, Lane...>> {
 public:
  static constexpr int count = sizeof...(Lane);

 private:
  using lane = signed_of_size<LaneSize>;
  using vector = vector_t<lane, count>;
  static constexpr int per_load = Bytes / Size, per_lane = LaneSize / Size;
  static constexpr int lowest = Stride < 0 ? (count - 1) * Stride : 0;
  static constexpr int span = (count - 1) * (Stride < 0 ? -Stride : Stride) + 1;

  static constexpr int start_of(int load) {
    return lowest + (load * per_load + per_load < span ? load * per_load : span - per_load);
  }
  template <int Element>
  static constexpr int load_of = (Element * Stride - lowest) / per_load;
  template <int Element>
  static constexpr int place_of = Element * Stride - start_of(load_of<Element>);

  /// The lanes that one load holds, and zeros in the others.
  template <int Load>
  DOTCAST_VECTOR_PART static vector part(const std::byte* first) {
    constexpr index start = start_of(Load);
    constexpr vector is_held{(load_of<Lane> == Load ? -1 : 0)...};
    vector loaded;
    std::memcpy(&loaded, first + start * Size, Bytes);
    return is_held & __builtin_shufflevector(loaded, loaded, (place_of<Lane> / per_lane)...);
  }

  template <int... Load>
  DOTCAST_VECTOR_PART static vector join(const std::byte* first,
                                         std::integer_sequence<int, Load...>) {
    return (part<Load>(first) | ...);
  }

 public:
  static constexpr bool fills_a_load = span >= per_load;

  DOTCAST_VECTOR_PART static void pack(std::byte* to, const std::byte* first) {
    constexpr int loads = (span - 1) / per_load + 1;
    const vector joined = join(first, std::make_integer_sequence<int, loads>{});
    constexpr vector shifts{place_of<Lane> % per_lane * 8 ...};
    const auto packed =
        __builtin_convertvector(joined >> shifts, vector_t<signed_of_size<Size>, count>);
    std::memcpy(to, &packed, sizeof(packed));
  }
};

}  // namespace dotcast::detail
