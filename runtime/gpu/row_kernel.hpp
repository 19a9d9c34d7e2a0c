// The kernel of a row program; see runtime/plan/row_tiling.hpp. Memory is read once.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "dotcast/runtime/gpu/row_tiles.hpp"
#include "dotcast/runtime/gpu/tile_state.hpp"
#include "dotcast/runtime/plan/row_program.hpp"

namespace dotcast::detail {

/// What the threads of a block know of their tile. The operands are the inputs, the output and the
/// position in a line.
template <int Operands>
struct row_block {
  const row_tiling& tiling;
  const accessors_for<Operands>& accessors;
  const pack<row_operand, Operands>& operands;
  row_tile<Operands + coordinate_accessors> tile;
  /// Where each array's tile starts in shared memory.
  pack<int, Operands> starts;

  DOTCAST_KERNEL_PART char* in_array(int t, int element_size) const {
    return static_cast<char*>(accessors[t].data) + tile.offsets[t] * element_size;
  }
};

DOTCAST_KERNEL_PART char* in_shared_memory(int byte) {
  extern __shared__ word16 shared_memory[];
  return reinterpret_cast<char*>(shared_memory) + byte;
}

template <class T>
DOTCAST_KERNEL_PART void start_copy(const char* from, char* to) {
  if constexpr (sizeof(T) >= 4 && sizeof(T) <= packet_bytes && sizeof(T) == alignof(T)) {
    __pipeline_memcpy_async(to, from, sizeof(T));
  } else {
    *reinterpret_cast<T*>(to) = *reinterpret_cast<const T*>(from);
  }
}

/// Starts the copy of an input's tile. It keeps its phase, so that it can move in packets.
template <class Reader, int Operands>
DOTCAST_KERNEL_PART void stage_input(row_block<Operands>& block, int t) {
  using T = typename Reader::element;
  if constexpr (reads_memory<Reader>) {
    const row_operand& input = block.operands[t];
    char* const first = block.in_array(t, sizeof(T));
    block.starts[t] = input.first_byte + phase_of(first);
    if (input.first_byte == block.operands[Operands - 2].first_byte)
      block.starts[Operands - 2] = block.starts[t];
    copy_tile<sizeof(T)>(
        input.runs, block.tile, first, in_shared_memory(block.starts[t]), threadIdx.x,
        [](char* from, char* to) { start_copy<word16>(from, to); },
        [](char* from, char* to) { start_copy<T>(from, to); });
  }
}

template <class T, class Block>
DOTCAST_KERNEL_PART void store_output_tile(const Block& block, int t) {
  copy_tile<sizeof(T)>(
      block.operands[t].runs, block.tile, block.in_array(t, sizeof(T)),
      in_shared_memory(block.starts[t]), threadIdx.x,
      [](char* to, char* from) {
        *reinterpret_cast<word16*>(to) = *reinterpret_cast<word16*>(from);
      },
      [](char* to, char* from) { *reinterpret_cast<T*>(to) = *reinterpret_cast<T*>(from); });
}

/// A thread's elements of one line of an operand.
template <class T>
struct staged_elements {
  int byte, apart;

  DOTCAST_KERNEL_PART T& operator[](int i) const {
    return *reinterpret_cast<T*>(in_shared_memory(byte + i * apart));
  }
  DOTCAST_KERNEL_PART void skip(int count) { byte += count * apart; }
};

template <class Reader>
struct generated_elements {
  const Reader& reader;
  const void* data;
  index offset, apart;

  DOTCAST_KERNEL_PART auto operator[](int i) const { return reader.at(data, offset + i * apart); }
  DOTCAST_KERNEL_PART void skip(int count) { offset += count * apart; }
};

template <class T>
struct equal_elements {
  T value;

  DOTCAST_KERNEL_PART T operator[](int) const { return value; }
  DOTCAST_KERNEL_PART void skip(int) const {}
};

/// A thread takes every 2^part_bits-th value of a line of its tile, from `part` on.
struct row_share {
  int line, part, part_bits;
};

template <class Reader, class Block>
DOTCAST_KERNEL_PART auto elements_of(const Reader& reader, const Block& block, int t,
                                     row_share own) {
  const tile_strides& strides = block.operands[t].strides;
  if constexpr (is_steady<Reader>) {
    using T = typename Reader::element;
    const int line = ::min(own.line, block.tile.lines - 1);
    return equal_elements<T>{staged_elements<T>{block.starts[t], strides.per_line}[line]};
  } else if constexpr (reads_memory<Reader>) {
    return staged_elements<typename Reader::element>{
        block.starts[t] + own.line * strides.per_line + own.part * strides.per_value,
        strides.per_value << own.part_bits};
  } else {
    return generated_elements<Reader>{reader, block.accessors[t].data,
                                      block.tile.offsets[t] + strides.of(own.line, own.part),
                                      strides.of(0, 1 << own.part_bits)};
  }
}

template <int Source, class Readers, class Values, class Block>
DOTCAST_KERNEL_PART auto source_elements(const Readers& readers, const Values& values,
                                         const Block& block, row_share own) {
  if constexpr (Source >= 0) {
    return elements_of(at<Source>(readers), block, Source, own);
  } else {
    return equal_elements<field_t<~Source, Values>>{at<~Source>(values)};
  }
}

/// Gives all threads of a line the merger of their states. All threads of the block must call this.
template <class Reducer, class State>
DOTCAST_KERNEL_PART State share_merged(const Reducer& reducer, State state,
                                       const block_layout& threads) {
  if (threads.part_bits == 0) return state;
  const int apart = threads.lines_are_innermost ? 1 << threads.line_bits : 1;
  const int span = apart << threads.part_bits;
  const int thread = static_cast<int>(threadIdx.x);
  const int leader = thread & ~(span - apart);
  state = merge_lanes(reducer, state, apart, ::min(span, warp_threads));
  if (span <= warp_threads) return from_lane(state, leader);

  auto* const posted = reinterpret_cast<State*>(in_shared_memory(0));
  __syncthreads();
  posted[thread] = state;
  __syncthreads();
  const int distance = ::max(apart, warp_threads);
  state = posted[leader];
#pragma unroll 1
  for (int other = distance; other < span; other += distance)
    state = reducer.merge(state, posted[leader + other]);
  return state;
}

/// Where the tiles of a block's lines post their states. Each pass has room for all tiles.
struct piece_states {
  tile_descriptor* first;
  unsigned first_piece, own_piece, all_tiles;
};

/// Gives all threads of a line the state of all of it, from this tile and any others.
template <class Reducer, class State, class Block>
DOTCAST_KERNEL_PART State share_whole(const Reducer& reducer, State state, const Block& block,
                                      row_share own, piece_states& pieces) {
  const block_layout& threads = block.tiling.threads;
  state = share_merged(reducer, state, threads);
  if (threads.splits == 1) return state;
  const int lines = block.tiling.lines;
  auto* const states = reinterpret_cast<tile_state<run_total<State>>*>(pieces.first) +
                       index{pieces.first_piece} * lines + own.line;
  pieces.first += index{pieces.all_tiles} * lines * descriptors_for(sizeof(State));
  State share = reducer.identity();
  if (own.line < block.tile.lines) {
    if (own.part == 0) states[pieces.own_piece * lines].post({state, 0});
#pragma unroll 1
    for (unsigned piece = own.part; piece < threads.splits; piece += 1 << own.part_bits)
      share = reducer.merge(share, states[piece * lines].await().total);
  }
  return share_merged(reducer, share, threads);
}

/// Hands the results at `count` elements of each source to `take`, `Together` at a time.
template <int Together, class Function, class Take, class... Sources>
DOTCAST_KERNEL_PART void take_results(const Function& function, int& count, Take& take,
                                      Sources&... sources) {
#pragma unroll 1
  for (; count >= Together; count -= Together) {
    // All loads come first, so that they are in flight together.
    pack<record<std::decay_t<decltype(sources[0])>...>, Together> inputs;
    DOTCAST_UNROLL
    for (int i = 0; i < Together; ++i) inputs[i] = {{sources[i]}...};
    (sources.skip(Together), ...);
    pack<decltype(unwrap(function(inputs[0]))), Together> results;
    DOTCAST_UNROLL
    for (int i = 0; i < Together; ++i) results[i] = unwrap(function(inputs[i]));
    take(results);
  }
}

template <int Together, class Function, class Take, class... Sources>
DOTCAST_KERNEL_PART void for_each_result(const Function& function, int count, Take take,
                                         Sources... sources) {
  if constexpr (Together > 1) take_results<Together>(function, count, take, sources...);
  take_results<1>(function, count, take, sources...);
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

/// Runs a pass over `count` values. `complete` gives a line's state from a thread's.
template <int Together, class Function, class Reducer, int FirstValue, int... Sources,
          class Readers, class Values, int Operands, class Complete>
DOTCAST_KERNEL_PART void run_pass(const row_pass<Function, Reducer, FirstValue, Sources...>& pass,
                                  const Readers& readers, Values& values,
                                  const row_block<Operands>& block, row_share own, int count,
                                  Complete& complete) {
  const auto run = [&](auto take) {
    for_each_result<Together>(pass.function, count, take,
                              source_elements<Sources>(readers, values, block, own)...);
  };
  using input = typename Reducer::input;
  if constexpr (std::is_same_v<Reducer, no_reducer<input>>) {
    auto output = elements_of(memory_reader<input>{}, block, Operands - 2, own);
    run([&]<class T, int N>(const pack<T, N>& results) {
      DOTCAST_UNROLL
      for (int i = 0; i < N; ++i) output[i] = results[i];
      output.skip(N);
    });
  } else {
    const tile_strides& strides = block.operands[Operands - 1].strides;
    const index step = strides.of(0, 1 << own.part_bits);
    index position = block.tile.offsets[Operands - 1] + strides.of(0, own.part);
    auto state = pass.reducer.identity();
    run([&]<class T, int N>(const pack<T, N>& results) {
      state = pass.reducer.fold(state, results, position, step);
      position += N * step;
    });
    keep_values<FirstValue>(values, pass.reducer.finish(complete(pass.reducer, state),
                                                        block.tiling.threads.line_length));
  }
}

template <int Together, int Count, class Readers, std::size_t... V, class... Value, int Operands,
          class Complete>
DOTCAST_KERNEL_PART void run_pass(const keeping_pass<Count>& pass, const Readers& /*readers*/,
                                  fields<std::index_sequence<V...>, Value...>& values,
                                  const row_block<Operands>& block, row_share own, int count,
                                  Complete& /*complete*/) {
  if (own.part != 0 || count == 0) return;
  constexpr int numbers = Operands - 3;
  const index line = block.tile.offsets[numbers] + block.operands[numbers].strides.of(own.line, 0);
  ((pass.arrays[V] != nullptr ? void(static_cast<Value*>(pass.arrays[V])[line] = at<V>(values))
                              : void()),
   ...);
}

template <int Together, class Values, class Readers, class... Passes, class Block, class Complete,
          std::size_t... P>
DOTCAST_KERNEL_PART void run_passes(const row_program<Values, Readers, Passes...>& code,
                                    const Block& block, row_share own, int count, Complete complete,
                                    std::index_sequence<P...> /*passes*/) {
  Values values;
  (run_pass<Together>(at<P>(code.passes), code.readers, values, block, own, count, complete), ...);
}

template <int Together, class Values, std::size_t... I, class... Readers, class... Passes,
          int Operands>
DOTCAST_KERNEL_PART void run_tile(
    const row_program<Values, fields<std::index_sequence<I...>, Readers...>, Passes...>& code,
    row_block<Operands> block, const piece_states& pieces) {
  constexpr std::index_sequence_for<Passes...> passes{};
  constexpr int output = Operands - 2;
  using T = typename decltype(field_t<sizeof...(Passes) - 1, record<Passes...>>::reducer)::input;
  block.starts[output] =
      block.operands[output].first_byte + phase_of(block.in_array(output, sizeof(T)));
  (stage_input<Readers>(block, I), ...);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();

  const block_layout& threads = block.tiling.threads;
  if (block.tiling.has_short_lines) {
    __builtin_assume(block.tile.length > 0);
#pragma unroll 1
    for (int line = static_cast<int>(threadIdx.x); line < block.tile.lines; line += block_threads) {
      run_passes<1>(
          code, block, {line, 0, 0}, block.tile.length,
          [](const auto&, const auto& state) { return state; }, passes);
    }
  } else {
    const thread_role self = role_of(threads, 0, threadIdx.x);
    const int share = ((block.tile.length - self.part - 1) >> threads.part_bits) + 1;
#pragma unroll 1
    for (int done = 0; done < block.tile.lines; done += 1 << threads.line_bits) {
      const row_share own{done + self.line_in_block, self.part, threads.part_bits};
      piece_states of_pass = pieces;
      run_passes<Together>(
          code, block, own, own.line < block.tile.lines ? share : 0,
          [&](const auto& reducer, const auto& state) {
            return share_whole(reducer, state, block, own, of_pass);
          },
          passes);
    }
  }
  __syncthreads();
  store_output_tile<T>(block, output);
}

/// If lines have several tiles, the launch is cooperative, and its blocks are a multiple of those.
template <int Operands, int Together, int ResidentBlocks, class Program>
__global__ void __launch_bounds__(block_threads, ResidentBlocks)
    fused_rows(const __grid_constant__ Program code, const __grid_constant__ row_tiling tiling,
               const __grid_constant__ thread_map tiles,
               const __grid_constant__ accessors_for<Operands> accessors,
               const __grid_constant__ pack<row_operand, Operands> operands,
               tile_descriptor* states) {
  const auto count = static_cast<unsigned>(tiles.fragments);
  const unsigned piece = tiling.threads.splits > 1 ? blockIdx.x % tiling.threads.splits : 0;
#pragma unroll 1
  for (unsigned number = blockIdx.x; number < count; number += gridDim.x) {
    if (number != blockIdx.x) __syncthreads();
    run_tile<Together>(
        code,
        row_block<Operands>{
            tiling, accessors, operands, tile_at(tiling, tiles, accessors, number), {}},
        {states, number - piece, piece, count});
  }
}

}  // namespace dotcast::detail
