// The kernel of a map that crosses boundaries. Its readers have no remaps.
#pragma once

#include "dotcast/runtime/gpu/packets.hpp"
#include "dotcast/runtime/gpu/short_name.hpp"
#include "dotcast/runtime/plan/piece_grid.hpp"
#include "dotcast/runtime/plan/remap.hpp"

namespace dotcast::detail {

/// Read in place of an element beyond an open boundary.
template <std::size_t Bytes>
__device__ pack<word16, (Bytes + 15) / 16> zero_bytes;

template <class Reader>
DOTCAST_KERNEL_PART void note_presence(run_cursor& run, bool is_absent) {
  if constexpr (std::is_same_v<Reader, presence_reader>) {
    run = {is_absent ? 0 : 1, 0};
  } else if constexpr (reads_memory<Reader>) {
    const void* const zeros = &zero_bytes<sizeof(typename Reader::element)>;
    if (is_absent) run = {static_cast<index>(__cvta_generic_to_global(zeros)), 0};
  } else if (is_absent) {
    run = {0, 0};
  }
}

DOTCAST_KERNEL_PART index take_next(run_cursor& run) {
  const index place = run.next;
  run.next += run.jump;
  return place;
}

template <class T>
DOTCAST_KERNEL_PART T& next_in_memory(run_cursor& run) {
  return *static_cast<T*>(__cvta_global_to_generic(take_next(run)));
}

template <class Reader>
DOTCAST_KERNEL_PART auto read_next(const Reader& reader, run_cursor& run) {
  if constexpr (reads_memory<Reader>) {
    return next_in_memory<typename Reader::element>(run);
  } else if constexpr (std::is_same_v<Reader, presence_reader>) {
    return run.next != 0;
  } else {
    return reader.at(nullptr, take_next(run));
  }
}

/// Computes the next `Count` elements of a run.
template <int Count, class Fused, int Operands, std::size_t... In, std::size_t... Out>
DOTCAST_KERNEL_PART void map_batch(const Fused& code, pack<run_cursor, Operands>& runs,
                                   std::index_sequence<In...> /*inputs*/,
                                   std::index_sequence<Out...> /*outputs*/) {
  // All loads come first, so that they are in flight together.
  pack<typename decltype(code.function)::inputs, Count> loaded;
  DOTCAST_UNROLL
  for (int k = 0; k < Count; ++k) loaded[k] = {{read_next(at<In>(code.readers), runs[In])}...};
  first_fault faults;
  DOTCAST_UNROLL
  for (int k = 0; k < Count; ++k) {
    const auto results = code.function(loaded[k], faults);
    ((next_in_memory<field_t<Out, typename Fused::outputs>>(runs[sizeof...(In) + Out]) =
          at<Out>(results)),
     ...);
  }
  faults.raise_any();
}

/// Most of a stencil's loads find what others have fetched, so its own keep too few bytes in
/// flight.
template <int Operands>
DOTCAST_KERNEL_PART void prefetch_for_later_block(const piece_grid& grid, const grid_term* terms) {
  const unsigned later = blockIdx.x + grid.blocks_ahead;
  // A few threads can ask for a whole tile, so each such team takes operands of its own.
  const int teams = 1 << grid.sector_bits;
  const unsigned thread = threadIdx.x * teams % block_threads;
  int turn = threadIdx.x * teams / block_threads;
  if (turn >= grid.prefetched_count || later >= gridDim.x) return;
  pack<int, max_grid_axes> pieces{};
  pack<int, max_grid_axes> coordinates{};
  const run_extent run = visit_pieces(grid, later, thread, [&](int k, int piece, int coordinate) {
    pieces[k] = piece;
    coordinates[k] = coordinate;
  });
  for (; turn < grid.prefetched_count; turn += teams) {
    const int t = grid.prefetched[turn];
    if ((run.absent >> t & 1U) != 0) continue;
    index address = 0;
    DOTCAST_UNROLL
    for (int k = 0; k < max_grid_axes; ++k) {
      if (k < grid.rank) address += terms[pieces[k] * Operands + t].at(coordinates[k]);
    }
    const index jump = terms[pieces[0] * Operands + t].stride << grid.axes[0].thread_bits;
#pragma unroll 4
    for (int k = 0; k < run.count; ++k, address += jump)
      asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
  }
}

template <int Batch, int Operands, class Function, class... Readers>
DOTCAST_KERNEL_PART void map_run(const fused<Function, Readers...>& code, const piece_grid& grid,
                                 const grid_term* terms) {
  pack<run_cursor, Operands> runs{};
  const auto add_terms = [&](int k, int piece, int coordinate) {
    const grid_term* const row = terms + piece * Operands;
    DOTCAST_UNROLL
    for (int t = 0; t < Operands; ++t) {
      runs[t].next += row[t].at(coordinate);
      // Without the shuffle, the compiler would keep each jump in 64 bits.
      if (k == 0)
        runs[t].jump =
            __shfl_sync(~0U, static_cast<int>(row[t].stride << grid.axes[0].thread_bits), 0);
    }
  };
  auto [left, absent] = visit_pieces(grid, blockIdx.x, threadIdx.x, add_terms);
  int t = 0;
  ((note_presence<Readers>(runs[t], (absent >> t & 1U) != 0), ++t), ...);
  constexpr std::index_sequence_for<Readers...> inputs{};
  constexpr std::make_index_sequence<Operands - sizeof...(Readers)> outputs{};
#pragma unroll 1
  for (; Batch > 1 && left >= Batch; left -= Batch) map_batch<Batch>(code, runs, inputs, outputs);
#pragma unroll 1
  for (; left > 0; --left) map_batch<1>(code, runs, inputs, outputs);
}

template <int Batch, int Operands, int ResidentBlocks, class Code>
__global__ void __launch_bounds__(block_threads, ResidentBlocks) piecewise_map(
    const __grid_constant__ Code code, const __grid_constant__ piece_grid grid,
    const __grid_constant__ pack<grid_term, piece_capacity(Operands) * Operands> terms,
    channel_ref to_host) {
  using full = std::remove_cvref_t<decltype(in_full(code))>;
  if constexpr (full::has_effects) open_channel(to_host, true);
  prefetch_for_later_block<Operands>(grid, terms.items);
  map_run<Batch, Operands>(in_full(code), grid, terms.items);
}

}  // namespace dotcast::detail
