// The engine of top-k, which folds an expression's lines without storing them.
#pragma once

#include "dotcast/runtime/engines/pairs.hpp"
#include "dotcast/runtime/gpu/few_best.hpp"
#include "dotcast/runtime/plan/order_plans.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/top_k_kernels.hpp"
#endif

namespace dotcast::detail {

struct top_k_job {
  producer source;
  /// Its target only numbers the lines.
  line_set lines;
  index k;
  direction order;
  /// New arrays, with a row of k for each line.
  operand values, positions;

  packet_shape packets;
  /// The second argument is a `key_map`.
  kernel<void(code_ref, reducer_ref, top_k_tiling, thread_map lines, accessor_list,
              thread_map along, accessor_list, channel_ref, wide_entry* best)>
      best_of_lines;
};

/// Refuses a k that is negative, or more than the `length` of the axis.
void check_top_count(index k, index length);

/// False if k is too large for a GPU's shared memory.
bool try_run(const top_k_job& job, device where);

/// Runs `job` by `pairs`, whose reducer is a `few_best_reducer`. False if it declines.
bool try_run(pair_kernel pairs, const split_merger& merger, const top_k_job& job, device where);

inline namespace DOTCAST_BUILD {

template <class T, class Fused>
top_k_job make_top_k_job(const Fused& /*code*/, const producer& source, const line_set& lines,
                         index k, direction order, const operand& values,
                         const operand& positions) {
  constexpr packet_shape packets = fold_packets(Fused::profile);
  return {source,  lines,
          k,       order,
          values,  positions,
          packets, DOTCAST_KERNEL(top_k_lines<packets.width, packets.count, Fused, key_word_t<T>>)};
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
