#include "dotcast/runtime/gpu/engines.hpp"

#include <algorithm>

#include "dotcast/runtime/gpu/driver.hpp"
#include "dotcast/runtime/plan/walk_plan.hpp"

namespace dotcast::detail {
namespace {

/// Orders the arrays on the current stream, and gives the channel if the job needs one.
channel* prepare(const work& job, std::span<const operand> outputs, device where) {
  for (const auto arrays : {job.inputs, outputs}) {
    for (const operand& array : arrays) {
      if (array.storage != nullptr) acquire(*array.storage);
    }
  }
  return job.has_effects ? driver::thread_channel(where) : nullptr;
}

/// Memory that lasts for one operation.
std::shared_ptr<buffer> scratch(device where, index bytes) {
  auto memory = std::make_shared<buffer>(where, static_cast<std::size_t>(bytes));
  acquire(*memory);
  return memory;
}

}  // namespace

void map_on_gpu(const work& job, const map_kernels& kernels, std::span<const operand> outputs,
                device where) {
  channel* const to_host = prepare(job, outputs, where);
  const nest loops = plan_map(job, outputs);
  if (is_contiguous(loops, kernels.contiguous_packets.width)) {
    anchor anchors[max_tracks];
    for (int t = 0; t < loops.tracks; ++t)
      anchors[t] = {loops.operands[t]->data(), loops.offsets[t]};
    const index size = loops.size();
    const index blocks =
        divide_up(size, index{block_threads} * kernels.contiguous_packets.elements());
    return driver::launch(job.name, where, kernels.contiguous, blocks,
                          {job.code, anchors, &size, &to_host});
  }
  const walk_plan plan = plan_map_walk(loops, kernels.strided_packets);
  const std::size_t exchange = std::size_t{block_threads / warp_threads} *
                               exchange_bytes(kernels.strided_packets.elements());
  driver::launch(job.name, where, kernels.strided, divide_up(plan.head.stops, block_threads),
                 {job.code, &plan.head, plan.tracks.data(), &to_host},
                 {std::ranges::any_of(plan.tracks, &track::is_shared) ? exchange : 0});
}

void reduce_on_gpu(const work& job, const fold& how, device where) {
  channel* const to_host = prepare(job, {&how.target, 1}, where);
  const fold_nests nests = plan_fold(job, how);
  const int processors = driver::processor_count(where);
  if (how.line_kernel != nullptr && has_short_lines(nests, processors)) {
    const walk_plan plan = plan_line_walk(nests, how.line_packets);
    const auto length = static_cast<int>(nests.along.size());
    return driver::launch(
        job.name, where, how.line_kernel, divide_up(plan.head.stops, block_threads),
        {job.code, how.reducer, &plan.head, plan.tracks.data(), &to_host, &length});
  }

  const auto [lines, along, threads] = plan_reduction(nests, how, processors);
  const index line_count = lines.head.stops;
  const auto state_size = static_cast<index>(how.on_cpu.state_size);
  const auto memory =
      threads.splits > 1 ? scratch(where, line_count * threads.splits * state_size) : nullptr;
  void* const partials = memory ? memory->data() : nullptr;
  driver::launch(job.name, where, how.kernel, index{threads.line_groups} * threads.splits,
                 {job.code, how.reducer, &threads, &lines.head, lines.tracks.data(), &along.head,
                  along.tracks.data(), &to_host, &partials});
  if (threads.splits == 1) return;

  const int part_bits = std::clamp(floor_bits(threads.splits) - 2, 0, floor_bits(block_threads));
  void* const results = how.target.data();
  driver::launch(job.name, where, how.merge_kernel,
                 divide_up(line_count << part_bits, block_threads),
                 {how.reducer, &threads, &line_count, &part_bits, &to_host, &partials, &results});
}

void scan_on_gpu(const work& job, const fold& how, device where) {
  channel* const to_host = prepare(job, {&how.target, 1}, where);
  const fold_nests nests = plan_fold(job, how);
  const int processors = driver::processor_count(where);
  const auto [along, threads, bulletin_count, shared_percent] = plan_scan(nests, how, processors);
  if (how.line_kernel != nullptr && prefers_whole_lines(nests, how, threads, processors)) {
    const walk_plan lines = plan_line_walk(nests, how.line_packets);
    const index length = nests.along.size();
    return driver::launch(
        job.name, where, how.line_kernel, divide_up(lines.head.stops, block_threads),
        {job.code, how.reducer, &lines.head, lines.tracks.data(), &to_host, &length});
  }

  const index bytes = bulletin_count * notices_for(how.on_cpu.state_size) * index{sizeof(notice)};
  const auto memory = scratch(where, bytes);
  void* const bulletins = memory->data();
  driver::clear(where, bulletins, static_cast<std::size_t>(bytes));
  driver::launch(
      job.name, where, how.kernel, index{threads.tiles_across} * threads.tiles_along,
      {job.code, how.reducer, &threads, &along.head, along.tracks.data(), &to_host, &bulletins},
      {.percent = shared_percent});
}

void tally_on_gpu(const work& job, const fold& how, const tally_shape& table, device where) {
  channel* const to_host = prepare(job, {&how.target, 1}, where);
  const auto [walks, shared_slots] =
      plan_tally(plan_fold(job, how), how, table, driver::processor_count(where),
                 driver::shared_memory_of(where));
  const auto& [lines, along, threads] = walks;
  const bool all_fit = shared_slots == table.slots;
  if (!all_fit || threads.splits > 1) {
    driver::clear(where, how.target.data(),
                  static_cast<std::size_t>(table.lines * table.slots * how.target.element.size));
  }
  driver::launch(job.name, where, all_fit ? how.kernel : how.many_slots_kernel,
                 index{threads.line_groups} * threads.splits,
                 {job.code, how.reducer, &threads, &lines.head, lines.tracks.data(), &along.head,
                  along.tracks.data(), &to_host, &table, &shared_slots},
                 {static_cast<std::size_t>(shared_slots * table.shared_size) << threads.line_bits});
}

}  // namespace dotcast::detail
