#include "dotcast/runtime/engines/quantiles.hpp"

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/core/number_text.hpp"
#include "dotcast/runtime/cpu/sort.hpp"
#include "dotcast/runtime/engines/gpu_steps.hpp"
#include "dotcast/runtime/engines/sort.hpp"
#include "dotcast/runtime/gpu/radix_select.hpp"
#include "dotcast/runtime/plan/order_plans.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/select_kernels.hpp"
#include "dotcast/runtime/gpu/warp_select.hpp"
#endif

namespace dotcast::detail {
namespace {

template <class Word>
void select_batch(gpu_steps& steps, const quantile_batch<Word>& batch) {
  const index searches = batch.searches();
  if (batch.rows.length <= warp_select_size) {
    return steps.launch_with(batch, divide_up(searches * warp_threads, block_threads),
                             DOTCAST_KERNEL(select_in_warps<Word>));
  }
  const auto [splits, span] =
      plan_select(searches, batch.rows.length, driver::processor_count(steps.where()));
  if (splits == 1) return steps.launch_with(batch, searches, DOTCAST_KERNEL(select_in_rows<Word>));
  constexpr int passes = digit_pass<Word>::count;
  split_search<Word> job{batch,
                         splits,
                         span,
                         {0},
                         steps.room_for<key_search<Word>>(searches),
                         steps.zeros<digit_tally>(searches * passes)};
  // Together, the shortlists take no more memory than the rows.
  if (passes > 2 && batch.count <= shortlist_share) {
    job.shortlists = steps.room_for<Word>(searches * splits * job.shortlist_room());
    job.shortlist_lengths = steps.room_for<unsigned>(searches * splits);
  }
  for (; job.pass.ordinal < passes; ++job.pass.ordinal, job.tallies += searches) {
    steps.launch_with(job, searches * splits, DOTCAST_KERNEL(count_split_digits<Word>));
    steps.launch_with(job, searches, DOTCAST_KERNEL(choose_split_digits<Word>));
  }
}

/// `rows` are sorted if `are_sorted`.
void find_quantiles(const quantile_job& job, const operand& rows, bool are_sorted, device where) {
  const dtype type = rows.element.real;
  const index columns = std::ssize(job.qs);
  visit_word(type, [&]<class Word>(Word) {
    const dense_rows<Word> source{first_element<const Word>(rows),
                                  job.count,
                                  size_of(rows.layout.shape) / job.count,
                                  {type, direction::ascending}};
    const quantile_table<Word> table{job.target.data(), columns, type, job.skips_nan};
    if (!where.is_gpu()) return quantiles_on_cpu(source, job.qs, table);

    gpu_steps steps(reading(job.name, {&rows, 1}), {&job.target, 1}, where);
    constexpr index most = quantile_batch<Word>::most;
    for (index first = 0; first < columns; first += most) {
      quantile_batch<Word> batch{
          source, table, first, static_cast<int>(std::min(columns - first, most)), {}};
      std::copy_n(job.qs.begin() + first, batch.count, batch.qs.items);
      if (are_sorted) {
        steps.for_each(batch.searches(), pick_step<Word>{batch});
      } else {
        select_batch(steps, batch);
      }
    }
  });
}

}  // namespace

void check_quantiles(const char* operation, std::span<const double> qs) {
  for (const double q : qs) {
    if (q >= 0 && q <= 1) continue;
    fail<domain_error>(operation, "q must lie in [0, 1], but is ", format_number(dtype::f64, &q),
                       q > 1 && q <= 100 ? ". Divide a percentage by 100." : ".");
  }
}

void run(const quantile_job& job) {
  const device where = common_device(job.name, {&job.rows, 1}, {}, [] { return cpu; });
  if (job.count == 0 || job.qs.empty()) return;
  const index size = size_of(job.rows.layout.shape);
  const layout<2> matrix = row_major(std::array{job.count, size / job.count});
  if (!where.is_gpu() || !prefers_sorting(matrix.shape[1], std::ssize(job.qs)))
    return find_quantiles(job, job.rows, false, where);

  operand rows = job.rows;
  rows.layout = {matrix.shape, matrix.strides, rows.layout.offset};
  const auto memory = scratch_for<std::byte>(where, size * rows.element.size);
  const operand sorted(rows.element, matrix, memory.get());
  sort_rows(job.name, rows, direction::ascending, sorted, {element_type_of<index>, {}});
  find_quantiles(job, sorted, true, where);
}

}  // namespace dotcast::detail
