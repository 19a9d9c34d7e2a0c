// The kernel of a row program. Each thread holds one fragment of a line in registers through all
// the passes, so memory is read once.
#pragma once

#include "dotcast/runtime/gpu/map_kernels.hpp"
#include "dotcast/runtime/gpu/reduce_kernels.hpp"
#include "dotcast/runtime/plan/row_program.hpp"

namespace dotcast::detail {

template <int Source, class Loaded, class Values>
DOTCAST_KERNEL_PART auto source_at(const Loaded& loaded, const Values& values, int packet,
                                   int lane) {
  if constexpr (Source >= 0) {
    return at<Source>(loaded)[packet][lane];
  } else {
    return at<~Source>(values);
  }
}

/// Loads the inputs whose bits are set in `Wanted`.
template <unsigned Wanted, class Loaded, std::size_t... I, class... Readers, class Fragment>
DOTCAST_KERNEL_PART void load_inputs(Loaded& loaded,
                                     const fields<std::index_sequence<I...>, Readers...>& readers,
                                     const Fragment& here) {
  if (here.is_whole()) {
    (((Wanted >> I & 1U) != 0
          ? load_alone<true>(at<I>(loaded), at<I>(readers), here.cursors[I], here.sizes)
          : void()),
     ...);
  } else {
    (((Wanted >> I & 1U) != 0
          ? load_alone<false>(at<I>(loaded), at<I>(readers), here.cursors[I], here.sizes)
          : void()),
     ...);
  }
}

template <int First, class Values, class Result>
DOTCAST_KERNEL_PART void keep_values(Values& values, const Result& result) {
  at<First>(values) = result;
}

template <int First, int Member = 0, class Values, class... T>
DOTCAST_KERNEL_PART void keep_values(Values& values, const tuple<T...>& results) {
  at<First + Member>(values) = at<Member>(results);
  if constexpr (Member + 1 < sizeof...(T)) keep_values<First, Member + 1>(values, results);
}

/// All threads of the block must call this.
template <class Function, class Reducer, int FirstValue, int... Sources, class Loaded, class Values,
          int Width, int Count, int Operands>
DOTCAST_KERNEL_PART void run_pass(const row_pass<Function, Reducer, FirstValue, Sources...>& pass,
                                  const Loaded& loaded, Values& values,
                                  const fragment<Width, Count, Operands>& here,
                                  const block_layout& threads, const thread_role& self) {
  packets_of<typename Function::outputs, Width, Count> results;
  DOTCAST_UNROLL
  for (int i = 0; i < Width * Count; ++i) {
    results[i / Width][i % Width] =
        pass.function({{source_at<Sources>(loaded, values, i / Width, i % Width)}...});
  }
  if constexpr (std::is_same_v<Reducer, no_reducer<typename Reducer::input>>) {
    store_output<0>(results, here.cursors[Operands - 2], here);
  } else {
    // Each pass has its own, so a quick thread cannot overwrite what a slow one has yet to read.
    __shared__ words_of<typename Reducer::result> of_line[block_threads];
    const auto own = fold_fragment(pass.reducer, pass.reducer.identity(), results, here);
    const auto whole = merge_parts(pass.reducer, own, threads.part_bits,
                                   threads.lines_are_innermost ? 1 << threads.line_bits : 1);
    if (self.part == 0)
      of_line[self.line_in_block] = repacked<words_of<typename Reducer::result>>(
          pass.reducer.finish(whole, threads.line_length));
    __syncthreads();
    keep_values<FirstValue>(values,
                            repacked<typename Reducer::result>(of_line[self.line_in_block]));
  }
}

/// An input is loaded for the first pass that reads it, which keeps its registers free until then.
template <std::size_t Pass = 0, unsigned Present = 0, class Values, class Readers, class... Passes,
          class Loaded, class Fragment>
DOTCAST_KERNEL_PART void run_passes(const row_program<Values, Readers, Passes...>& code,
                                    Loaded& loaded, Values& values, const Fragment& here,
                                    const block_layout& threads, const thread_role& self) {
  constexpr unsigned needed = field_t<Pass, record<Passes...>>::readers;
  load_inputs<needed & ~Present>(loaded, code.readers, here);
  run_pass(at<Pass>(code.passes), loaded, values, here, threads, self);
  if constexpr (Pass + 1 < sizeof...(Passes))
    run_passes<Pass + 1, Present | needed>(code, loaded, values, here, threads, self);
}

template <int Width, int Count, class Values, class Indices, class... Readers, class... Passes,
          class Accessors>
DOTCAST_KERNEL_PART void run_row(
    const row_program<Values, fields<Indices, Readers...>, Passes...>& code,
    const block_layout& threads, const thread_map& lines, const Accessors& line_accessors,
    const thread_map& along, const Accessors& accessors) {
  const thread_role self = role_of(threads, blockIdx.x, threadIdx.x);
  const index number = self.line < lines.fragments ? self.part : along.fragments;
  const auto here = fragment_at<Width, Count>(along, accessors, number,
                                              offsets_at(lines, line_accessors, self.line));
  record<packets_of<typename Readers::element, Width, Count>...> loaded;
  Values values;
  run_passes(code, loaded, values, here, threads, self);
}

template <int Width, int Count, int Operands, int ResidentBlocks, class Program>
__global__ void __launch_bounds__(block_threads, ResidentBlocks)
    fused_rows(const __grid_constant__ Program code, const __grid_constant__ block_layout threads,
               const __grid_constant__ thread_map lines,
               const __grid_constant__ accessors_for<Operands> line_accessors,
               const __grid_constant__ thread_map along,
               const __grid_constant__ accessors_for<Operands> accessors) {
  run_row<Width, Count>(code, threads, lines, line_accessors, along, accessors);
}

}  // namespace dotcast::detail
