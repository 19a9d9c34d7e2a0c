#include "dotcast/runtime/engines/rows.hpp"

#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"

namespace dotcast::detail {

bool can_run(const row_job& job) {
  return size_of(job.source.shape) > 0 &&
         fits_registers(plan_fold(job.source, job.lines), job.packets);
}

void run(const row_job& job, device where) {
  const gpu_call call(job.source, {&job.lines.target, 1}, where);
  const auto [lines, along, threads] = plan_rows(plan_fold(job.source, job.lines), job.packets);
  call.launch(job.rows, {threads.blocks()}, {job.source.code}, threads, lines.map, lines.accessors,
              along.map, along.accessors);
}

}  // namespace dotcast::detail
