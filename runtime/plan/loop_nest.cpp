#include "dotcast/runtime/plan/loop_nest.hpp"

#include <algorithm>
#include <cstdlib>

namespace dotcast::detail {
namespace {

void add_operand(loop_nest& loops, const operand* array) {
  loops.offsets[loops.accessors] = array == nullptr ? 0 : array->layout.offset;
  loops.operands[loops.accessors++] = array;
}

/// Takes the chosen axes that loop at all, the last one innermost.
void take_axes(loop_nest& loops, shape_view shape, axis_set axes, const layout_view& counter) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (!contains(axes, axis) || shape[axis] == 1) continue;
    for (int t = 0; t < loops.accessors; ++t) {
      const operand* array = loops.operands[t];
      loops.strides[loops.rank][t] = (array == nullptr ? counter : array->layout).stride(axis);
    }
    loops.extents[loops.rank++] = shape[axis];
  }
  if (loops.rank > 0) return;
  std::fill_n(loops.strides[0], loops.accessors, 1);
  loops.extents[loops.rank++] = 1;
}

void run_forwards(loop_nest& loops, int lead) {
  for (int axis = 0; axis < loops.rank; ++axis) {
    if (loops.strides[axis][lead] >= 0) continue;
    for (int t = 0; t < loops.accessors; ++t) {
      loops.offsets[t] += (loops.extents[axis] - 1) * loops.strides[axis][t];
      loops.strides[axis][t] *= -1;
    }
  }
}

bool continues(const loop_nest& loops, int inner, int outer) {
  for (int t = 0; t < loops.accessors; ++t) {
    if (loops.strides[outer][t] != loops.strides[inner][t] * loops.extents[inner]) return false;
  }
  return true;
}

int heaviest_input(const producer& source) {
  int heaviest = -1;
  index most = -1;
  for (std::size_t i = 0; i < source.inputs.size(); ++i) {
    const operand& input = source.inputs[i];
    index weight = input.moves_memory() ? input.element.size : 0;
    for (std::size_t axis = 0; axis < source.shape.size(); ++axis) {
      if (input.layout.stride(axis) != 0) weight *= source.shape[axis];
    }
    if (weight > most) {
      most = weight;
      heaviest = static_cast<int>(i);
    }
  }
  return heaviest;
}

}  // namespace

void swap_axes(loop_nest& loops, int a, int b) {
  std::swap(loops.extents[a], loops.extents[b]);
  std::swap_ranges(loops.strides[a], loops.strides[a] + loops.accessors, loops.strides[b]);
}

void follow_memory_order(loop_nest& loops, int lead) {
  for (int a = 0; a < loops.rank; ++a) {
    for (int b = a + 1; b < loops.rank; ++b) {
      const index inner = std::abs(loops.strides[a][lead]);
      const index outer = std::abs(loops.strides[b][lead]);
      if (outer != 0 && outer < inner) swap_axes(loops, a, b);
    }
  }
}

void merge_axes(loop_nest& loops) {
  int last = 0;
  for (int axis = 1; axis < loops.rank; ++axis) {
    if (continues(loops, last, axis)) {
      loops.extents[last] *= loops.extents[axis];
    } else if (++last != axis) {
      swap_axes(loops, last, axis);
    }
  }
  loops.rank = last + 1;
}

loop_nest plan_map(const producer& source, std::span<const operand> outputs) {
  loop_nest loops;
  for (const operand& input : source.inputs) add_operand(loops, &input);
  const int lead = loops.accessors;
  for (const operand& output : outputs) add_operand(loops, &output);
  take_axes(loops, source.shape, all_axes(source.shape.size()), {});
  run_forwards(loops, lead);
  if (loops.rank > 1) {
    follow_memory_order(loops, lead);
    merge_axes(loops);
  }
  return loops;
}

int disputed_axis(const loop_nest& loops, int first) {
  for (int t = 0; t < loops.accessors; ++t) {
    if (!loops.is_memory(t)) continue;
    int nearest = first;
    for (int axis = first + 1; axis < loops.rank; ++axis) {
      const index stride = std::abs(loops.strides[axis][t]);
      if (stride != 0 && stride < std::abs(loops.strides[nearest][t])) nearest = axis;
    }
    if (nearest != first) return nearest;
  }
  return 0;
}

bool is_scattered(const loop_nest& loops, int accessor, int near_axes) {
  constexpr index many = 64;
  for (index run = 1; run * loops.element_size(accessor) < sector_bytes;) {
    int axis = 0;
    index before = 1;
    while (axis < loops.rank &&
           (loops.extents[axis] <= 1 || std::abs(loops.strides[axis][accessor]) != run))
      before *= loops.extents[axis++];
    if (axis == loops.rank) return false;
    if (axis >= near_axes && before > many) return true;
    run *= loops.extents[axis];
  }
  return false;
}

line_nests plan_fold(const producer& source, const line_set& lines) {
  index position_strides[max_rank] = {};
  index length = 1;
  for (std::size_t axis = source.shape.size(); axis-- > 0;) {
    if (!contains(lines.axes, axis)) continue;
    position_strides[axis] = lines.needs_positions ? length : 0;
    length *= source.shape[axis];
  }

  line_nests plan;
  plan.is_ordered = lines.is_ordered;
  plan.is_sequential = lines.is_sequential;
  const int lead = plan.lead = heaviest_input(source);
  for (loop_nest* loops : {&plan.lines, &plan.along}) {
    const bool is_along = loops == &plan.along;
    for (const operand& input : source.inputs) add_operand(*loops, &input);
    add_operand(*loops, &lines.target);
    add_operand(*loops, nullptr);
    take_axes(*loops, source.shape, is_along ? lines.axes : ~lines.axes,
              {source.shape, position_strides});
    if (lead >= 0 && !(is_along && lines.is_ordered)) follow_memory_order(*loops, lead);
    merge_axes(*loops);
  }
  std::fill_n(plan.along.offsets, plan.along.accessors, 0);

  const index between = lead < 0 ? 0 : std::abs(plan.lines.strides[0][lead]);
  const index within = lead < 0 ? 0 : std::abs(plan.along.strides[0][lead]);
  // Sliding windows tie, and then the longer run counts.
  const bool is_nearer =
      between == within ? plan.lines.extents[0] > plan.along.extents[0] : between < within;
  plan.lines_are_innermost =
      plan.lines.size() > 1 && between != 0 && (is_nearer || within == 0 || plan.along.size() == 1);
  return plan;
}

}  // namespace dotcast::detail
