// Loop nests: the axes of an operation, put in memory order and merged where strides allow.
#pragma once

#include <algorithm>
#include <span>

#include "dotcast/runtime/plan/lines.hpp"

namespace dotcast::detail {

/// Besides its inputs, a fold has accessors for its target and the position in a line, and a scan's
/// box has three.
inline constexpr int max_accessors = max_operands + 3;

/// The least that a GPU moves to or from memory.
inline constexpr index sector_bytes = 32;

/// Axis 0 is the innermost. There is always one axis, and only then may it have one element.
/// Only the used entries are initialised: a loop nest is made for every call, however small.
struct loop_nest {
  /// A copy adds an axis for the words of an element.
  static constexpr int max_axes = max_rank + 1;

  int rank = 0;
  int accessors = 0;
  index extents[max_axes];
  index strides[max_axes][max_accessors];
  index offsets[max_accessors];
  /// Null for an accessor that only counts.
  const operand* operands[max_accessors];

  index size() const { return size_of({extents, static_cast<std::size_t>(rank)}); }
  index extent(int axis) const { return axis < rank ? extents[axis] : 1; }
  index stride(int axis, int accessor) const { return axis < rank ? strides[axis][accessor] : 0; }

  index element_size(int accessor) const { return operands[accessor]->element.size; }

  /// Adds an axis of `other` as the outermost.
  void append(const loop_nest& other, int axis) {
    std::copy_n(other.strides[axis], accessors, strides[rank]);
    extents[rank++] = other.extents[axis];
  }

  bool is_memory(int accessor) const {
    return operands[accessor] != nullptr && operands[accessor]->is_plain_memory();
  }
};

void swap_axes(loop_nest& loops, int a, int b);

/// Sorts by the strides of accessor `lead`. Axes along which it is stretched keep their places.
void follow_memory_order(loop_nest& loops, int lead);

/// Makes one axis of neighbours where every accessor runs on from the inner to the outer.
void merge_axes(loop_nest& loops);

/// The inputs, then the outputs, in the memory order of the first output.
loop_nest plan_map(const producer& source, std::span<const operand> outputs);

/// An axis that some input would rather have innermost than axis `first`, or 0 if all agree. The
/// axes before `first` do not count.
int disputed_axis(const loop_nest& loops, int first = 0);

/// Whether these loops come to the rest of an accessor's sector of memory only after many other
/// elements. The first `near_axes` count as one tile.
bool is_scattered(const loop_nest& loops, int accessor, int near_axes = 1);

/// Both nests have the inputs, the target and the position. Offsets start in `lines`.
struct line_nests {
  loop_nest lines;
  loop_nest along;
  /// Whether neighbours in memory belong to different lines.
  bool lines_are_innermost;
  bool is_ordered, is_sequential;
  /// The input that moves the most memory, or -1 if there is none.
  int lead;

  int target() const { return lines.accessors - 2; }
  int position() const { return lines.accessors - 1; }
};

line_nests plan_fold(const producer& source, const line_set& lines);

}  // namespace dotcast::detail
