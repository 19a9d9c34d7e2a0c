// Cuts a loop nest into tiles, and numbers them in the order of its axes.
#pragma once

#include <algorithm>
#include <array>

#include "dotcast/runtime/plan/loop_nest.hpp"

namespace dotcast::detail {

/// The innermost axis from `first` on that has `enough` elements, or else the longest.
inline int long_axis(const loop_nest& loops, int first, index enough) {
  int longest = first;
  for (int axis = first; axis < loops.rank && loops.extent(longest) < enough; ++axis) {
    if (loops.extents[axis] > loops.extents[longest]) longest = axis;
  }
  return longest;
}

/// Moves an axis inwards, and keeps the order of the others.
inline void move_axis(loop_nest& loops, int from, int to) {
  for (; from > to; --from) swap_axes(loops, from, from - 1);
}

/// A tile has one element of each axis that is not cut. So where a tile leaves out a tiny inner
/// axis, the next tiles use up the same cache lines.
class tile_grid {
 public:
  using lengths = std::array<index, loop_nest::max_axes>;

  explicit tile_grid(const loop_nest& loops) : loops_(loops) { sides_.fill(1); }

  /// Gives the side that it took, which is at least 1 and no longer than it need be.
  index cut(int axis, index side) {
    return sides_[axis] = std::max<index>(std::min(side, loops_.extent(axis)), 1);
  }

  index count() const {
    index tiles = 1;
    for (int axis = 0; axis < loops_.rank; ++axis) tiles *= tiles_along(axis);
    return tiles;
  }

  /// Adds the start of a tile to each accessor's offset, and gives the tile's lengths.
  lengths locate(index tile, index* offsets) const {
    lengths found = sides_;
    for (int axis = 0; tile != 0; ++axis) {
      const index tiles = tiles_along(axis);
      const index first = tile % tiles * sides_[axis];
      tile /= tiles;
      found[axis] = std::min(sides_[axis], loops_.extents[axis] - first);
      for (int t = 0; t < loops_.accessors; ++t) offsets[t] += first * loops_.strides[axis][t];
    }
    return found;
  }

 private:
  index tiles_along(int axis) const { return divide_up(loops_.extents[axis], sides_[axis]); }

  const loop_nest& loops_;
  lengths sides_;
};

}  // namespace dotcast::detail
