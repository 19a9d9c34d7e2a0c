// A state that one block posts in global memory, and others wait for.
#pragma once

#include "dotcast/runtime/gpu/folding.hpp"
#include "dotcast/runtime/plan/scan_tiling.hpp"

namespace dotcast::detail {

/// The total of a run of values, and whether a line starts within it.
template <class State>
struct run_total {
  State total;
  unsigned has_start;
};

/// It starts as zeros.
template <class Run>
struct tile_state {
  using total = decltype(Run::total);
  static constexpr int count = descriptors_for(sizeof(total));
  using words = pack<unsigned, tile_descriptor::word_count * count>;
  tile_descriptor descriptors[count];

  DOTCAST_KERNEL_PART void post(const Run& run) {
    const auto pieces = repacked<words>(run.total);
    const unsigned long long flag = (1ULL + run.has_start) << 32;
    DOTCAST_UNROLL
    for (int i = 0; i < count; ++i) {
      asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};"
                   :
                   : "l"(descriptors + i), "l"(flag | pieces[2 * i]),
                     "l"(flag | pieces[2 * i + 1]));
    }
  }

  DOTCAST_KERNEL_PART Run await() const {
    words pieces;
    unsigned long long first = 0;
    unsigned long long second = 0;
    DOTCAST_UNROLL
    for (int i = 0; i < count; ++i) {
      do {
        asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];"
                     : "=l"(first), "=l"(second)
                     : "l"(descriptors + i));
      } while (first >> 32 == 0 || second >> 32 == 0);
      pieces[2 * i] = static_cast<unsigned>(first);
      pieces[2 * i + 1] = static_cast<unsigned>(second);
    }
    return {repacked<total>(pieces), static_cast<unsigned>(first >> 32) - 1};
  }
};

}  // namespace dotcast::detail
