// How a kernel gets from a thread's number to its elements, for any strides.
//
// The number is read as digits in mixed radix, once for all of a thread's elements. Each digit adds
// a stride to every track. From there the thread takes packets a `jump` apart, whose elements are
// a `step` apart. Two more tracks hold coordinates, by which overhanging elements are cut off.
#pragma once

#include <cstdint>

#include "dotcast/runtime/index.hpp"

namespace dotcast::detail {

inline constexpr int block_threads = 256;
inline constexpr int warp_threads = 32;

/// Room for the kernels' own variables, and what that leaves of the 48 KiB that any launch may
/// have.
inline constexpr int static_shared_bytes = 3 << 10;
inline constexpr int ordinary_shared_bytes = (48 << 10) - static_shared_bytes;

/// Two axes may each be cut into three digits.
inline constexpr int max_digits = max_rank + 5;

struct digit {
  index radix;
  /// n / radix is (mulhi(n, multiplier) + n) >> shift, for n below 2^31.
  std::uint32_t multiplier;
  std::uint32_t shift;
};

struct walk {
  int digit_count;
  /// Whether numbers and offsets from the origin fit 32 bits.
  bool is_narrow;
  /// log2 of the coordinates between a packet's elements.
  int step_shift;
  /// log2 of the coordinates from a thread's stop to its next, or -1 if that is no straight line.
  int advance_shift;
  /// How far ahead threads prefetch, or 0.
  int jumps_ahead;
  index stops;
  /// The extents of the axis that packets lie along, and of a tile's other axis.
  index along_extent, across_extent;
  digit digits[max_digits];
};

struct track {
  void* data;
  index origin, step, jump, advance;
  /// Whether every whole packet is contiguous and aligned.
  bool is_packed;
  /// Whether a warp loads this transposed operand together; see `load_together`.
  bool is_shared;
  bool is_prefetched;
  index strides[max_digits];
  /// That of the last digit, which is what is left of the number, and needs no division.
  index last_stride;
};

/// `along` and `across` follow the operands.
inline constexpr int coordinate_tracks = 2;

/// Where one operand of the kernel for contiguous data starts.
struct anchor {
  void* data;
  index origin;
};

/// How the threads of a fold share lines. A block has 2^line_bits lines and 2^part_bits threads
/// on each; a line is split among `splits` blocks.
struct crew {
  int line_bits, part_bits;
  bool lines_are_innermost;
  unsigned line_groups, splits;
  index stops_per_split;
  index line_length;
};

/// The shared memory that `load_together` needs for a warp.
DOTCAST_INLINE constexpr int exchange_bytes(int elements) {
  return warp_threads * (elements + 1) * 8;
}

}  // namespace dotcast::detail
