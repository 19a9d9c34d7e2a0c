#include "dotcast/runtime/engines/map.hpp"

#include <array>
#include <vector>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/cpu/loops.hpp"
#include "dotcast/runtime/engines/copy.hpp"
#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/engines/host_result.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"
#include "dotcast/runtime/plan/overlap.hpp"
#include "dotcast/runtime/plan/piece_plans.hpp"

namespace dotcast::detail {
namespace {

void check_writable(const char* operation, std::span<const operand> outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const layout_view& layout = outputs[i].layout;
    if (!is_row_major(layout) && repeats_elements(layout)) {
      fail<shape_error>(operation, "the destination is a stretched view (shape ",
                        to_string(layout.shape), ", strides ",
                        to_string(layout.strides.first(layout.shape.size())),
                        "), so several results would land in one element.");
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (!may_share_memory(outputs[i], outputs[j])) continue;
      fail<shape_error>(operation, "destinations ", j, " and ", i, " of dc::tie overlap.");
    }
  }
}

void run_through_temporaries(map_job job, device where) {
  const std::span<const operand> outputs = job.outputs;
  std::vector<temporary> temporaries;
  temporaries.reserve(outputs.size());
  std::vector<operand> written(outputs.begin(), outputs.end());
  for (operand& output : written) {
    if (needs_temporary(job.source.reads, output)) {
      output = temporaries.emplace_back(output, where).as_operand();
    }
  }
  for (const operand& output : outputs) output.storage->note_write();
  job.outputs = written;
  run(job, where);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (written[i].storage != outputs[i].storage) copy_elements(written[i], outputs[i]);
  }
}

bool keeps_steady(const thread_plan& plan, std::span<const operand> inputs) {
  for (std::size_t t = 0; t < inputs.size(); ++t) {
    if (inputs[t].is_steady && plan.accessors[t].step != 0) return false;
  }
  return true;
}

void launch(const gpu_call& call, const strided_job& job, const thread_plan& plan,
            const producer& source) {
  const std::size_t exchange =
      std::size_t{block_threads / warp_threads} * exchange_bytes(job.packets.elements());
  const std::size_t shared =
      std::ranges::any_of(plan.accessors, &accessor::is_shared) ? exchange : 0;
  call.launch(job.map, {plan.blocks(), {shared}}, {source.code}, plan.map, plan.accessors,
              call.to_host());
}

bool try_pieces_on_gpu(const piece_job& job, const producer& source,
                       std::span<const operand> outputs, const piecewise_layout& layout,
                       device where) {
  const auto plan = plan_pieces(layout, job.batch, driver::processor_count(where));
  if (!plan) return false;
  const gpu_call call(source, outputs, where);
  call.launch(job.map, {plan->blocks}, {source.code_for_pieces}, plan->grid, plan->terms,
              call.to_host());
  return true;
}

/// Runs a map without boundaries as one piece.
bool try_stencil(const map_job& job, device where) {
  producer source = job.source;
  source.code_for_pieces = source.code;
  auto layout = piecewise_layout::of(source, job.outputs);
  if (!layout) return false;
  layout->merge_axes();
  return try_pieces_on_gpu(job.stencil, source, job.outputs, *layout, where);
}

void run_on_gpu(const map_job& job, device where) {
  const loop_nest loops = plan_map(job.source, job.outputs);
  if (job.stencil.map.find != nullptr && is_large_stencil(loops) && try_stencil(job, where)) return;
  const gpu_call call(job.source, job.outputs, where);
  if (job.contiguous.find != nullptr && is_contiguous(loops, job.contiguous_packets.width)) {
    anchor anchors[max_accessors];
    for (int t = 0; t < loops.accessors; ++t)
      anchors[t] = {loops.operands[t]->data(), loops.offsets[t]};
    const index blocks =
        divide_up(loops.size(), index{block_threads} * job.contiguous_packets.elements());
    return call.launch(job.contiguous, {blocks}, {job.source.code}, anchors, loops.size(),
                       call.to_host());
  }
  if (job.steady.map.find != nullptr) {
    const thread_plan plan = plan_map_threads(loops, job.steady.packets);
    if (keeps_steady(plan, job.source.inputs)) return launch(call, job.steady, plan, job.source);
  }
  launch(call, job.strided, plan_map_threads(loops, job.strided.packets), job.source);
}

void run_whole(const map_job& job, device where) {
  await_ghosts(job.source.reads);
  if (where.is_gpu()) return run_on_gpu(job, where);
  map_on_cpu(job.source, job.outputs);
}

/// Runs the regular pieces first, so that the ghost cells of the others travel meanwhile.
bool try_pieces(const map_job& job, device where) {
  const producer& source = job.source;
  auto layout = piecewise_layout::of(source, job.outputs);
  if (!layout) return false;
  const std::optional<box> regular = layout->keep_regular();
  if (!regular) return false;
  layout->merge_axes();
  await_ghosts(source.reads.subspan(source.inputs.size()));
  if (!where.is_gpu()) {
    map_on_cpu(source, *layout);
  } else if (!try_pieces_on_gpu(job.piecewise, source, job.outputs, *layout, where)) {
    return false;
  }
  for (const box& rest : boxes_around(*regular, source.shape)) {
    const boxed_operands operands(source, job.outputs, rest);
    map_job part = job;
    part.source = operands.source();
    part.outputs = operands.outputs();
    run_whole(part, where);
  }
  return true;
}

}  // namespace

void run(const map_job& job, device where) {
  if (size_of(job.source.shape) == 0) return await_ghosts(job.source.reads);
  if (job.source.code_for_pieces == nullptr || !try_pieces(job, where)) run_whole(job, where);
}

void run_to_host(map_job job, device where, void* result) {
  operand target(job.source.results[0], {});
  job.outputs = {&target, 1};
  run_for_host(job.source.name, where, target, result, [&] { run(job, where); });
}

void run_assignment(const map_job& job) {
  const producer& source = job.source;
  const device where =
      device_of_operands(source.name, source.reads, job.outputs, [] { return cpu; });
  if (size_of(source.shape) == 0) return await_ghosts(source.reads);
  check_writable(source.name, job.outputs);
  check_runnable(source.name, where, job.has_kernels());
  for (const operand& output : job.outputs) {
    if (needs_temporary(source.reads, output)) return run_through_temporaries(job, where);
  }
  for (const operand& output : job.outputs) output.storage->note_write();
  run(job, where);
}

}  // namespace dotcast::detail
