// The kernel that reduces sliding windows; see plan/sliding.hpp.
#pragma once

#include "dotcast/runtime/gpu/folding.hpp"
#include "dotcast/runtime/plan/nested_reader.hpp"
#include "dotcast/runtime/plan/sliding.hpp"

namespace dotcast::detail {

/// One input's values along a window's first axis, for all windows of a run.
template <class Reader, int Held>
struct sliding_values {
  const Reader& reader;
  const void* data;
  index offset, stride;
  /// A ring with a value for each window, or one that all share, as they do a weight.
  pack<typename Reader::element, Held> held{};

  DOTCAST_KERNEL_PART void start() {
    DOTCAST_UNROLL
    for (int i = 0; i + 1 < Held; ++i) load(i);
  }

  DOTCAST_KERNEL_PART void slide(int turn) { load((Held - 1 + turn) % Held); }
  DOTCAST_KERNEL_PART auto of(int window, int turn) const { return held[(window + turn) % Held]; }

 private:
  DOTCAST_KERNEL_PART void load(int into) {
    if constexpr (reads_memory<Reader>) {
      const auto* const next = static_cast<const typename Reader::element*>(data) + offset;
      held[into] = *next;
      data = next + stride;
      offset = 0;
    } else {
      held[into] = reader.at(data, offset);
      offset += stride;
    }
  }
};

/// Unrolled by the ring's length, so that the ring turns without a move.
template <class Function, class Reducer, class State, int Run, class... Inputs>
DOTCAST_KERNEL_PART void fold_along(const Function& function, const Reducer& reducer,
                                    pack<State, Run>& states, int length, Inputs... inputs) {
  (inputs.start(), ...);
#pragma unroll 1
  for (;;) {
    DOTCAST_UNROLL
    for (int turn = 0; turn < Run; ++turn) {
      (inputs.slide(turn), ...);
      DOTCAST_UNROLL
      for (int w = 0; w < Run; ++w)
        states[w] = fold_one(reducer, states[w], function({{inputs.of(w, turn)}...}));
      if (--length == 0) return;
    }
  }
}

template <int Run, unsigned Sliding, class Function, class... Readers, class Reducer, int Operands,
          std::size_t... I>
DOTCAST_KERNEL_PART void fold_run(const fused<Function, Readers...>& code, const Reducer& reducer,
                                  const pack<cursor, Operands>& cursors, window_extents extents,
                                  const window_strides* strides, std::index_sequence<I...>) {
  const auto folding = for_tiles(reducer);
  pack<decltype(folding.identity()), Run> states;
  DOTCAST_UNROLL
  for (auto& state : states.items) state = folding.identity();
#pragma unroll 1
  for (int deep = 0; deep < extents.deep; ++deep) {
    pack<index, Operands> offsets{{cursors[I].offset + deep * strides[I].deep...}};
#pragma unroll 1
    for (int across = 0; across < extents.across; ++across) {
      fold_along(code.function, folding, states, extents.along, sliding_values < Readers,
                 (Sliding >> I & 1U) != 0
                     ? Run
                     : 1 > {at<I>(code.readers), cursors[I].data, offsets[I], strides[I].along}...);
      ((offsets[I] += strides[I].across), ...);
    }
  }
  const cursor& to = cursors[Operands - 1];
  DOTCAST_UNROLL
  for (int w = 0; w < Run; ++w) {
    static_cast<typename Reducer::result*>(to.data)[to.at(w)] =
        folding.finish(states[w], extents.along * extents.across * extents.deep);
  }
}

template <int Run, unsigned Sliding, class Fused, class Reducer>
__global__ void __launch_bounds__(block_threads)
    reduce_windows(const __grid_constant__ Fused code, const __grid_constant__ Reducer reducer,
                   const __grid_constant__ thread_map runs,
                   const __grid_constant__ accessors_for<Fused::input_count + 1> accessors,
                   window_extents extents,
                   const __grid_constant__ pack<window_strides, Fused::input_count> strides) {
  auto here = fragment_at<1, Run>(runs, accessors, index{blockIdx.x} * block_threads + threadIdx.x);
  if (here.left <= 0) return;
  // The last run steps back over results of the one before, so that none is short.
  if (here.left < Run) {
    DOTCAST_UNROLL
    for (cursor& each : here.cursors.items) each.offset -= (Run - here.left) * each.jump;
  }
  fold_run<Run, Sliding>(code, reducer, here.cursors, extents, strides.items,
                         std::make_index_sequence<Fused::input_count>{});
}

}  // namespace dotcast::detail
