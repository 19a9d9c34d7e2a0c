// How every kernel finds a thread's elements. It compiles for the host too, where it is tested.
#pragma once

#include "dotcast/runtime/core/tuple.hpp"
#include "dotcast/runtime/plan/thread_map.hpp"

namespace dotcast::detail {

/// The accessors of a kernel with `Operands` operands.
template <int Operands>
using accessors_for = pack<accessor, Operands + coordinate_accessors>;

template <class Offset, int Accessors>
DOTCAST_KERNEL_PART pack<index, Accessors> delinearize(const thread_map& map,
                                                       const pack<accessor, Accessors>& accessors,
                                                       Offset number) {
  pack<Offset, Accessors> sums{};
  DOTCAST_NO_UNROLL
  for (int d = 0; d < map.rank - 1; ++d) {
    const auto [rest, value] = map.extents[d].divide(number);
    number = rest;
    DOTCAST_UNROLL
    for (int t = 0; t < Accessors; ++t)
      sums[t] += value * static_cast<Offset>(accessors[t].strides[d]);
  }
  pack<index, Accessors> offsets;
  DOTCAST_UNROLL
  for (int t = 0; t < Accessors; ++t)
    offsets[t] =
        accessors[t].origin + (sums[t] + number * static_cast<Offset>(accessors[t].last_stride));
  return offsets;
}

template <int Accessors>
DOTCAST_KERNEL_PART pack<index, Accessors> offsets_at(const thread_map& map,
                                                      const pack<accessor, Accessors>& accessors,
                                                      index number) {
  if (map.is_narrow) return delinearize(map, accessors, static_cast<std::int32_t>(number));
  return delinearize(map, accessors, number);
}

/// One operand, as one thread sees it.
struct cursor {
  void* data;
  index offset, step, jump;
  bool is_packed;
  /// The distance between the offsets of neighbouring lanes if they load together, else 0.
  index lane_stride = 0;

  DOTCAST_KERNEL_PART index at(int packet, int lane = 0) const {
    return offset + packet * jump + lane * step;
  }
};

/// What a thread does at one fragment of a thread map: `Count` packets of up to `Width` elements.
template <int Width, int Count, int Operands>
struct fragment {
  pack<cursor, Operands> cursors;
  pack<int, Count> sizes;
  /// Coordinates from the first element to the end of the packets' axis.
  index left;

  DOTCAST_KERNEL_PART bool is_whole() const { return sizes[Count - 1] == Width; }
};

/// `left` elements remain from the first packet's start, and packets start `apart`.
template <int Width, int Count>
DOTCAST_KERNEL_PART pack<int, Count> packet_sizes(index left, int apart, int step_shift) {
  constexpr int plenty = Width * Count * block_threads;
  const int near = static_cast<int>(left < plenty ? left : plenty);
  pack<int, Count> sizes;
  DOTCAST_UNROLL
  for (int p = 0; p < Count; ++p) {
    const int size = ((near - p * apart - 1) >> step_shift) + 1;
    sizes[p] = size < Width ? size : Width;
  }
  return sizes;
}

/// The fragment with the given number, from `start`. It is empty beyond the thread map's end.
template <int Width, int Count, int Accessors>
DOTCAST_KERNEL_PART auto fragment_at(const thread_map& map,
                                     const pack<accessor, Accessors>& accessors, index number,
                                     const pack<index, Accessors>& start = {}) {
  constexpr int operands = Accessors - coordinate_accessors;
  const pack<index, Accessors> offsets = offsets_at(map, accessors, number);
  fragment<Width, Count, operands> here;
  DOTCAST_UNROLL
  for (int t = 0; t < operands; ++t) {
    const accessor& each = accessors[t];
    here.cursors[t] = {each.data, start[t] + offsets[t], each.step, each.jump, each.is_packed};
  }
  const bool is_inside = number < map.fragments && offsets[operands + 1] < map.across_extent;
  here.left = is_inside ? map.along_extent - offsets[operands] : 0;
  here.sizes = packet_sizes<Width, Count>(here.left, static_cast<int>(accessors[operands].jump),
                                          map.step_shift);
  return here;
}

}  // namespace dotcast::detail
