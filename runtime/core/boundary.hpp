// What lies beyond the ends of an axis.
#pragma once

#include "dotcast/runtime/core/shape.hpp"

namespace dotcast::detail {

/// Beyond an `open` boundary there is nothing to read.
enum class boundary : int { open, periodic, edge, reflect, symmetric };

/// Coordinates from `first` up to `end`, which read the axis evenly, or not at all.
struct segment {
  index first, end;
  /// Coordinate c reads `origin + direction * c`.
  index origin;
  int direction;
  bool is_present = true;

  DOTCAST_INLINE index source_of(index coordinate) const { return origin + direction * coordinate; }
};

/// An axis, continued without end on both sides.
struct continued_axis {
  index length;
  boundary beyond;

  /// After how many coordinates it repeats, or 0 if it does not.
  DOTCAST_INLINE constexpr index period() const {
    if (length <= 1 || beyond == boundary::open || beyond == boundary::edge) return 0;
    return beyond == boundary::periodic  ? length
           : beyond == boundary::reflect ? 2 * length - 2
                                         : 2 * length;
  }

  DOTCAST_INLINE segment segment_at(index coordinate) const {
    if (coordinate >= 0 && coordinate < length) return {0, length, 0, 1};
    const index repeat = period();
    if (repeat == 0) {
      constexpr index far = index{1} << 62;
      const bool is_present = beyond != boundary::open;
      return coordinate < 0 ? segment{-far, 0, 0, 0, is_present}
                            : segment{length, far, length - 1, 0, is_present};
    }
    // Division is slow on a GPU, and most coordinates are within one period.
    index within = coordinate < 0        ? coordinate + repeat
                   : coordinate < repeat ? coordinate
                                         : coordinate - repeat;
    if (within < 0 || within >= repeat) within = (within % repeat + repeat) % repeat;
    const index start = coordinate - within;
    if (within < length) return {start, start + length, -start, 1};
    const index last = beyond == boundary::reflect ? repeat : repeat - 1;
    return {start + length, start + repeat, start + last, -1};
  }
};

/// A view of `count` coordinates of a continued axis, from `first` on.
struct axis_cut {
  int axis = 0;
  boundary beyond = boundary::open;
  index first = 0, count = 0;
};

/// These check their arguments.
axis_cut cut_for_shift(const char* operation, shape_view shape, index by, index axis,
                       boundary beyond);
axis_cut cut_for_pad(const char* operation, shape_view shape, index before, index after, index axis,
                     boundary beyond);

/// Refuses shapes that differ on another axis than `axis`, and gives their joint length on that.
index joined_length(const char* operation, std::span<const shape_view> shapes, int axis);

/// Refuses an integer to pad with, which the elements' type cannot hold.
[[noreturn]] void refuse_filler(const char* operation, const std::string& filler);

}  // namespace dotcast::detail
