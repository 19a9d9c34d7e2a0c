#include "dotcast/runtime/plan/sliding_plans.hpp"

#include "dotcast/runtime/plan/thread_map_builder.hpp"

namespace dotcast::detail {
namespace {

bool slides_along(const producer& source, const window_axes& windows, unsigned sliding) {
  for (std::size_t t = 0; t < source.inputs.size(); ++t) {
    const layout_view& input = source.inputs[t].layout;
    if (contains(sliding, t) && input.stride(windows.run) != input.stride(windows.along))
      return false;
  }
  return true;
}

/// Adds the other folded axes, unless they are too many or too long.
std::optional<window_axes> completed(window_axes windows, shape_view shape, axis_set axes) {
  index values = shape[windows.along];
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (!contains(axes, axis) || axis == windows.along || shape[axis] == 1) continue;
    if (windows.deep != max_rank) return std::nullopt;
    (windows.across == max_rank ? windows.across : windows.deep) = axis;
    values *= shape[axis];
  }
  if (values == 0 || values > max_sliding_values) return std::nullopt;
  return windows;
}

thread_plan plan_runs(const producer& source, axis_set axes, const operand& target,
                      std::size_t run_axis, int run) {
  loop_nest results;
  for (const operand& input : source.inputs) results.operands[results.accessors++] = &input;
  results.operands[results.accessors++] = &target;
  int packet_axis = 0;
  for (std::size_t axis = source.shape.size(); axis-- > 0;) {
    if (contains(axes, axis)) continue;
    if (axis == run_axis) packet_axis = results.rank;
    for (int t = 0; t < results.accessors; ++t) {
      results.offsets[t] = results.operands[t]->layout.offset;
      results.strides[results.rank][t] = results.operands[t]->layout.stride(axis);
    }
    results.extents[results.rank++] = source.shape[axis];
  }
  return build_thread_map(results, nullptr, {1, run}, {packet_axis, spacing::adjacent, 1});
}

}  // namespace

std::optional<window_axes> find_windows(const producer& source, axis_set axes, unsigned sliding) {
  const shape_view shape = source.shape;
  // The first axis that fits, since threads lie along the last.
  for (std::size_t run = 0; run < shape.size(); ++run) {
    for (std::size_t along = 0; along < shape.size(); ++along) {
      const bool both_loop = shape[run] > 1 && shape[along] > 1;
      if (both_loop && !contains(axes, run) && contains(axes, along) &&
          slides_along(source, {run, along}, sliding))
        return completed({run, along}, shape, axes);
    }
  }
  return std::nullopt;
}

bool has_runs(const producer& source, const window_axes& windows, unsigned sliding) {
  for (std::size_t t = 0; t < source.inputs.size(); ++t) {
    if (!contains(sliding, t) && source.inputs[t].layout.stride(windows.run) != 0) return false;
  }
  return source.shape[windows.run] >= sliding_run && slides_along(source, windows, sliding);
}

sliding_plan plan_sliding(const producer& source, axis_set axes, const operand& target,
                          const window_axes& windows, int run) {
  const auto extent = [&](std::size_t axis) {
    return static_cast<int>(length_of(source.shape, axis));
  };
  sliding_plan plan{plan_runs(source, axes, target, windows.run, run),
                    {extent(windows.along), extent(windows.across), extent(windows.deep)},
                    {}};
  for (const operand& input : source.inputs) {
    plan.strides.push_back({input.layout.stride(windows.along), input.layout.stride(windows.across),
                            input.layout.stride(windows.deep)});
  }
  return plan;
}

}  // namespace dotcast::detail
