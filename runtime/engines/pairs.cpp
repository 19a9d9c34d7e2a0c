#include "dotcast/runtime/engines/pairs.hpp"

#include "dotcast/runtime/engines/gpu_call.hpp"

namespace dotcast::detail {

bool try_run(pair_kernel pairs, const reduce_job& job, device where) {
  if (!where.is_gpu() || size_of(job.source.shape) == 0) return false;
  const std::optional<pair_plan> plan =
      plan_pairs(plan_fold(job.source, job.lines), driver::processor_count(where));
  if (!plan) return false;
  gpu_call call(job.source, {&job.lines.target, 1}, where);
  void* const partials = job.merger.room_for(call, plan->tiles.results);
  call.launch(pairs, {plan->tiles.blocks()}, {job.source.code}, {job.folder.reducer}, plan->tiles,
              plan->lines.map, plan->lines.accessors, partials);
  job.merger.merge(call, plan->tiles.results, partials, job.lines.target);
  return true;
}

}  // namespace dotcast::detail
