#include "dotcast/runtime/engines/reduce.hpp"

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"

namespace dotcast::detail {
namespace {

void run_on_gpu(const reduce_job& job, device where) {
  gpu_call call(job.source, {&job.lines.target, 1}, where);
  const code_ref code{job.source.code};
  const reducer_ref reducer{job.folder.reducer};
  const line_nests nests = plan_fold(job.source, job.lines);
  const int processors = driver::processor_count(where);
  if (job.short_lines.find != nullptr && has_short_lines(nests, processors)) {
    const thread_plan lines = plan_line_threads(nests, job.line_packets);
    return call.launch(job.short_lines, {lines.blocks()}, code, reducer, lines.map, lines.accessors,
                       call.to_host(), nests.along.size());
  }
  const auto [lines, along, threads] = plan_reduction(nests, job.packets, processors);
  void* const partials = partial_states(call, job, threads, lines.map.fragments);
  call.launch(job.reduce, {threads.blocks()}, code, reducer, threads, lines.map, lines.accessors,
              along.map, along.accessors, call.to_host(), partials);
  merge_partial_states(call, job, threads, lines.map.fragments, partials);
}

}  // namespace

void* partial_states(gpu_call& call, const reduce_job& job, const block_layout& threads,
                     index line_count) {
  if (threads.splits == 1) return nullptr;
  return call.scratch(line_count * threads.splits * static_cast<index>(job.folder.state_size));
}

void merge_partial_states(const gpu_call& call, const reduce_job& job, const block_layout& threads,
                          index line_count, void* partials) {
  if (partials == nullptr) return;
  const int part_bits = merging_part_bits(threads);
  call.launch(job.merge, {divide_up(line_count << part_bits, block_threads)}, {job.folder.reducer},
              threads, line_count, part_bits, call.to_host(), partials, job.lines.target.data());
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
  const char* name = job.source.name;
  const auto bytes = static_cast<std::size_t>(job.lines.target.element.size);
  // The kernel writes straight to the host, which saves an allocation and a copy.
  buffer target(cpu, where.is_gpu() ? driver::result_area(name, where, bytes) : result, nullptr);
  job.lines.target.storage = &target;
  run(job, where);
  if (!where.is_gpu()) return;
  driver::wait(name, where);
  std::memcpy(result, target.data(), bytes);
}

}  // namespace dotcast::detail
