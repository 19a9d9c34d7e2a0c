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
    unsigned long long halves[2 * count];
    // All loads are in flight together, since each takes a microsecond.
    for (bool is_posted = false; !is_posted;) {
      DOTCAST_UNROLL
      for (int i = 0; i < count; ++i) {
        asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];"
                     : "=l"(halves[2 * i]), "=l"(halves[2 * i + 1])
                     : "l"(descriptors + i));
      }
      is_posted = true;
      DOTCAST_UNROLL
      for (const unsigned long long half : halves) is_posted &= half >> 32 != 0;
    }
    words pieces;
    DOTCAST_UNROLL
    for (int i = 0; i < 2 * count; ++i) pieces[i] = static_cast<unsigned>(halves[i]);
    return {repacked<total>(pieces), static_cast<unsigned>(halves[0] >> 32) - 1};
  }
};

}  // namespace dotcast::detail
