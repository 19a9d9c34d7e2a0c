#include "dotcast/runtime/engines/histogram.hpp"

#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"

namespace dotcast::detail {
namespace {

void run_on_gpu(const histogram_job& job, device where) {
  const operand& target = job.lines.target;
  const bin_table& table = job.table;
  const gpu_call call(job.source, {&target, 1}, where);
  const auto [folds, shared_bins] =
      plan_histogram(plan_fold(job.source, job.lines), job.packets, table,
                     driver::processor_count(where), driver::shared_memory_of(where));
  const auto& [lines, along, threads] = folds;
  const bool all_fit = shared_bins == table.bins;
  if (!all_fit || threads.splits > 1) {
    driver::clear(where, target.data(),
                  static_cast<std::size_t>(table.lines * table.bins * target.element.size));
  }
  const int copy_bits = job.takes_copies ? copy_bits_for(threads, job.packets, table) : 0;
  const auto shared = static_cast<std::size_t>(shared_bins * table.shared_size)
                      << (threads.line_bits + copy_bits);
  call.launch(all_fit ? job.few_bins : job.many_bins, {threads.blocks(), {shared}},
              {job.source.code}, job.binner, threads, lines.map, lines.accessors, along.map,
              along.accessors, call.to_host(), table, shared_bins, copy_bits);
}

}  // namespace

void run(const histogram_job& job, device where) {
  if (!job.lines.has_any(job.source.shape) || job.table.bins == 0) return;
  if (where.is_gpu()) return run_on_gpu(job, where);
  fold_on_cpu(job.source, job.lines, job.folder);
}

}  // namespace dotcast::detail
