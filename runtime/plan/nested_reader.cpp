#include "dotcast/runtime/plan/nested_reader.hpp"

#include <cstdlib>
#include <limits>

#include "dotcast/runtime/plan/loop_nest.hpp"

namespace dotcast::detail {
namespace {

constexpr index most_narrow = std::numeric_limits<int>::max();

bool has_narrow_offsets(const nested_axes& axes, const nested_input& input) {
  index reach = std::abs(input.origin);
  for (int axis = 0; axis < axes.rank; ++axis)
    reach += std::abs(input.strides[axis]) * (axes.extents[axis] - 1);
  return reach <= most_narrow;
}

void prepare_narrow(nested_axes& axes, index results, std::span<const nested_input> inputs) {
  const auto fits = [&](const nested_input& input) { return has_narrow_offsets(axes, input); };
  axes.has_narrow_result = results <= most_narrow;
  axes.is_narrow = axes.folded == 1 && axes.depth <= max_tile_depth && results > 0 &&
                   axes.extents[1] <= most_narrow && results / axes.extents[1] <= most_narrow &&
                   std::ranges::all_of(inputs, fits);
  for (int axis = 1; axis < axes.rank && axes.is_narrow; ++axis)
    axes.divisors[axis] = fast_divisor<int>::of(static_cast<int>(axes.extents[axis]));
}

}  // namespace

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
  const index results = add_axes(~axes);
  for (std::size_t t = 0; t < inputs.size(); ++t) {
    inputs[t].data = source.inputs[t].data();
    inputs[t].size = source.inputs[t].element.size;
    inputs[t].origin = source.inputs[t].layout.offset;
  }
  prepare_narrow(laid, results, inputs);
  return laid;
}

}  // namespace dotcast::detail
