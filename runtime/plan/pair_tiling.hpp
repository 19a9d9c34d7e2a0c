// How a GPU reduces a function of all pairs of two sets, such as the forces between bodies.
//
// Each input varies with the line or along it, but not with both. A thread takes a line and keeps
// its side in registers. The block stages the other side in shared memory, where all its threads
// read the same run of values at once.
#pragma once

#include <optional>

#include "dotcast/runtime/plan/gpu_plans.hpp"

namespace dotcast::detail {

/// A reducer that takes the sum of a few values in their place, if it finds that `is_sound`.
template <class Reducer>
concept takes_subtotals =
    requires(Reducer reducer, typename Reducer::input sum) { reducer.is_sound(sum); };

/// The values that a block stages at a time.
inline constexpr int staged_values = block_threads;

struct pair_tiling {
  /// The lines that share their values form a batch, which takes whole blocks.
  index lines_in_batch;
  unsigned blocks_in_batch, blocks_in_split;
  index values_in_split;
  split_lines results;

  index blocks() const { return index{blocks_in_split} * results.splits; }
};

struct pair_plan {
  /// Each fragment is a line, and each accessor's `step` leads along it.
  thread_plan lines;
  pair_tiling tiles;
};

/// Gives nothing unless the inputs fall into two sides, and both are long enough to pay.
std::optional<pair_plan> plan_pairs(line_nests nests, int processors);

}  // namespace dotcast::detail
