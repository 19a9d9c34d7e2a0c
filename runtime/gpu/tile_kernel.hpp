// The kernel of a reduction over a nested one; see runtime/plan/tiling.hpp.
#pragma once

#include "dotcast/runtime/gpu/reduce_kernels.hpp"
#include "dotcast/runtime/plan/tiling.hpp"

namespace dotcast::detail {

template <class T>
DOTCAST_KERNEL_PART T* shared_rows(const staged_input& input) {
  extern __shared__ word16 shared_memory[];
  return reinterpret_cast<T*>(reinterpret_cast<char*>(shared_memory) + input.first_byte);
}

/// Where a block's staged data starts.
struct tile_corner {
  index batch, line, value;
  int depth;
};

/// Places and depths beyond the end repeat the last one.
template <std::size_t I, class Nested>
DOTCAST_KERNEL_PART void stage(const Nested& nested, const staged_input& input, int chunk,
                               const tile_corner& corner, index first_place) {
  const auto& reader = at<I>(nested.code.readers);
  auto* const rows = shared_rows<decltype(reader.at(nullptr, 0))>(input);
  const index start = input.origin + corner.batch * input.per_batch +
                      first_place * input.per_place + corner.depth * input.per_depth;
  const int last_place =
      static_cast<int>(::min(input.places - first_place, index{input.width})) - 1;
  const int last_depth = static_cast<int>(nested.axes.depth) - corner.depth - 1;
#pragma unroll 4
  for (int i = static_cast<int>(threadIdx.x); i < chunk * input.width; i += block_threads) {
    const auto [slower, faster] = input.faster.divide(i);
    const int place = input.is_depth_faster ? slower : faster;
    const int depth = input.is_depth_faster ? faster : slower;
    rows[depth * input.pitch + place] =
        reader.at(nested.inputs[I].data, start + ::min(place, last_place) * input.per_place +
                                             ::min(depth, last_depth) * input.per_depth);
  }
}

/// All threads of the block must call this.
template <class Nested, class Staged, std::size_t... I>
DOTCAST_KERNEL_PART void stage_sides(const Nested& nested, const Staged& staged,
                                     const tiling& tiles, const tile_corner& corner,
                                     bool has_lines_staged, std::index_sequence<I...> /*inputs*/) {
  const auto has_lines = [&](std::size_t input) { return (tiles.line_side >> input & 1U) != 0; };
  __syncthreads();
  ((has_lines(I) && has_lines_staged ? void()
                                     : stage<I>(nested, staged[I], tiles.chunk, corner,
                                                has_lines(I) ? corner.line : corner.value)),
   ...);
  __syncthreads();
}

/// A thread's `Length` places of one staged input, a depth at a time.
template <class T, bool IsLineSide, int Length>
struct tile_side {
  const T* row;
  int pitch;
  pack<T, Length> places;

  DOTCAST_KERNEL_PART void load_next() {
    constexpr int width = sizeof(T) <= 4 ? 4 : 16 / sizeof(T);
    DOTCAST_UNROLL
    for (int first = 0; first < Length; first += width) {
      const pack<T, width> packet = load_aligned<T, width>(row + first);
      DOTCAST_UNROLL
      for (int i = 0; i < width; ++i) places[first + i] = packet[i];
    }
    row += pitch;
  }

  DOTCAST_KERNEL_PART T of(int line, int value) const { return places[IsLineSide ? line : value]; }
};

/// A thread's first line and value within the staged rows, and the depths that those hold.
struct staged_place {
  int line, value, first_depth, end_depth;
};

template <class T, bool IsLineSide, int Values>
DOTCAST_KERNEL_PART auto side_at(const staged_input& input, const staged_place& place) {
  return tile_side<T, IsLineSide, (IsLineSide ? tile_lines : Values)>{
      shared_rows<T>(input) + (IsLineSide ? place.line : place.value), input.pitch, {}};
}

template <class Function, class Reducer, class State, int Values, class... Sides>
DOTCAST_KERNEL_PART void fold_depths(const Function& function, const Reducer& reducer,
                                     packets_of<State, Values, tile_lines>& pairs,
                                     const staged_place& place, Sides... sides) {
  int depth = place.first_depth;
#pragma unroll 1
  do {
    (sides.load_next(), ...);
    DOTCAST_UNROLL
    for (int i = 0; i < tile_lines * Values; ++i) {
      State& pair = pairs[i / Values][i % Values];
      pair = fold_one(reducer, pair, function({{sides.of(i / Values, i % Values)}...}), depth);
    }
  } while (++depth < place.end_depth);
}

/// Registers cannot be chosen at run time, so each division into sides has a loop of its own.
template <unsigned LineSide = 1, class Function, class... Readers, class Reducer, class State,
          int Values, class Staged, std::size_t... I>
DOTCAST_KERNEL_PART void fold_chunk(const fused<Function, Readers...>& code, const Reducer& reducer,
                                    packets_of<State, Values, tile_lines>& pairs,
                                    const Staged& staged, unsigned line_side,
                                    const staged_place& place, std::index_sequence<I...> inputs) {
  if constexpr (LineSide + 2 < 1U << sizeof...(I)) {
    if (line_side != LineSide)
      return fold_chunk<LineSide + 1>(code, reducer, pairs, staged, line_side, place, inputs);
  }
  fold_depths(code.function, reducer, pairs, place, side_at < typename Readers::element,
              (LineSide >> I & 1U) != 0, Values > (staged[I], place)...);
}

/// Folds the pairs of a tile, which are input `Slot`, into the states of its `lines` lines.
template <std::size_t Slot, bool IsWhole, class Function, class... Readers, class Reducer,
          class Pairs, class Operands, int Width, int Count, int Cursors, std::size_t... I>
DOTCAST_KERNEL_PART void fold_tile(const fused<Function, Readers...>& code, const Reducer& reducer,
                                   pack<typename Reducer::state, tile_lines>& states,
                                   const Pairs& pairs, int lines, const Operands& operands,
                                   fragment<Width, Count, Cursors> here,
                                   std::index_sequence<I...> /*inputs*/) {
  const auto& nested = at<Slot>(code.readers);
  record<packets_of<typename Readers::element, Width, Count>...> loaded;
  DOTCAST_UNROLL
  for (int line = 0; line < tile_lines; ++line) {
    if (!IsWhole && line >= lines) continue;
    ((I != Slot && (line == 0 || operands[I].per_line != 0)
          ? load_alone<IsWhole>(at<I>(loaded), at<I>(code.readers), here.cursors[I], here.sizes)
          : void()),
     ...);
    packets_of<typename Function::outputs, Width, Count> results;
    DOTCAST_UNROLL
    for (int i = 0; i < Width * Count; ++i) {
      at<Slot>(loaded)[i / Width][i % Width] =
          for_tiles(nested.reducer).finish(pairs[line][i], nested.axes.depth);
      results[i / Width][i % Width] = code.function({{at<I>(loaded)[i / Width][i % Width]}...});
    }
    states[line] = fold_fragment(reducer, states[line], results, here);
    DOTCAST_UNROLL
    for (int t = 0; t < Cursors; ++t) here.cursors[t].offset += operands[t].per_line;
  }
}

template <int Width, int Count, int Operands>
DOTCAST_KERNEL_PART auto fragment_of_tile(const pack<tile_operand, Operands>& operands,
                                          const pack<index, Operands>& offsets, index left) {
  fragment<Width, Count, Operands> here;
  DOTCAST_UNROLL
  for (int t = 0; t < Operands; ++t) {
    const tile_operand& each = operands[t];
    here.cursors[t] = {each.data, offsets[t], each.per_value, Width * each.per_value,
                       each.is_packed};
  }
  here.left = left;
  here.sizes = packet_sizes<Width, Count>(left, Width, 0);
  return here;
}

template <std::size_t Slot, int Width, int Count, int InnerInputs, class Fused, class Reducer>
__global__ void __launch_bounds__(block_threads, 2)
    reduce_tiles(const __grid_constant__ Fused code, const __grid_constant__ Reducer reducer,
                 const __grid_constant__ tiling tiles,
                 const __grid_constant__ pack<staged_input, InnerInputs> staged,
                 const __grid_constant__ pack<tile_operand, Fused::input_count + 2> operands,
                 typename Reducer::state* partials) {
  constexpr int values = Width * Count;
  constexpr std::make_index_sequence<InnerInputs> inner_inputs{};
  constexpr std::make_index_sequence<Fused::input_count> inputs{};
  const auto& nested = at<Slot>(code.readers);
  const auto inner = for_tiles(nested.reducer);
  const auto depth = static_cast<int>(nested.axes.depth);

  const block_layout& threads = tiles.threads;
  const thread_role self = role_of(threads, blockIdx.x, threadIdx.x);
  const auto group = static_cast<unsigned>(self.line >> threads.line_bits);
  const index begin = self.split * threads.fragments_per_split;
  const index end = ::min(begin + threads.fragments_per_split, tiles.values);
  tile_corner corner{group / tiles.groups_per_batch,
                     index{group % tiles.groups_per_batch} * tile_lines << threads.line_bits, begin,
                     0};
  const index line = corner.line + self.line_in_block * tile_lines;
  const auto lines = static_cast<int>(::min(tiles.lines - line, index{tile_lines}));

  pack<typename Reducer::state, tile_lines> states;
  DOTCAST_UNROLL
  for (auto& state : states.items) state = reducer.identity();
  pack<index, Fused::input_count + 2> offsets;
  DOTCAST_UNROLL
  for (int t = 0; t < Fused::input_count + 2; ++t)
    offsets[t] = operands[t].at(corner.batch, line, begin + self.part * values);

  // Counted down in 32 bits, which the plan allows.
  const auto length = static_cast<int>(end - begin);
  for (int left = length, column = 0; left > 0; left -= tiles.round) {
    packets_of<decltype(inner.identity()), values, tile_lines> pairs;
    DOTCAST_UNROLL
    for (int i = 0; i < tile_lines * values; ++i) pairs[i / values][i % values] = inner.identity();
    corner.value = end - left;
    corner.depth = 0;
    do {
      if (column == 0)
        stage_sides(nested, staged, tiles, corner, tiles.chunk == depth && left < length,
                    inner_inputs);
      fold_chunk(nested.code, inner, pairs, staged, tiles.line_side,
                 {self.line_in_block * tile_lines, column + self.part * values, corner.depth,
                  ::min(corner.depth + tiles.chunk, depth)},
                 inner_inputs);
    } while ((corner.depth += tiles.chunk) < depth);
    const int own_left = left - self.part * values;
    if (lines == tile_lines && own_left >= values) {
      fold_tile<Slot, true>(code, reducer, states, pairs, lines, operands,
                            fragment_of_tile<Width, Count>(operands, offsets, values), inputs);
    } else {
      fold_tile<Slot, false>(code, reducer, states, pairs, lines, operands,
                             fragment_of_tile<Width, Count>(operands, offsets, own_left), inputs);
    }
    DOTCAST_UNROLL
    for (int t = 0; t < Fused::input_count + 2; ++t) offsets[t] += operands[t].advance;
    column = column + tiles.round == tiles.span ? 0 : column + tiles.round;
  }

  const tile_operand& target = operands[Fused::input_count];
  DOTCAST_UNROLL
  for (int i = 0; i < tile_lines; ++i) {
    const auto state = merge_parts(reducer, states[i], threads.part_bits, 1 << threads.line_bits);
    __syncthreads();
    if (self.part != 0 || i >= lines) continue;
    const index offset = target.at(corner.batch, line + i, 0);
    if (partials != nullptr) {
      partials[offset + self.split] = state;
    } else {
      static_cast<typename Reducer::result*>(target.data)[offset] =
          reducer.finish(state, threads.line_length);
    }
  }
}

}  // namespace dotcast::detail
