// Device code that all kernels share: finding, loading, computing and storing a thread's packets.
#pragma once

#include <cuda_runtime_api.h>

#include "dotcast/runtime/fault.hpp"
#include "dotcast/runtime/fused.hpp"
#include "dotcast/runtime/gpu/walk.hpp"

namespace dotcast::detail {

const void* checked_kernel(int cuda_status, const void* handle);

/// A handle, unlike a function pointer, means the same to every copy of CUDA's runtime in a process.
template <auto Kernel>
const void* find_kernel() {
  static const void* const found = [] {
    cudaKernel_t handle = nullptr;
    const cudaError_t status = cudaGetKernel(&handle, reinterpret_cast<const void*>(Kernel));
    return checked_kernel(status, handle);
  }();
  return found;
}

/// The tracks of a kernel with `Operands` operands.
template <int Operands>
using tracks_for = pack<track, Operands + coordinate_tracks>;

template <class Offset, int Tracks>
DOTCAST_KERNEL_PART pack<index, Tracks> read_digits(const walk& route,
                                                    const pack<track, Tracks>& tracks,
                                                    Offset number) {
  pack<Offset, Tracks> sums{};
#pragma unroll 1
  for (int d = 0; d < route.digit_count; ++d) {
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
  for (int t = 0; t < Tracks; ++t) offsets[t] = tracks[t].origin + sums[t];
  return offsets;
}

template <int Tracks>
DOTCAST_KERNEL_PART pack<index, Tracks> offsets_at(const walk& route,
                                                   const pack<track, Tracks>& tracks, index number) {
  if (route.is_narrow) return read_digits(route, tracks, static_cast<std::int32_t>(number));
  return read_digits(route, tracks, number);
}

/// One operand, as one thread sees it.
struct cursor {
  void* data;
  index offset, step, jump;
  bool is_packed;

  DOTCAST_KERNEL_PART index at(int packet, int lane = 0) const {
    return offset + packet * jump + lane * step;
  }
};

/// What a thread does at one stop of a walk: `Count` packets of up to `Width` elements.
template <int Width, int Count, int Operands>
struct stop {
  pack<cursor, Operands> cursors;
  pack<int, Count> sizes;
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
  here.sizes = packet_sizes<Width, Count>(is_inside ? route.along_extent - offsets[operands] : 0,
                                          static_cast<int>(tracks[operands].jump), route.step_shift);
  return here;
}

template <int Width, class Reader>
DOTCAST_KERNEL_PART auto load_packet(const Reader& reader, const cursor& from, int packet, int size) {
  if constexpr (Width > 1 && Reader::has_packets) {
    if (from.is_packed && size == Width) {
      return reader.template packet<Width>(from.data, from.at(packet));
    }
  }
  pack<typename Reader::element, Width> values{};
  DOTCAST_UNROLL
  for (int lane = 0; lane < Width; ++lane) {
    if (lane < size) values[lane] = reader.at(from.data, from.at(packet, lane));
  }
  return values;
}

template <class T, int Width>
DOTCAST_KERNEL_PART void store_packet(const pack<T, Width>& values, const cursor& to, int packet,
                                      int size) {
  T* first = static_cast<T*>(to.data) + to.at(packet);
  if constexpr (Width > 1) {
    if (to.is_packed && size == Width) return store_aligned(first, values);
  }
  DOTCAST_UNROLL
  for (int lane = 0; lane < Width; ++lane) {
    if (lane < size) first[lane * to.step] = values[lane];
  }
}

template <int Width, int Count, int Operands, class Function, class... Readers, std::size_t... I>
DOTCAST_KERNEL_PART auto compute_stop(const fused<Function, Readers...>& code,
                                      const stop<Width, Count, Operands>& here,
                                      std::index_sequence<I...>) {
  // All loads come first, so that they are in flight together.
  [[maybe_unused]] record<pack<pack<typename Readers::element, Width>, Count>...> loaded;
  DOTCAST_UNROLL
  for (int p = 0; p < Count; ++p) {
    ((at<I>(loaded)[p] = load_packet<Width>(at<I>(code.readers), here.cursors[I], p, here.sizes[p])),
     ...);
  }
  pack<pack<typename Function::outputs, Width>, Count> results{};
  DOTCAST_UNROLL
  for (int p = 0; p < Count; ++p) {
    DOTCAST_UNROLL
    for (int lane = 0; lane < Width; ++lane) {
      if (Function::has_effects && lane >= here.sizes[p]) continue;
      results[p][lane] = code.function({{at<I>(loaded)[p][lane]}...});
    }
  }
  return results;
}

/// The function's results at a stop, by packet and lane. Lanes beyond a packet's size hold junk.
template <class Fused, class Stop>
DOTCAST_KERNEL_PART auto compute_stop(const Fused& code, const Stop& here) {
  return compute_stop(code, here, std::make_index_sequence<Fused::input_count>{});
}

}  // namespace dotcast::detail
