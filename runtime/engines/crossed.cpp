#include "dotcast/runtime/engines/crossed.hpp"

#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"

namespace dotcast::detail {

std::array<std::shared_ptr<buffer>, 2> try_run(crossed_job job, device where) {
  if (!where.is_gpu()) return {};
  // Positions number the columns, and keep axes from merging out of their order.
  job.lines[0].needs_positions = true;
  const std::optional<crossed_plan> plan = plan_crossed(
      plan_fold(job.source, job.lines[0]), job.packets, driver::processor_count(where));
  if (!plan) return {};
  const auto& [strips, along] = *plan;

  std::array<std::shared_ptr<buffer>, 2> results;
  std::array targets{job.lines[0].target, job.lines[1].target};
  for (std::size_t i = 0; i < 2; ++i) {
    results[i] = allocate(job.source.name, where, targets[i].layout.shape,
                          static_cast<std::size_t>(targets[i].element.size));
    targets[i].storage = results[i].get();
  }
  const auto& [of_rows, of_columns] = job.mergers;
  const index columns = along.map.along_extent;
  const index row_bytes = round_up(strips.rows * strips.count * of_rows.state_size, packet_bytes);
  gpu_call call(job.source, targets, where);
  auto* const states = static_cast<std::byte*>(
      call.scratch(row_bytes + columns * strips.ranges * of_columns.state_size));
  call.launch(job.reduce,
              {divide_up(index{strips.count} * strips.ranges * warp_threads, block_threads)},
              {job.source.code}, of_rows.reducer, of_columns.reducer, strips, along.map,
              along.accessors, call.to_host(), states, states + row_bytes);
  of_rows.merge(call, {strips.rows, columns, strips.count}, states, targets[0]);
  of_columns.merge(call, {columns, strips.rows, strips.ranges}, states + row_bytes, targets[1]);
  return results;
}

}  // namespace dotcast::detail
