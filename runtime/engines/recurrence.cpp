#include "dotcast/runtime/engines/recurrence.hpp"

#include "dotcast/runtime/engines/gpu_call.hpp"

namespace dotcast::detail {
namespace {

std::vector<state_target> targets_of_members(const recurrence_job& job) {
  const bool are_whole = job.targets.size() == 1;
  std::vector<state_target> targets;
  for (const int offset : job.member_offsets) {
    const operand& array = job.targets[are_whole ? 0 : targets.size()];
    targets.push_back(
        {reinterpret_cast<char*>(array.data()) + (are_whole ? offset : 0), array.element.size});
  }
  return targets;
}

void run_on_gpu(const recurrence_job& job, device where) {
  const gpu_call call(job.source, job.targets, where);
  const recurrence_plan plan = plan_recurrence_tiles(plan_fold(job.source, job.lines), job.packets,
                                                     job.item_size, driver::processor_count(where));
  call.launch(job.in_order, {plan.blocks(), {plan.shared_bytes}}, {job.source.code},
              {job.folder.reducer}, plan.tiles, plan.lines.map, plan.lines.accessors,
              targets_of_members(job), call.to_host());
}

}  // namespace

void run(const recurrence_job& job, device where) {
  if (size_of(job.source.shape) == 0) return;
  if (where.is_gpu()) return run_on_gpu(job, where);
  fold_on_cpu(job.source, job.lines, job.folder);
}

}  // namespace dotcast::detail
