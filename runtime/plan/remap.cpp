#include "dotcast/runtime/plan/remap.hpp"

#include <algorithm>
#include <limits>

namespace dotcast::detail {

remap remap_of(const layout_view& source, const axis_cut& cut) {
  const auto cut_axis = static_cast<std::size_t>(cut.axis);
  remap made{};
  made.source_axis = {source.shape[cut_axis], cut.beyond};
  made.first = cut.first;
  made.origin = source.offset;
  made.axis = -1;
  index extents[max_rank] = {};
  for (std::size_t axis = source.shape.size(); axis-- > 0;) {
    const int last = made.rank - 1;
    if (axis == cut_axis) {
      made.axis = made.rank;
    } else if (source.shape[axis] == 1) {
      continue;
    } else if (last != made.axis && source.stride(axis) == made.strides[last] * extents[last]) {
      extents[last] *= source.shape[axis];
      continue;
    }
    extents[made.rank] = axis == cut_axis ? cut.count : source.shape[axis];
    made.strides[made.rank++] = source.stride(axis);
  }
  const std::span used(extents, static_cast<std::size_t>(made.rank));
  made.is_narrow = size_of(used) <= std::numeric_limits<std::int32_t>::max();
  std::ranges::transform(used, made.extents, fast_divisor<index>::of);
  return made;
}

}  // namespace dotcast::detail
