// The kernel of a row program. Each thread holds one fragment of a line in registers through all
// the passes, so memory is read once.
#pragma once

#include "dotcast/runtime/gpu/cluster.hpp"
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

/// A thread's share of the work of a row program.
struct row_role {
  const block_layout& threads;
  thread_role self;
  index line_count;
  bool stores_together;
  /// One for each line value.
  arrival_barrier* barriers;
};

/// Passes the results of a block, which follow one another, through shared memory.
template <class Results, class Fragment>
DOTCAST_KERNEL_PART void store_together(const Results& results, const cursor& to,
                                        const Fragment& here, const row_role& role) {
  using output = decltype(unwrap(results[0][0]));
  extern __shared__ word16 shared_memory[];
  const auto* const gathered = reinterpret_cast<const output*>(shared_memory);
  const index first_line = role.self.line - role.self.line_in_block;
  const index first = first_line * role.threads.line_length;
  store_output<0>(results, {shared_memory, to.offset - first, to.step, to.jump, to.is_packed},
                  here);
  __syncthreads();
  const auto count =
      static_cast<int>(::min(role.line_count - first_line, index{1} << role.threads.line_bits) *
                       role.threads.line_length);
  output* const target = static_cast<output*>(to.data) + first;
  for (int i = static_cast<int>(threadIdx.x); i < count; i += block_threads)
    target[i] = gathered[i];
}

/// All threads of the cluster must call this.
template <class Function, class Reducer, int FirstValue, int... Sources, class Loaded, class Values,
          int Width, int Count, int Operands>
DOTCAST_KERNEL_PART void run_pass(const row_pass<Function, Reducer, FirstValue, Sources...>& pass,
                                  const Loaded& loaded, Values& values,
                                  const fragment<Width, Count, Operands>& here,
                                  const row_role& role) {
  packets_of<typename Function::outputs, Width, Count> results;
  DOTCAST_UNROLL
  for (int i = 0; i < Width * Count; ++i) {
    results[i / Width][i % Width] =
        pass.function({{source_at<Sources>(loaded, values, i / Width, i % Width)}...});
  }
  if constexpr (std::is_same_v<Reducer, no_reducer<typename Reducer::input>>) {
    if (role.stores_together)
      return store_together(results, here.cursors[Operands - 2], here, role);
    store_output<0>(results, here.cursors[Operands - 2], here);
  } else {
    const block_layout& threads = role.threads;
    const thread_role& self = role.self;
    // Each pass has its own, so a quick thread cannot overwrite what a slow one has yet to read.
    __shared__ words_of<typename Reducer::result> of_line[block_threads];
    const auto own = fold_fragment(pass.reducer, pass.reducer.identity(), results, here);
    auto whole = merge_parts(pass.reducer, own, threads.part_bits,
                             threads.lines_are_innermost ? 1 << threads.line_bits : 1);
    if (FirstValue == 0 && threads.splits > 1) join_cluster();
    if (threads.splits > 1 && threadIdx.x < warp_threads) {
      __shared__ words_of<typename Reducer::state> of_block[most_cluster_blocks];
      whole = merge_cluster(pass.reducer, whole, of_block, role.barriers[FirstValue], self.split,
                            threads.splits);
    }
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
                                    const row_role& role) {
  constexpr unsigned needed = field_t<Pass, record<Passes...>>::readers;
  load_inputs<needed & ~Present>(loaded, code.readers, here);
  run_pass(at<Pass>(code.passes), loaded, values, here, role);
  if constexpr (Pass + 1 < sizeof...(Passes))
    run_passes<Pass + 1, Present | needed>(code, loaded, values, here, role);
}

template <int Width, int Count, class Values, class Indices, class... Readers, class... Passes,
          class Accessors>
DOTCAST_KERNEL_PART void run_row(
    const row_program<Values, fields<Indices, Readers...>, Passes...>& code,
    const block_layout& threads, const thread_map& lines, const Accessors& line_accessors,
    const thread_map& along, const Accessors& accessors, bool stores_together) {
  __shared__ arrival_barrier barriers[field_count<Values>];
  if (threads.splits > 1) prepare_barriers(barriers, field_count<Values>);
  const thread_role self = role_in_cluster(threads, blockIdx.x, threadIdx.x);
  const index number =
      self.line < lines.fragments ? self.split * block_threads + self.part : along.fragments;
  const auto here = fragment_at<Width, Count>(along, accessors, number,
                                              offsets_at(lines, line_accessors, self.line));
  record<packets_of<typename Readers::element, Width, Count>...> loaded;
  Values values;
  run_passes(code, loaded, values, here,
             {threads, self, lines.fragments, stores_together, barriers});
}

template <int Width, int Count, int Operands, int ResidentBlocks, class Program>
__global__ void __launch_bounds__(block_threads, ResidentBlocks)
    fused_rows(const __grid_constant__ Program code, const __grid_constant__ block_layout threads,
               const __grid_constant__ thread_map lines,
               const __grid_constant__ accessors_for<Operands> line_accessors,
               const __grid_constant__ thread_map along,
               const __grid_constant__ accessors_for<Operands> accessors, bool stores_together) {
  run_row<Width, Count>(code, threads, lines, line_accessors, along, accessors, stores_together);
}

}  // namespace dotcast::detail
