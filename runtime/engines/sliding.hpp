// The part of the engine of reductions that takes sliding windows on a GPU.
#pragma once

#include "dotcast/runtime/plan/sliding.hpp"
#include "dotcast/runtime/plan/thread_map.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/sliding_kernel.hpp"
#endif

namespace dotcast::detail {

class gpu_call;

using window_kernel = kernel<void(code_ref, reducer_ref, thread_map, accessor_list, window_extents,
                                  std::span<const window_strides>)>;

struct sliding_job {
  /// A bit for each input that slides. Without any, there are no kernels.
  unsigned inputs = 0;
  /// Its readers have no remaps.
  window_kernel in_runs{};
  /// For the windows that meet a boundary. It folds in the same order.
  window_kernel one_by_one{};
};

/// False if the lines are no such windows.
bool try_run(const sliding_job& job, const gpu_call& call, const producer& source,
             const line_set& lines, reducer_ref reducer);

inline namespace DOTCAST_BUILD {

template <class Reducer, class Fused, class Plain>
sliding_job make_sliding_job(const Fused& /*code*/, const Plain& /*for_pieces*/) {
  constexpr bool takes_any_order = !Reducer::is_ordered && !Reducer::needs_positions;
  constexpr unsigned inputs = sliding_inputs<Fused>;
  if constexpr (!takes_any_order || Reducer::has_effects) {
    return {};
  } else if constexpr (has_pieces<Fused>) {
    return {inputs, DOTCAST_KERNEL(reduce_windows<sliding_run, inputs, Plain, Reducer>),
            DOTCAST_KERNEL(reduce_windows<1, inputs, Fused, Reducer>)};
  } else {
    return {inputs, DOTCAST_KERNEL(reduce_windows<sliding_run, inputs, Fused, Reducer>)};
  }
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
