// Where the adjoints of slices and boundaries put their elements.
#pragma once

#include <vector>

#include "dotcast/runtime/plan/axis_relation.hpp"

namespace dotcast::detail {

/// The block of an array that a view with steps of 1 or -1 covers.
struct covered_block {
  shape_t<max_rank> first{};
  /// The array's axes that the view runs down.
  axis_set reversed = 0;
};

/// `view` is the view's layout over a row-major array of `shape`.
covered_block block_of(const layout_view& view, shape_view shape, const axis_relation& relation);

/// The elements near both ends of an axis that a cut reads again beyond them. They are kept as
/// `count` elements, of which the first `from_end` are the last of the axis.
struct borders {
  index length = 0, count = 0, from_end = 0;
  axis_cut cut;
};

borders borders_of(const axis_cut& cut, index length);

/// Elements of a cut beyond the ends, and those of the borders that they read. If that is only one,
/// they all read it.
struct border_run {
  selector beyond, border;
  bool repeats;
};

std::vector<border_run> runs_of(const borders& ends);

}  // namespace dotcast::detail
