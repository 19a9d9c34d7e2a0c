// The kernel that reduces a matrix along its rows and down its columns, in one pass.
//
// A warp runs down a strip of columns, for a range of rows. It leaves a state for each of those
// rows and each of those columns, which `merge_splits` then merges.
#pragma once

#include "dotcast/runtime/gpu/reduce_kernels.hpp"

namespace dotcast::detail {

/// The members of a tuple from `First` on, as many as `Some` has.
template <class Some, std::size_t First, class All, std::size_t... I>
DOTCAST_KERNEL_PART Some members_from(const All& all, std::index_sequence<I...> /*members*/) {
  return {at<First + I>(all)...};
}

/// The function gives the inputs of `of_rows`, and then those of `of_columns`.
template <int Width, int Count, int ResidentBlocks, class Fused, class RowReducer,
          class ColumnReducer>
__global__ void __launch_bounds__(block_threads, ResidentBlocks)
    reduce_crossed(const __grid_constant__ Fused code, const __grid_constant__ RowReducer of_rows,
                   const __grid_constant__ ColumnReducer of_columns,
                   const __grid_constant__ crossed_strips strips,
                   const __grid_constant__ thread_map along,
                   const __grid_constant__ fold_accessors<Fused> accessors, channel_ref to_host,
                   typename RowReducer::state* row_states,
                   typename ColumnReducer::state* column_states) {
  if constexpr (Fused::has_effects) open_channel(to_host, false);
  using row_inputs = typename outputs_of<typename RowReducer::input>::type;
  using column_inputs = typename outputs_of<typename ColumnReducer::input>::type;
  constexpr std::size_t row_members = std::tuple_size_v<row_inputs>;
  constexpr int rows_ahead = 3;

  const unsigned warp = blockIdx.x * (block_threads / warp_threads) + threadIdx.x / warp_threads;
  const unsigned range = warp / strips.count;
  const unsigned strip = warp - range * strips.count;
  if (range >= strips.ranges) return;
  index row = range * strips.rows_per_range;
  const index end = ::min(row + strips.rows_per_range, strips.rows);
  auto here = fragment_at<Width, Count>(along, accessors, index{strip} * warp_threads + own_lane());
  DOTCAST_UNROLL
  for (int t = 0; t < Fused::input_count; ++t) here.cursors[t].offset += row * accessors[t].advance;

  pack<typename ColumnReducer::state, Width * Count> columns;
  DOTCAST_UNROLL
  for (auto& state : columns.items) state = of_columns.identity();
#pragma unroll 1
  for (; row < end; ++row) {
    // Memory would idle while a warp merges.
    if (here.is_whole() && row + rows_ahead < end)
      prefetch_ahead(code, accessors, here, rows_ahead);
    const auto results = compute_fragment(code, here);
    packets_of<row_inputs, Width, Count> of_row;
    DOTCAST_UNROLL
    for (int i = 0; i < Width * Count; ++i) {
      const auto& all = results[i / Width][i % Width];
      of_row[i / Width][i % Width] =
          members_from<row_inputs, 0>(all, std::make_index_sequence<row_members>{});
      columns[i] = fold_one(of_columns, columns[i],
                            members_from<column_inputs, row_members>(
                                all, std::make_index_sequence<std::tuple_size_v<column_inputs>>{}),
                            row);
    }
    const auto state = merge_lanes(
        of_rows, fold_fragment(of_rows, of_rows.identity(), of_row, here), 1, warp_threads);
    if (own_lane() == 0) row_states[row * strips.count + strip] = state;
    DOTCAST_UNROLL
    for (int t = 0; t < Fused::input_count; ++t) here.cursors[t].offset += accessors[t].advance;
  }

  const cursor& position = here.cursors[Fused::input_count + 1];
  DOTCAST_UNROLL
  for (int i = 0; i < Width * Count; ++i) {
    if (i % Width < here.sizes[i / Width])
      column_states[position.at(i / Width, i % Width) * strips.ranges + range] = columns[i];
  }
}

}  // namespace dotcast::detail
