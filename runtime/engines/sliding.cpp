#include "dotcast/runtime/engines/sliding.hpp"

#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/plan/pieces.hpp"
#include "dotcast/runtime/plan/sliding_plans.hpp"

namespace dotcast::detail {

bool try_run(const sliding_job& job, const gpu_call& call, const producer& source,
             const line_set& lines, reducer_ref reducer) {
  if (job.inputs == 0 || lines.is_sequential) return false;
  const std::optional<window_axes> windows = find_windows(source, lines.axes, job.inputs);
  if (!windows) return false;
  const auto launch = [&](const producer& part, const operand& target, int run) {
    const sliding_plan plan = plan_sliding(part, lines.axes, target, *windows, run);
    call.launch(run == 1 ? job.one_by_one : job.in_runs, {plan.runs.blocks()}, {part.code}, reducer,
                plan.runs.map, plan.runs.accessors, plan.extents, plan.strides);
  };
  const auto try_runs = [&](const producer& part, const operand& target) {
    const bool fits = has_runs(part, *windows, job.inputs);
    if (fits) launch(part, target, sliding_run);
    return fits;
  };
  if (source.code_for_pieces == nullptr) return try_runs(source, lines.target);

  const std::span target(&lines.target, 1);
  auto layout = piecewise_layout::of(source, target);
  const std::optional<box> interior = layout ? layout->keep_regular(true) : std::nullopt;
  if (layout && interior && has_whole_axes(*interior, source.shape, lines.axes)) {
    const boxed_operands plain(source, *layout, *interior);
    if (try_runs(plain.source(), plain.outputs()[0])) {
      for (const box& rim : boxes_around(*interior, source.shape)) {
        const boxed_operands operands(source, target, rim);
        launch(operands.source(), operands.outputs()[0], 1);
      }
      return true;
    }
  }
  launch(source, lines.target, 1);
  return true;
}

}  // namespace dotcast::detail
