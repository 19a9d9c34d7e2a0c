// Device code that reductions and tallies share: a thread's share of a line, and merging states.
#pragma once

#include "dotcast/runtime/gpu/packets.hpp"

namespace dotcast::detail {

/// The operands of a fold are its inputs, its target and the position.
template <class Fused>
using fold_tracks = tracks_for<Fused::input_count + 2>;

struct crew_member {
  int line_in_block, part;
  index line;
  unsigned split;
};

DOTCAST_KERNEL_PART crew_member member_of(const crew& threads) {
  const int thread = static_cast<int>(threadIdx.x);
  const int inner_bits = threads.lines_are_innermost ? threads.line_bits : threads.part_bits;
  const int inner = thread & ((1 << inner_bits) - 1);
  const int outer = thread >> inner_bits;
  crew_member self{threads.lines_are_innermost ? inner : outer,
                   threads.lines_are_innermost ? outer : inner, 0, 0};
  unsigned group = blockIdx.x;
  if (threads.splits > 1) {
    self.split = group / threads.line_groups;
    group -= self.split * threads.line_groups;
  }
  self.line = (index{group} << threads.line_bits) + self.line_in_block;
  return self;
}

/// The stops of one thread: a run of them if order matters, else every n-th.
struct share {
  index first, end;
  int stride;
};

template <bool IsOrdered>
DOTCAST_KERNEL_PART share share_of(const crew& threads, const crew_member& self, index stops) {
  const index start = self.split * threads.stops_per_split;
  const index run = threads.stops_per_split >> threads.part_bits;
  const index first = start + (IsOrdered ? self.part * run : self.part);
  const index end = IsOrdered ? first + run : start + threads.stops_per_split;
  return {first, end < stops ? end : stops, IsOrdered ? 1 : 1 << threads.part_bits};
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

DOTCAST_KERNEL_PART int own_lane() { return static_cast<int>(threadIdx.x) % warp_threads; }

/// Merges, in order, the states of 2^part_bits threads that are `apart` from each other. The first
/// of them gets the result. All threads of the block must call this.
template <class Reducer, class State>
DOTCAST_KERNEL_PART State merge_parts(const Reducer& reducer, State state, int part_bits,
                                      int apart) {
  __shared__ words_of<State> posted[block_threads];
  const int span = apart << part_bits;
  const int thread = static_cast<int>(threadIdx.x);
  int distance = apart;
#pragma unroll 1
  for (; distance < span && distance < warp_threads; distance *= 2) {
    state = reducer.merge(state, from_lane(state, own_lane() + distance));
  }
  if (distance == span) return state;
  posted[thread] = repacked<words_of<State>>(state);
  __syncthreads();
  if (thread % span < apart) {
#pragma unroll 1
    for (int other = distance; other < span; other += distance) {
      state = reducer.merge(state, repacked<State>(posted[thread + other]));
    }
  }
  return state;
}

}  // namespace dotcast::detail
