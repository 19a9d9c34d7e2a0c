// Loop nests: the axes of an operation, put in memory order and merged where strides allow.
#pragma once

#include <span>

#include "dotcast/runtime/fold.hpp"
#include "dotcast/runtime/work.hpp"

namespace dotcast::detail {

/// Besides its operands, a fold tracks its target and the position in a line.
inline constexpr int max_tracks = max_operands + 2;

/// Axis 0 is the innermost. There is always one axis, and only then may it have one element.
/// Only the used entries are initialised: a nest is made for every call, however small.
struct nest {
  /// A copy adds an axis for the words of an element.
  static constexpr int max_axes = max_rank + 1;

  int rank = 0;
  int tracks = 0;
  index extents[max_axes];
  index strides[max_axes][max_tracks];
  index offsets[max_tracks];
  /// Null for a track that only counts.
  const operand* operands[max_tracks];

  index size() const { return size_of({extents, static_cast<std::size_t>(rank)}); }
  index extent(int axis) const { return axis < rank ? extents[axis] : 1; }
  index stride(int axis, int track) const { return axis < rank ? strides[axis][track] : 0; }

  bool is_memory(int track) const {
    return operands[track] != nullptr && operands[track]->is_plain_memory();
  }

  /// Adds the offsets of the `flat`-th point of the axes from `first_axis` on.
  void advance(index* to, int first_axis, index flat) const;
};

void swap_axes(nest& loops, int a, int b);

/// Makes one axis of neighbours where every track runs on from the inner to the outer.
void merge_axes(nest& loops);

/// The inputs, then the outputs, in the memory order of the first output.
nest plan_map(const work& job, std::span<const operand> outputs);

/// An axis that some input would rather have innermost than axis 0, or 0 if all agree.
int disputed_axis(const nest& loops);

/// Both nests track the inputs, the target and the position. Offsets start in `lines`.
struct fold_nests {
  nest lines;
  nest along;
  /// Whether neighbours in memory belong to different lines.
  bool lines_are_innermost;

  int target() const { return lines.tracks - 2; }
  int position() const { return lines.tracks - 1; }
};

fold_nests plan_fold(const work& job, const fold& how);

}  // namespace dotcast::detail
