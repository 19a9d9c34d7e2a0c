#include "dotcast/runtime/plan/adjoints.hpp"

#include <algorithm>

namespace dotcast::detail {

covered_block block_of(const layout_view& view, shape_view shape, const axis_relation& relation) {
  covered_block block;
  index offset = view.offset;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const index length = std::max<index>(shape[axis], 1);
    block.first[axis] = offset % length;
    offset /= length;
  }
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] < 2 || view.strides[axis] >= 0) continue;
    const auto source = static_cast<std::size_t>(relation.sources[axis]);
    block.reversed |= 1U << source;
    block.first[source] -= view.shape[axis] - 1;
  }
  return block;
}

borders borders_of(const axis_cut& cut, index length) {
  // A reflection reaches one element further than it is wide.
  const index width = std::max({index{0}, -cut.first, cut.first + cut.count - length}) + 1;
  return 2 * width < length ? borders{length, 2 * width, width, cut}
                            : borders{length, length, 0, cut};
}

std::vector<border_run> runs_of(const borders& ends) {
  const auto range = [](index start, index count, index step) {
    return selector{selector::range, {start, false}, {start + count * step, false}, step};
  };
  const continued_axis axis{ends.length, ends.cut.beyond};
  const index end = ends.cut.first + ends.cut.count;
  std::vector<border_run> runs;
  for (index first = ends.cut.first; first < end;) {
    const segment part = axis.segment_at(first);
    const index count = std::min(part.end, end) - first;
    if (part.is_present && (first < 0 || first >= ends.length)) {
      const index start = (part.source_of(first) + ends.from_end) % ends.length;
      runs.push_back(
          {range(first - ends.cut.first, count, 1),
           part.direction == 0 ? range(start, 1, 1) : range(start, count, part.direction),
           part.direction == 0});
    }
    first += count;
  }
  return runs;
}

}  // namespace dotcast::detail
