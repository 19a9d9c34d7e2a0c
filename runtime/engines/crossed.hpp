// The engine of two reductions that each fold the axes that the other keeps, such as row sums and
// column sums. It runs on a GPU only, and declines what is no matrix with long contiguous rows.
#pragma once

#include <array>

#include "dotcast/runtime/engines/reduce.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/crossed_kernel.hpp"
#endif

namespace dotcast::detail {

struct crossed_job {
  producer source;
  /// The reduction of rows, and that of columns. Their targets have no memory yet.
  std::array<line_set, 2> lines;
  std::array<split_merger, 2> mergers;
  packet_shape packets;
  kernel<void(code_ref, reducer_ref of_rows, reducer_ref of_columns, crossed_strips, thread_map,
              accessor_list, channel_ref, void* row_states, void* column_states)>
      reduce;
};

/// Gives the memory of both results, or nulls if it declines.
std::array<std::shared_ptr<buffer>, 2> try_run(crossed_job job, device where);

/// Whether a thread's registers hold the states of its columns.
template <class Fused, class RowReducer, class ColumnReducer>
inline constexpr bool can_cross =
    Fused::input_count <= 6 && !RowReducer::is_ordered && !ColumnReducer::is_ordered &&
    !RowReducer::has_effects && !ColumnReducer::has_effects &&
    sizeof(typename ColumnReducer::state) <= 32;

inline namespace DOTCAST_BUILD {

template <class Fused, class RowReducer, class ColumnReducer>
crossed_job make_crossed_job(const Fused& /*code*/, const producer& source,
                             const RowReducer& of_rows, const ColumnReducer& of_columns,
                             const std::array<line_set, 2>& lines) {
  constexpr std::size_t state_bytes = sizeof(typename ColumnReducer::state);
  constexpr packet_shape packets = crossed_packets(Fused::profile, state_bytes);
  [[maybe_unused]] constexpr int blocks = resident_crossed_blocks(Fused::profile, state_bytes);
  return {
      source,
      lines,
      {merger_of(of_rows), merger_of(of_columns)},
      packets,
      DOTCAST_KERNEL(
          reduce_crossed<packets.width, packets.count, blocks, Fused, RowReducer, ColumnReducer>)};
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
