#include "dotcast/runtime/engines/reduce.hpp"

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/engines/copy.hpp"
#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/engines/host_result.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"

namespace dotcast::detail {
namespace {

void launch_reduction(const reduce_job& job, line_nests nests, device where) {
  const bool has_two = job.side_output != nullptr;
  const std::array outputs{job.lines.target, has_two ? *job.side_output : job.lines.target};
  gpu_call call(job.source, std::span(outputs).first(has_two ? 2 : 1), where);
  const code_ref code{job.source.code};
  const reducer_ref reducer{job.folder.reducer};
  if (try_run(job.windows, call, job.source, job.lines, reducer)) return;
  const int processors = driver::processor_count(where);
  if (job.short_lines.find != nullptr && has_short_lines(nests, processors)) {
    const thread_plan lines = plan_line_threads(nests, job.line_packets);
    return call.launch(job.short_lines, {lines.blocks()}, code, reducer, lines.map, lines.accessors,
                       call.to_host(), steps_along(nests));
  }
  split_lines results{nests.lines.size(), nests.along.size(), 1};
  const index pieces = cut_crossing_lines(nests);
  const auto [lines, along, threads] = plan_reduction(nests, job.packets, processors);
  results.splits = static_cast<unsigned>(pieces * threads.splits);
  void* const partials = job.merger.room_for(call, results);
  call.launch(job.reduce, {threads.blocks()}, code, reducer, threads, lines.map, lines.accessors,
              along.map, along.accessors, call.to_host(), partials);
  job.merger.merge(call, results, partials, job.lines.target);
}

void run_on_gpu(const reduce_job& job, device where) {
  const line_nests nests = plan_gpu_fold(job.source, job.lines);
  if (!scatters_results(nests)) return launch_reduction(job, nests, where);
  temporary results(job.lines.target, where);
  results.follow(job.source.inputs[static_cast<std::size_t>(nests.lead)].layout);
  reduce_job in_order = job;
  in_order.lines.target = results.as_operand();
  launch_reduction(in_order, plan_gpu_fold(job.source, in_order.lines), where);
  copy_elements(in_order.lines.target, job.lines.target);
}

}  // namespace

void* split_merger::room_for(gpu_call& call, const split_lines& lines) const {
  return lines.splits == 1 ? nullptr : call.scratch(lines.count * lines.splits * state_size);
}

void split_merger::merge(const gpu_call& call, const split_lines& lines, void* partials,
                         const operand& target) const {
  if (partials == nullptr) return;
  const int part_bits = merging_part_bits(lines);
  call.launch(merging, {divide_up(lines.count << part_bits, block_threads)}, reducer, lines,
              part_bits, call.to_host(), partials, target.data());
}

void check_has_elements(const char* operation, shape_view shape, axis_set axes) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!contains(axes, axis) || shape[axis] > 0) continue;
    fail<domain_error>(operation, "axis ", axis, " of shape ", to_string(shape),
                       " is empty, so there is no result.");
  }
}

void run(const reduce_job& job, device where) {
  if (!job.lines.has_any(job.source.shape)) return;
  if (where.is_gpu()) return run_on_gpu(job, where);
  fold_on_cpu(job.source, job.lines, job.folder);
}

void run_to_host(reduce_job job, device where, void* result) {
  run_for_host(job.source.name, where, job.lines.target, result, [&] { run(job, where); });
}

}  // namespace dotcast::detail
