// How the axes of a view or a verb follow from those of its first operand. Reverse mode picks an
// adjoint by this at compile time, when lengths are not known yet.
#pragma once

#include <array>

#include "dotcast/runtime/core/boundary.hpp"
#include "dotcast/runtime/core/layout.hpp"
#include "dotcast/runtime/plan/lines.hpp"

namespace dotcast::detail {

struct axis_relation {
  enum kinds {
    /// Nothing is known, except that a view reads no element twice.
    other,
    /// Each axis runs along one of the operand's, in either direction.
    rearranged,
    stretched,
    reshaped,
    /// The axis `along` is continued without elements, is rolled, or has any boundary.
    open_cut,
    rolled,
    any_cut,
    windows,
  };
  static constexpr int new_axis = -1;
  static constexpr int unrelated = -2;

  kinds kind = other;
  /// For each axis, the operand's that it runs along.
  std::array<int, max_rank> sources{unrelated, unrelated, unrelated, unrelated,
                                    unrelated, unrelated, unrelated, unrelated};
  /// The operand's axes whose length may change.
  axis_set cut = 0;
  /// Whether some axis skips elements.
  bool has_steps = false;
  int along = 0;

  static constexpr axis_relation same_axes(kinds kind, int rank) {
    axis_relation same{kind};
    for (int axis = 0; axis < rank; ++axis) same.sources[axis] = axis;
    return same;
  }

  constexpr bool may_leave_out() const {
    return cut != 0 || kind == other || kind == open_cut || kind == any_cut;
  }

  /// Whether an adjoint that was chosen for this relation holds for `actual` too.
  constexpr bool covers(const axis_relation& actual) const {
    return (kind == actual.kind || kind == any_cut) && sources == actual.sources &&
           along == actual.along && (actual.cut & ~cut) == 0 && (has_steps || !actual.has_steps);
  }
};

/// An axis that may count from the last, unchecked: only a call can throw.
constexpr int wrapped_axis(index axis, int rank) {
  return static_cast<int>((axis % rank + rank) % rank);
}

constexpr axis_relation relation_of(std::span<const selector> selectors) {
  axis_relation relation{axis_relation::rearranged};
  int axis = 0;
  int kept = 0;
  for (const auto& [kind, start, stop, step] : selectors) {
    if (kind == selector::new_axis) {
      relation.sources[kept++] = axis_relation::new_axis;
      continue;
    }
    const bool is_whole = kind == selector::range && step == 1 && !start.from_end &&
                          start.value == 0 && stop.from_end && stop.value == 0;
    if (!is_whole) relation.cut |= 1U << axis;
    if (kind == selector::range) relation.sources[kept++] = axis;
    relation.has_steps |= step != 1 && step != -1;
    ++axis;
  }
  return relation;
}

constexpr axis_relation relation_of(const axis_cut& cut, shape_view shape) {
  const bool keeps_length = cut.count == shape[static_cast<std::size_t>(cut.axis)];
  auto relation = axis_relation::same_axes(axis_relation::any_cut, static_cast<int>(shape.size()));
  if (cut.beyond == boundary::open) relation.kind = axis_relation::open_cut;
  if (cut.beyond == boundary::periodic && keeps_length) relation.kind = axis_relation::rolled;
  relation.cut = keeps_length ? 0 : 1U << cut.axis;
  relation.along = cut.axis;
  return relation;
}

}  // namespace dotcast::detail
