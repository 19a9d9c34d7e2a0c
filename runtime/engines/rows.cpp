#include "dotcast/runtime/engines/rows.hpp"

#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"

namespace dotcast::detail {

std::shared_ptr<buffer> try_run(row_job job, device where) {
  if (!where.is_gpu() || size_of(job.source.shape) == 0) return nullptr;
  std::optional<row_plan> plan = plan_rows(plan_fold(job.source, job.lines), job.packets);
  if (!plan) return nullptr;
  auto& [lines, along, threads] = plan->folds;
  if (threads.splits > 1 && threads.splits > driver::largest_cluster(where, job.rows.find))
    return nullptr;

  const auto size = static_cast<std::size_t>(job.lines.target.element.size);
  std::shared_ptr<buffer> result = allocate(job.source.name, where, job.source.shape, size);
  job.lines.target.storage = result.get();
  along.accessors[job.source.inputs.size()].data = result->data();
  const std::size_t gathered = plan->stores_together ? threads.line_length << threads.line_bits : 0;
  const gpu_call call(job.source, {&job.lines.target, 1}, where);
  call.launch(job.rows, {threads.blocks(), {.bytes = gathered * size, .cluster = threads.splits}},
              {job.source.code}, threads, lines.map, lines.accessors, along.map, along.accessors,
              plan->stores_together);
  return result;
}

}  // namespace dotcast::detail
