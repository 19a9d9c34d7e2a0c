// Device code that all kernels share: finding, loading, computing and storing a thread's packets.
#pragma once

#include <cuda_runtime_api.h>

#include "dotcast/runtime/fault.hpp"
#include "dotcast/runtime/fused.hpp"
#include "dotcast/runtime/gpu/walk.hpp"

namespace dotcast::detail {

const void* checked_kernel(int cuda_status, const void* handle);

/// A handle, unlike a function pointer, means the same to every copy of CUDA's runtime in a
/// process.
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

template <class T, int Width, int Count>
using packets_of = pack<pack<T, Width>, Count>;

/// Visits an operand's elements in memory. Stepping a pointer is half the work of indexing.
template <bool IsWhole, class T, int Width, int Count, class Visit>
DOTCAST_KERNEL_PART void for_each_address(const cursor& in, const pack<int, Count>& sizes,
                                          Visit visit) {
  char* first = reinterpret_cast<char*>(static_cast<T*>(in.data) + in.offset);
  DOTCAST_UNROLL
  for (int p = 0; p < Count; ++p, first += in.jump * sizeof(T)) {
    char* address = first;
    DOTCAST_UNROLL
    for (int lane = 0; lane < Width; ++lane, address += in.step * sizeof(T)) {
      if (IsWhole || lane < sizes[p]) visit(p, lane, *reinterpret_cast<T*>(address));
    }
  }
}

template <bool IsWhole, class Reader, class T, int Width, int Count>
DOTCAST_KERNEL_PART void load_alone(packets_of<T, Width, Count>& values, const Reader& reader,
                                    const cursor& from, const pack<int, Count>& sizes) {
  if constexpr (IsWhole && Width > 1 && Reader::has_packets) {
    if (from.is_packed) {
      DOTCAST_UNROLL
      for (int p = 0; p < Count; ++p)
        values[p] = reader.template packet<Width>(from.data, from.at(p));
      return;
    }
  }
  if constexpr (!IsWhole) values = {};
  if constexpr (reads_memory<Reader>) {
    if (from.lane_stride != 0) return;
    for_each_address<IsWhole, T, Width>(from, sizes,
                                        [&](int p, int lane, const T& x) { values[p][lane] = x; });
  } else {
    DOTCAST_UNROLL
    for (int i = 0; i < Width * Count; ++i) {
      if (!IsWhole && i % Width >= sizes[i / Width]) continue;
      values[i / Width][i % Width] = reader.at(from.data, from.at(i / Width, i % Width));
    }
  }
}

/// Each lane wants a short run of its own row. Loaded lane by lane, every element would cost a
/// cache line; so the warp loads a few whole runs at a time, and swaps them in shared memory.
template <class T, int Width, int Count>
DOTCAST_KERNEL_PART void load_together(packets_of<T, Width, Count>& values, const cursor& from,
                                       index left) {
  constexpr int run = Width * Count;
  constexpr int rows_at_once = warp_threads / run;
  extern __shared__ word16 shared_memory[];
  T* exchange = reinterpret_cast<T*>(reinterpret_cast<char*>(shared_memory) +
                                     threadIdx.x / warp_threads * exchange_bytes(run));
  const int lane = own_lane();
  const int rows = __popc(__ballot_sync(~0U, left > 0));
  const int length = __shfl_sync(~0U, static_cast<int>(left < run ? left : run), 0);
  const int column = lane % run;
  const T* source = static_cast<const T*>(from.data) + from.offset +
                    (lane / run - lane) * from.lane_stride + column;

  pack<T, run> loaded{};
  DOTCAST_UNROLL
  for (int k = 0; k < run; ++k, source += rows_at_once * from.lane_stride) {
    if (lane / run + k * rows_at_once < rows && column < length) loaded[k] = *source;
  }
  __syncwarp();
  DOTCAST_UNROLL
  for (int k = 0; k < run; ++k)
    exchange[(lane / run + k * rows_at_once) * (run + 1) + column] = loaded[k];
  __syncwarp();
  DOTCAST_UNROLL
  for (int k = 0; k < run; ++k) values[k / Width][k % Width] = exchange[lane * (run + 1) + k];
}

template <class Reader, class T, int Width, int Count>
DOTCAST_KERNEL_PART void load_shared(packets_of<T, Width, Count>& values, const cursor& from,
                                     index left) {
  if constexpr (reads_memory<Reader> && sizeof(T) <= 8) {
    if (from.lane_stride != 0) load_together(values, from, left);
  }
}

template <class T, int Width, int Count, int Operands>
DOTCAST_KERNEL_PART void store_packets(const packets_of<T, Width, Count>& values, const cursor& to,
                                       const stop<Width, Count, Operands>& here) {
  const auto store = [&](int p, int lane, T& x) { x = values[p][lane]; };
  if (!here.is_whole()) return for_each_address<false, T, Width>(to, here.sizes, store);
  if constexpr (Width > 1) {
    if (to.is_packed) {
      DOTCAST_UNROLL
      for (int p = 0; p < Count; ++p) store_aligned(static_cast<T*>(to.data) + to.at(p), values[p]);
      return;
    }
  }
  for_each_address<true, T, Width>(to, here.sizes, store);
}

template <int Width, int Count, int Operands, class Function, class... Readers, std::size_t... I>
DOTCAST_KERNEL_PART auto compute_stop(const fused<Function, Readers...>& code,
                                      const stop<Width, Count, Operands>& here,
                                      std::index_sequence<I...>) {
  // All loads come first, so that they are in flight together.
  [[maybe_unused]] record<pack<pack<typename Readers::element, Width>, Count>...> loaded;
  if (here.is_whole()) {
    (load_alone<true>(at<I>(loaded), at<I>(code.readers), here.cursors[I], here.sizes), ...);
  } else {
    (load_alone<false>(at<I>(loaded), at<I>(code.readers), here.cursors[I], here.sizes), ...);
  }
  (load_shared<Readers>(at<I>(loaded), here.cursors[I], here.left), ...);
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

template <class Reader, int Width, int Count>
DOTCAST_KERNEL_PART void prefetch_packets(cursor from, int jumps) {
  if constexpr (reads_memory<Reader>) {
    using T = typename Reader::element;
    const auto prefetch = [](int, int, const T& x) {
      asm volatile("prefetch.global.L2 [%0];" : : "l"(&x));
    };
    from.offset += jumps * from.jump;
    if (from.step == 1) return for_each_address<true, T, 1, Count>(from, {}, prefetch);
    for_each_address<true, T, Width, Count>(from, {}, prefetch);
  }
}

/// Has the L2 cache fetch what a whole stop reads, some `jumps` further along.
template <class Function, class... Readers, int Width, int Count, int Operands>
DOTCAST_KERNEL_PART void prefetch_stop(const fused<Function, Readers...>& /*code*/,
                                       const stop<Width, Count, Operands>& here,
                                       [[maybe_unused]] int jumps) {
  [[maybe_unused]] int t = 0;
  (prefetch_packets<Readers, Width, Count>(here.cursors[t++], jumps), ...);
}

}  // namespace dotcast::detail
