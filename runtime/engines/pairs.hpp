// The engine of reductions over all pairs. It runs on a GPU only, and declines what has no two
// sides.
#pragma once

#include "dotcast/runtime/engines/reduce.hpp"
#include "dotcast/runtime/plan/pair_tiling.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/pair_kernel.hpp"
#endif

namespace dotcast::detail {

using pair_kernel =
    kernel<void(code_ref, reducer_ref, pair_tiling, thread_map, accessor_list, void* partials)>;

/// Runs `job` by `pairs` in place of its own kernel. False if it declines.
bool try_run(pair_kernel pairs, const reduce_job& job, device where);

/// Whether it reads elements of several numbers, such as points in space.
template <class Reader>
inline constexpr bool reads_points =
    reads_memory<Reader> && sizeof(typename Reader::element) >= 8 &&
    alignof(typename Reader::element) < sizeof(typename Reader::element);

template <class... Readers>
inline constexpr std::size_t element_bytes = (0 + ... + sizeof(typename Readers::element));

/// The layout is known only at run time, and a kernel takes time to compile. So this one is built
/// only where two inputs hold points.
template <class Fused, class Reducer>
inline constexpr bool can_pair = false;
template <class Function, class... Readers, class Reducer>
inline constexpr bool can_pair<fused<Function, Readers...>, Reducer> =
    (0 + ... + reads_points<Readers>) >= 2 && element_bytes<Readers...> <= 128 &&
    fused<Function, Readers...>::cost <= 200 && !Function::has_effects && !Reducer::has_effects &&
    !Reducer::is_ordered && sizeof(typename Reducer::state) <= 64;

inline namespace DOTCAST_BUILD {

template <class Function, class... Readers, class Reducer>
pair_kernel pair_kernel_for(const fused<Function, Readers...>& /*code*/,
                            const Reducer& /*reducer*/) {
  return DOTCAST_KERNEL(
      reduce_pairs<pair_run(element_bytes<Readers...>), fused<Function, Readers...>, Reducer>);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
