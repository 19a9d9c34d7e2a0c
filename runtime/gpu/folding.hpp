// Device code that all folds share: folding a thread's values, and merging states.
#pragma once

#include "dotcast/runtime/gpu/line_ranges.hpp"
#include "dotcast/runtime/gpu/packets.hpp"

namespace dotcast::detail {

/// The operands of a fold are its inputs, its target and the position.
template <class Fused>
using fold_accessors = accessors_for<Fused::input_count + 2>;

template <class Reducer, class State, class Outputs>
DOTCAST_KERNEL_PART State fold_one(const Reducer& reducer, const State& state,
                                   const Outputs& results, index position = 0) {
  return reducer.fold(state, pack<decltype(unwrap(results)), 1>{{unwrap(results)}}, position, 0);
}

/// Any state, as words that shuffles and shared memory can hold.
template <class State>
using words_of = pack<unsigned, (sizeof(State) + 3) / 4>;

template <class To, class From>
DOTCAST_KERNEL_PART To repacked(const From& from) {
  To to{};
  memcpy(static_cast<void*>(&to), &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

/// The state of another lane of the warp. All lanes must call this.
template <class State>
DOTCAST_KERNEL_PART State from_lane(const State& state, int lane) {
  auto words = repacked<words_of<State>>(state);
  DOTCAST_UNROLL
  for (unsigned& word : words.items) word = __shfl_sync(~0U, word, lane);
  return repacked<State>(words);
}

/// Merges, in order, the states of the lanes that are `apart` within each `span` of a warp. The
/// first of them gets the result. All lanes must call this.
template <class Reducer, class State>
DOTCAST_KERNEL_PART State merge_lanes(const Reducer& reducer, State state, int apart, int span) {
#pragma unroll 1
  for (; apart < span; apart *= 2)
    state = reducer.merge(state, from_lane(state, own_lane() + apart));
  return state;
}

/// The same for 2^part_bits threads of a block, all of whose threads must call this.
template <class Reducer, class State>
DOTCAST_KERNEL_PART State merge_parts(const Reducer& reducer, State state, int part_bits,
                                      int apart) {
  __shared__ words_of<State> posted[block_threads];
  const int span = apart << part_bits;
  const int thread = static_cast<int>(threadIdx.x);
  state = merge_lanes(reducer, state, apart, ::min(span, warp_threads));
  const int distance = ::max(apart, warp_threads);
  if (distance >= span) return state;
  posted[thread] = repacked<words_of<State>>(state);
  __syncthreads();
  if ((thread & (span - 1)) < apart) {
#pragma unroll 1
    for (int other = distance; other < span; other += distance) {
      state = reducer.merge(state, repacked<State>(posted[thread + other]));
    }
  }
  return state;
}

}  // namespace dotcast::detail
