#include "dotcast/runtime/plan/nested_reader.hpp"

#include "dotcast/runtime/plan/loop_nest.hpp"

namespace dotcast::detail {

nested_axes lay_out_nested(const producer& source, axis_set axes, std::span<nested_input> inputs) {
  nested_axes laid{};
  // A fold that keeps its order leaves the axes that it runs along in row-major order.
  const auto add_axes = [&](axis_set chosen) {
    const line_set lines{chosen, {source.results[0], {}}, /*is_ordered=*/true};
    const loop_nest along = plan_fold(source, lines).along;
    for (int axis = 0; axis < along.rank; ++axis, ++laid.rank) {
      laid.extents[laid.rank] = along.extents[axis];
      for (std::size_t t = 0; t < inputs.size(); ++t)
        inputs[t].strides[laid.rank] = along.strides[axis][t];
    }
    return along.size();
  };
  laid.depth = add_axes(axes);
  laid.folded = laid.rank;
  add_axes(~axes);
  for (std::size_t t = 0; t < inputs.size(); ++t) {
    inputs[t].data = source.inputs[t].data();
    inputs[t].size = source.inputs[t].element.size;
    inputs[t].origin = source.inputs[t].layout.offset;
  }
  return laid;
}

}  // namespace dotcast::detail
