// Merges states across the blocks of a cluster. Each block sends its own to all, and counts the
// bytes that arrive. That is quicker than a barrier of the whole cluster, which fences memory.
#pragma once

#include "dotcast/runtime/gpu/folding.hpp"

namespace dotcast::detail {

/// PTX's mbarrier, in shared memory. It opens once.
struct arrival_barrier {
  unsigned long long bits;
};

#if __CUDA_ARCH__ >= 900
DOTCAST_KERNEL_PART unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

DOTCAST_KERNEL_PART unsigned address_in_block(unsigned block, const void* pointer) {
  unsigned address = shared_address(pointer);
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
  return address;
}

/// All threads of the cluster must call this, and `join_cluster` before they first merge.
DOTCAST_KERNEL_PART void prepare_barriers(arrival_barrier* barriers, int count) {
  for (int i = static_cast<int>(threadIdx.x); i < count; i += block_threads) {
    const unsigned barrier = shared_address(barriers + i);
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" : : "r"(barrier) : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" : : : "memory");
  }
  __cluster_barrier_arrive_relaxed();
}

DOTCAST_KERNEL_PART void join_cluster() { __cluster_barrier_wait(); }

/// Writes `word` where another block has `place`, and counts it on that block's `barrier`.
DOTCAST_KERNEL_PART void send_word(unsigned word, unsigned block, const unsigned& place,
                                   const arrival_barrier& barrier) {
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
               :
               : "r"(address_in_block(block, &place)), "r"(word),
                 "r"(address_in_block(block, &barrier))
               : "memory");
}

/// All lanes of one warp must call this.
DOTCAST_KERNEL_PART void wait_for_bytes(arrival_barrier& barrier, unsigned bytes) {
  if (own_lane() == 0) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(shared_address(&barrier)), "r"(bytes)
                 : "memory");
  }
  for (unsigned is_open = 0; is_open == 0;) {
    asm volatile(
        "{ .reg .pred open; mbarrier.try_wait.parity.shared::cta.b64 open, [%1], 0;"
        "  selp.u32 %0, 1, 0, open; }"
        : "=r"(is_open)
        : "r"(shared_address(&barrier))
        : "memory");
  }
}
#else
// The host launches clusters only of code that was compiled for them.
DOTCAST_KERNEL_PART void prepare_barriers(arrival_barrier*, int) { __trap(); }
DOTCAST_KERNEL_PART void join_cluster() {}
DOTCAST_KERNEL_PART void send_word(unsigned, unsigned, const unsigned&, const arrival_barrier&) {}
DOTCAST_KERNEL_PART void wait_for_bytes(arrival_barrier&, unsigned) {}
#endif

/// Merges the states of the first threads of a cluster's blocks, and gives each of them the result.
/// The first warp of each must call this. `received` is in shared memory, with room for all.
template <class Reducer, class State>
DOTCAST_KERNEL_PART State merge_cluster(const Reducer& reducer, const State& state,
                                        words_of<State>* received, arrival_barrier& barrier,
                                        unsigned own_block, unsigned blocks) {
  const auto words = repacked<words_of<State>>(from_lane(state, 0));
  const bool has_block = threadIdx.x < blocks;
  DOTCAST_UNROLL
  for (int i = 0; i < static_cast<int>(sizeof(words) / 4) && has_block; ++i)
    send_word(words[i], threadIdx.x, received[own_block][i], barrier);
  wait_for_bytes(barrier, blocks * sizeof(words));
  return merge_lanes(reducer,
                     has_block ? repacked<State>(received[threadIdx.x]) : reducer.identity(), 1,
                     most_cluster_blocks);
}

}  // namespace dotcast::detail
