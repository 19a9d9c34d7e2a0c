#include "dotcast/runtime/engines/scan.hpp"

#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"

namespace dotcast::detail {
namespace {

void run_on_gpu(const scan_job& job, device where) {
  gpu_call call(job.source, {&job.lines.target, 1}, where);
  const code_ref code{job.source.code};
  const reducer_ref reducer{job.folder.reducer};
  const line_nests nests = plan_fold(job.source, job.lines);
  const int processors = driver::processor_count(where);
  const auto [along, threads, state_count, shared_percent] =
      plan_scan(nests, job.packets, job.run, processors);
  if (job.whole_lines.find != nullptr &&
      prefers_whole_lines(nests, job.line_packets, threads, processors)) {
    const thread_plan lines = plan_line_threads(nests, job.line_packets);
    return call.launch(job.whole_lines, {lines.blocks()}, code, reducer, lines.map, lines.accessors,
                       call.to_host(), nests.along.size());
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

}  // namespace

void run(const scan_job& job, device where) {
  if (size_of(job.source.shape) == 0) return;
  if (where.is_gpu()) return run_on_gpu(job, where);
  fold_on_cpu(job.source, job.lines, job.folder);
}

}  // namespace dotcast::detail
