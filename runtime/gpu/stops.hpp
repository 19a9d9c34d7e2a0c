// Device code that all kernels share: finding a thread's elements on a walk.
#pragma once

#include "dotcast/runtime/gpu/walk.hpp"
#include "dotcast/runtime/tuple.hpp"

namespace dotcast::detail {

/// The tracks of a kernel with `Operands` operands.
template <int Operands>
using tracks_for = pack<track, Operands + coordinate_tracks>;

template <class Offset, int Tracks>
DOTCAST_KERNEL_PART pack<index, Tracks> read_digits(const walk& route,
                                                    const pack<track, Tracks>& tracks,
                                                    Offset number) {
  pack<Offset, Tracks> sums{};
#pragma unroll 1
  for (int d = 0; d < route.digit_count - 1; ++d) {
    const digit& place = route.digits[d];
    Offset rest;
    if constexpr (sizeof(Offset) == 4) {
      rest = (__umulhi(number, place.multiplier) + number) >> place.shift;
    } else {
      rest = number / place.radix;
    }
    const Offset value = number - rest * static_cast<Offset>(place.radix);
    number = rest;
    DOTCAST_UNROLL
    for (int t = 0; t < Tracks; ++t) sums[t] += value * static_cast<Offset>(tracks[t].strides[d]);
  }
  pack<index, Tracks> offsets;
  DOTCAST_UNROLL
  for (int t = 0; t < Tracks; ++t)
    offsets[t] = tracks[t].origin + (sums[t] + number * static_cast<Offset>(tracks[t].last_stride));
  return offsets;
}

template <int Tracks>
DOTCAST_KERNEL_PART pack<index, Tracks> offsets_at(const walk& route,
                                                   const pack<track, Tracks>& tracks,
                                                   index number) {
  if (route.is_narrow) return read_digits(route, tracks, static_cast<std::int32_t>(number));
  return read_digits(route, tracks, number);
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

/// What a thread does at one stop of a walk: `Count` packets of up to `Width` elements.
template <int Width, int Count, int Operands>
struct stop {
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

/// The stop with the given number, from `start`. It is empty beyond the walk's end.
template <int Width, int Count, int Tracks>
DOTCAST_KERNEL_PART auto stop_at(const walk& route, const pack<track, Tracks>& tracks, index number,
                                 const pack<index, Tracks>& start = {}) {
  constexpr int operands = Tracks - coordinate_tracks;
  const pack<index, Tracks> offsets = offsets_at(route, tracks, number);
  stop<Width, Count, operands> here;
  DOTCAST_UNROLL
  for (int t = 0; t < operands; ++t) {
    const track& each = tracks[t];
    here.cursors[t] = {each.data, start[t] + offsets[t], each.step, each.jump, each.is_packed};
  }
  const bool is_inside = number < route.stops && offsets[operands + 1] < route.across_extent;
  here.left = is_inside ? route.along_extent - offsets[operands] : 0;
  here.sizes = packet_sizes<Width, Count>(here.left, static_cast<int>(tracks[operands].jump),
                                          route.step_shift);
  return here;
}

DOTCAST_KERNEL_PART int own_lane() { return static_cast<int>(threadIdx.x) % warp_threads; }

}  // namespace dotcast::detail
