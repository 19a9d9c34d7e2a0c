// Lays sliding windows out over GPU threads.
#pragma once

#include "dotcast/runtime/plan/gpu_plans.hpp"
#include "dotcast/runtime/plan/sliding.hpp"

namespace dotcast::detail {

/// The axes of a reduction's source, as its windows have them.
struct window_axes {
  /// The axis of the results that is the same in memory as `along`.
  std::size_t run;
  /// One that a window lacks lies beyond the last.
  std::size_t along, across = max_rank, deep = max_rank;
};

/// Gives nothing unless the `sliding` inputs slide along some axis.
std::optional<window_axes> find_windows(const producer& source, axis_set axes, unsigned sliding);

/// Whether threads can take whole runs of these windows, along which the other inputs stay.
bool has_runs(const producer& source, const window_axes& windows, unsigned sliding);

struct sliding_plan {
  /// Each fragment is a run of windows. The operands are the inputs and the target.
  thread_plan runs;
  window_extents extents;
  std::vector<window_strides> strides;
};

sliding_plan plan_sliding(const producer& source, axis_set axes, const operand& target,
                          const window_axes& windows, int run);

}  // namespace dotcast::detail
