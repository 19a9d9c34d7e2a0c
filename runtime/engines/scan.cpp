#include "dotcast/runtime/engines/scan.hpp"

#include "dotcast/runtime/engines/copy.hpp"
#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"

namespace dotcast::detail {
namespace {

void launch_scan(const scan_job& job, const scan_nests& nests, device where) {
  gpu_call call(job.source, {&job.lines.target, 1}, where);
  const code_ref code{job.source.code};
  const reducer_ref reducer{job.folder.reducer};
  const int processors = driver::processor_count(where);
  const auto [along, threads, state_count, shared_percent] =
      plan_scan(nests, job.packets, job.run, processors);
  if (job.whole_lines.find != nullptr &&
      prefers_whole_lines(nests, job.line_packets, threads, processors)) {
    const thread_plan lines = plan_line_threads(nests, job.line_packets);
    return call.launch(job.whole_lines, {lines.blocks()}, code, reducer, lines.map, lines.accessors,
                       call.to_host(), steps_along(nests));
  }
  const index state_bytes =
      state_count * descriptors_for(job.folder.state_size) * index{sizeof(tile_descriptor)};
  constexpr index cache_line = 128;  // The counter has its own, which no block polls.
  auto* const scratch = static_cast<std::byte*>(call.scratch(cache_line + state_bytes));
  driver::clear(where, scratch, static_cast<std::size_t>(cache_line + state_bytes));
  auto* const tiles_taken =
      threads.tiles_along > 1 ? reinterpret_cast<unsigned*>(scratch) : nullptr;
  call.launch(job.tiles,
              {index{threads.tiles_across} * threads.tiles_along, {.percent = shared_percent}},
              code, reducer, threads, along.map, along.accessors, call.to_host(),
              scratch + cache_line, tiles_taken);
}

void run_on_gpu(const scan_job& job, device where) {
  const scan_nests nests = plan_scan_nests(job.source, job.lines);
  if (!scatters_scan(nests)) return launch_scan(job, nests, where);
  std::vector<operand> reads(job.source.reads.begin(), job.source.reads.end());
  operand& lead = reads[static_cast<std::size_t>(nests.lead)];
  const temporary copy(lead, where);
  copy_elements(lead, copy.as_operand());
  lead = copy.as_operand();
  scan_job in_order = job;
  in_order.source.reads = reads;
  in_order.source.inputs = std::span(reads).first(job.source.inputs.size());
  launch_scan(in_order, plan_scan_nests(in_order.source, job.lines), where);
}

}  // namespace

void run(const scan_job& job, device where) {
  if (size_of(job.source.shape) == 0) return;
  if (where.is_gpu()) return run_on_gpu(job, where);
  fold_on_cpu(job.source, job.lines, job.folder);
}

}  // namespace dotcast::detail
