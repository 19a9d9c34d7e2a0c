// Where a row program's tile lies, and which of it a thread copies. This compiles for the host too.
#pragma once

#include "dotcast/runtime/gpu/line_ranges.hpp"
#include "dotcast/runtime/plan/row_tiling.hpp"

namespace dotcast::detail {

template <int Accessors>
struct row_tile {
  pack<index, Accessors> offsets;
  int lines, length;
};

template <int Accessors>
DOTCAST_KERNEL_PART row_tile<Accessors> tile_at(const row_tiling& tiling, const thread_map& map,
                                                const pack<accessor, Accessors>& accessors,
                                                index number) {
  const pack<index, Accessors> offsets = offsets_at(map, accessors, number);
  const auto up_to = [](int most, index left) {
    return left < most ? static_cast<int>(left) : most;
  };
  return {offsets, up_to(tiling.lines, map.across_extent - offsets[Accessors - 1]),
          up_to(tiling.length, map.along_extent - offsets[Accessors - 2])};
}

/// How far an address is past the start of a packet.
DOTCAST_KERNEL_PART int phase_of(const void* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % packet_bytes);
}

/// Calls `copy(in_array, in_shared)` for a thread's share of `count` runs, from their element
/// `first` up to `end`, `Width` elements at a time. 2^bits threads share a run: all, or one for
/// each copy.
template <int Width, class Copy>
DOTCAST_KERNEL_PART void copy_runs(const tile_runs& runs, int count, int first, int end, int bits,
                                   char* in_array, char* in_shared, int thread, Copy copy) {
  const int run = thread >> bits;
  const int place = first + (thread - (run << bits)) * Width;
  if (place >= end) return;
  in_array += index{run} * runs.apart + index{place} * runs.step;
  in_shared += run * runs.shared_apart + place * runs.shared_step;
  // A thread moves on along a long run, or else from run to run.
  const bool are_long = 1 << bits == block_threads;
  const int stride = are_long ? block_threads * Width : block_threads >> bits;
  const index jump = index{stride} * (are_long ? runs.step : runs.apart);
  const int shared_jump = stride * (are_long ? runs.shared_step : runs.shared_apart);
  DOTCAST_NO_UNROLL
  for (int rounds = are_long ? count : 1; rounds > 0; --rounds) {
    char* place_in_array = in_array;
    char* place_in_shared = in_shared;
    const auto copy_next = [&] {
      copy(place_in_array, place_in_shared);
      place_in_array += jump;
      place_in_shared += shared_jump;
    };
    int left = are_long ? end - place : count - run;
    DOTCAST_NO_UNROLL
    for (; left > 3 * stride; left -= 4 * stride) {
      DOTCAST_UNROLL
      for (int i = 0; i < 4; ++i) copy_next();
    }
    DOTCAST_NO_UNROLL
    for (; left > 0; left -= stride) copy_next();
    in_array += runs.apart;
    in_shared += runs.shared_apart;
  }
}

/// The same for a whole tile of elements of `Size` bytes, in packets as far as they go.
template <int Size, class Tile, class CopyPacket, class CopyElement>
DOTCAST_KERNEL_PART void copy_tile(const tile_runs& runs, const Tile& tile, char* in_array,
                                   char* in_shared, int thread, CopyPacket copy_packet,
                                   CopyElement copy_element) {
  const int count = (runs.per_line ? tile.lines : 1) * (runs.per_value ? tile.length : 1);
  const int length = (runs.has_lines ? tile.lines : 1) * (runs.has_values ? tile.length : 1);
  int head = length;
  int tail = length;
  if constexpr (packet_bytes % Size == 0) {
    const int phase = phase_of(in_array);
    if (runs.have_packets && phase == phase_of(in_shared) && phase % Size == 0 &&
        length * Size >= packet_bytes) {
      head = (-phase & (packet_bytes - 1)) / Size;
      tail = head + ((length - head) & -(packet_bytes / Size));
      copy_runs<packet_bytes / Size>(runs, count, head, tail, runs.packet_bits, in_array, in_shared,
                                     thread, copy_packet);
      if (head == 0 && tail == length) return;
    }
  }
  DOTCAST_NO_UNROLL
  for (int first = 0, end = head;; first = tail, end = length) {
    copy_runs<1>(runs, count, first, end, runs.element_bits, in_array, in_shared, thread,
                 copy_element);
    if (end == length) break;
  }
}

}  // namespace dotcast::detail
