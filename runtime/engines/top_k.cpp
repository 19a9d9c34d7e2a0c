#include "dotcast/runtime/engines/top_k.hpp"

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/cpu/top_k_folder.hpp"
#include "dotcast/runtime/engines/gpu_steps.hpp"

namespace dotcast::detail {
namespace {

template <class Word>
struct unpack_step {
  const wide_entry* entries;
  key_map<Word> keys;
  ordered_rows<Word> best;

  DOTCAST_KERNEL_PART void operator()(index i) const { best.write(i, entries[i], keys); }
};

template <class Word>
struct unpack_few_step {
  const few_best* lists;
  int k;
  key_map<Word> keys;
  ordered_rows<Word> best;

  DOTCAST_KERNEL_PART void operator()(index i) const {
    best.write(i, lists[i / k].at(static_cast<int>(i % k), k), keys);
  }
};

index line_length(const top_k_job& job) {
  return job.source.shape[std::countr_zero(job.lines.axes)];
}

/// Calls `visitor(keys, best)`, for the job's size of word.
template <class Visitor>
void visit_job(const top_k_job& job, const Visitor& visitor) {
  const dtype type = job.values.element.real;
  visit_word(type, [&]<class Word>(Word) {
    visitor(
        key_map<Word>(type, job.order),
        ordered_rows<Word>{first_element<Word>(job.values), first_element<index>(job.positions)});
  });
}

wide_entry* room_for_best(gpu_steps& steps, const top_k_tiling& tiling) {
  return steps.room_for<wide_entry>(tiling.warps() * tiling.k);
}

/// Merges the best of each line's splits, in rounds.
const wide_entry* merged(gpu_steps& steps, top_k_tiling tiling, const wide_entry* entries) {
  const kernel<void(top_k_tiling, const wide_entry*, index, wide_entry*)> merge =
      DOTCAST_KERNEL(merge_top_k<merged_at_once>);
  while (tiling.splits > 1) {
    const index length = tiling.splits * tiling.k;
    tiling = plan_top_k_merge(tiling, driver::processor_count(steps.where()));
    wide_entry* const fewer = room_for_best(steps, tiling);
    steps.launch(merge, {tiling.blocks(), {tiling.shared_bytes()}}, tiling, entries, length, fewer);
    entries = fewer;
  }
  return entries;
}

template <class Word>
void run_on_gpu(const top_k_job& job, const top_k_plan& plan, const key_map<Word>& keys,
                const ordered_rows<Word>& best, device where) {
  const auto& [lines, along, tiling] = plan;
  const std::array outputs{job.values, job.positions};
  gpu_steps steps(job.source, outputs, where);
  wide_entry* const of_splits = room_for_best(steps, tiling);
  steps.launch(job.best_of_lines, {tiling.blocks(), {tiling.shared_bytes()}}, {job.source.code},
               {&keys}, tiling, lines.map, lines.accessors, along.map, along.accessors,
               steps.to_host(), of_splits);
  steps.for_each(tiling.lines * tiling.k,
                 unpack_step<Word>{merged(steps, tiling, of_splits), keys, best});
}

}  // namespace

void check_top_count(index k, index length) {
  if (k >= 0 && k <= length) return;
  fail<domain_error>("top_k", "k must lie from 0 to ", length, ", the length of the axis, but is ",
                     k, ".");
}

bool try_run(const top_k_job& job, device where) {
  if (size_of(job.values.layout.shape) == 0) return true;
  std::optional<top_k_plan> plan;
  if (where.is_gpu()) {
    plan = plan_top_k(plan_fold(job.source, job.lines), job.packets, job.k,
                      driver::processor_count(where), driver::shared_memory_of(where));
    if (!plan) return false;
  }
  visit_job(job, [&]<class Word>(const key_map<Word>& keys, const ordered_rows<Word>& best) {
    if (plan) return run_on_gpu(job, *plan, keys, best, where);
    const top_k_folder<Word> folder(keys, job.k, line_length(job), best);
    fold_on_cpu(job.source, job.lines, folder.erased());
  });
  return true;
}

bool try_run(pair_kernel pairs, const split_merger& merger, const top_k_job& job, device where) {
  const index results = size_of(job.values.layout.shape);
  if (!where.is_gpu() || results == 0 || job.k > few_best::room ||
      line_length(job) > few_best::most_positions)
    return false;
  const auto lists = scratch_for<few_best>(where, results / job.k);
  line_set lines = job.lines;
  lines.target = {element_type_of<few_best>, job.lines.target.layout, lists.get()};
  const auto plan = plan_top_k_pairs(plan_fold(job.source, lines), driver::processor_count(where));
  if (!plan) return false;

  const std::array outputs{job.values, job.positions, lines.target};
  gpu_steps steps(job.source, outputs, where);
  void* const partials = merger.room_for(steps, plan->tiles.results);
  steps.launch(pairs, {plan->tiles.blocks()}, {job.source.code}, merger.reducer, plan->tiles,
               plan->lines.map, plan->lines.accessors, partials);
  merger.merge(steps, plan->tiles.results, partials, lines.target);
  visit_job(job, [&]<class Word>(const key_map<Word>& keys, const ordered_rows<Word>& best) {
    steps.for_each(results, unpack_few_step<Word>{first_element<few_best>(lines.target),
                                                  static_cast<int>(job.k), keys, best});
  });
  return true;
}

}  // namespace dotcast::detail
