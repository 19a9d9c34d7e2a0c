// GPU memory, from CUDA's stream-ordered pool where there is one.
#include <array>
#include <limits>
#include <utility>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/cuda/ordering.hpp"

namespace dotcast::detail::driver {
namespace {

/// A pool of dotcast's own, so that keeping freed memory changes nothing for the user's pool.
/// Null where the GPU has no pools, as some virtual ones do not.
cudaMemPool_t pool_of(device where) {
  static std::array<std::once_flag, max_gpus> created;
  static std::array<cudaMemPool_t, max_gpus> pools;
  const auto ordinal = static_cast<std::size_t>(where.ordinal());
  std::call_once(created[ordinal], [&] {
    int has_pools = 0;
    DOTCAST_CUDA_CALL("allocate", cudaDeviceGetAttribute, &has_pools,
                      cudaDevAttrMemoryPoolsSupported, where.ordinal());
    if (has_pools == 0) return;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, where.ordinal()};
    DOTCAST_CUDA_CALL("allocate", cudaMemPoolCreate, &pools[ordinal], &properties);
    std::uint64_t keep_all = std::numeric_limits<std::uint64_t>::max();
    DOTCAST_CUDA_CALL("allocate", cudaMemPoolSetAttribute, pools[ordinal],
                      cudaMemPoolAttrReleaseThreshold, &keep_all);
  });
  return pools[ordinal];
}

struct block {
  void* data = nullptr;
  std::size_t bytes = 0;
  device where;
  bool is_pooled = false;
};

/// A few small blocks that were freed on a default stream. A pool's allocation and free take half
/// as long as a launch, which would show in a loop over small arrays.
class recent_blocks {
 public:
  static bool suits(std::size_t bytes, device where) {
    return bytes <= (std::size_t{8} << 20) && current_stream(where) == cudaStreamLegacy;
  }

  block take(std::size_t bytes, device where) {
    const std::lock_guard lock(guard_);
    for (block& kept : blocks_) {
      if (kept.bytes == bytes && kept.where == where) return std::exchange(kept, {});
    }
    return {};
  }

  std::array<block, 8> take_all() {
    const std::lock_guard lock(guard_);
    return std::exchange(blocks_, {});
  }

  /// Gives the block that had to make room, if any.
  block keep(block freed) {
    const std::lock_guard lock(guard_);
    for (block& kept : blocks_) {
      if (kept.data == nullptr) return std::exchange(kept, freed);
    }
    return std::exchange(blocks_[next_out_++ % blocks_.size()], freed);
  }

 private:
  std::mutex guard_;
  std::array<block, 8> blocks_;
  std::size_t next_out_ = 0;
};

recent_blocks& recent() {
  static auto* const blocks = new recent_blocks;
  return *blocks;
}

void free_on(cudaStream_t stream, const block& freed) {
  if (freed.data == nullptr) return;
  const using_gpu selected(freed.where);
  if (freed.is_pooled) return DOTCAST_CUDA_CALL("free", cudaFreeAsync, freed.data, stream);
  const outside_capture allowed;
  DOTCAST_CUDA_CALL("free", cudaFree, freed.data);
}

void wait_for_gpu(device where) {
  const using_gpu selected(where);
  DOTCAST_CUDA_CALL("free", cudaDeviceSynchronize);
}

/// This includes memory that other streams are about to free.
void release_spare_memory_of(device where) {
  const using_gpu selected(where);
  for (const block& kept : recent().take_all()) free_on(cudaStreamLegacy, kept);
  wait_for_gpu(where);
  if (cudaMemPool_t pool = pool_of(where)) DOTCAST_CUDA_CALL("free", cudaMemPoolTrimTo, pool, 0);
}

cudaError_t try_allocate(block& wanted) {
  if (wanted.is_pooled) {
    return cudaMallocFromPoolAsync(&wanted.data, wanted.bytes, pool_of(wanted.where),
                                   current_stream(wanted.where));
  }
  const outside_capture allowed;
  return cudaMalloc(&wanted.data, wanted.bytes);
}

[[noreturn]] void refuse_allocation(std::size_t bytes, device where) {
  cudaGetLastError();
  std::size_t free = 0;
  std::size_t total = 0;
  DOTCAST_CUDA_CALL("allocate", cudaMemGetInfo, &free, &total);
  fail<memory_error>("allocate", "cannot allocate ", bytes, " bytes on ", where, ", where ", free,
                     " of ", total, " are free.");
}

block new_block(std::size_t bytes, device where) {
  const using_gpu selected(where);
  const bool is_captured = is_capturing(where);
  if (!is_captured) run_deferred();
  // Pool memory would belong to one replay of the graph, and the array must outlast that.
  block wanted{nullptr, bytes, where, !is_captured && pool_of(where) != nullptr};
  cudaError_t status = try_allocate(wanted);
  if (status == cudaErrorMemoryAllocation && !is_captured) {
    cudaGetLastError();
    release_spare_memory_of(where);
    status = try_allocate(wanted);
  }
  if (status == cudaErrorMemoryAllocation) refuse_allocation(bytes, where);
  check(status, "allocate", wanted.is_pooled ? "cudaMallocFromPoolAsync" : "cudaMalloc");
  return wanted;
}

}  // namespace

std::byte* allocate(buffer& owner, std::size_t bytes) {
  const device where = owner.where();
  block found = recent_blocks::suits(bytes, where) ? recent().take(bytes, where) : block{};
  if (found.data == nullptr) {
    found = new_block(bytes, where);
    adopt(owner);
  }
  owner.is_pooled = found.is_pooled;
  return static_cast<std::byte*>(found.data);
}

void release(buffer& memory, std::size_t bytes) noexcept {
  ignoring_errors([&] {
    const device where = memory.where();
    const block freed{memory.data(), bytes, where, memory.is_pooled};
    if (!follow_all_work(memory)) {
      return defer([freed] {
        wait_for_gpu(freed.where);
        free_on(current_stream(freed.where), freed);
      });
    }
    if (!recent_blocks::suits(bytes, where)) return free_on(current_stream(where), freed);
    free_on(cudaStreamLegacy, recent().keep(freed));
  });
}

void release_owner(buffer& memory, std::shared_ptr<const void>&& owner) noexcept {
  ignoring_errors([&] {
    const device where = memory.where();
    if (!follow_all_work(memory)) return driver::release_when_idle(where, std::move(owner));
    // The owner may free or reuse the memory at once, without regard to streams.
    const using_gpu selected(where);
    const outside_capture allowed;
    DOTCAST_CUDA_CALL("free", cudaStreamSynchronize, current_stream(where));
  });
}

void release_when_idle(device where, std::shared_ptr<const void> kept) noexcept {
  ignoring_errors([&] { defer([where, kept = std::move(kept)] { wait_for_gpu(where); }); });
}

void release_spare_memory() {
  for (int ordinal = 0; ordinal < max_gpus; ++ordinal) {
    if (!is_used(ordinal)) continue;
    refuse_during_capture("release_memory", gpu(ordinal));
    run_deferred();
    release_spare_memory_of(gpu(ordinal));
  }
}

void clear(device where, void* data, std::size_t bytes) {
  const using_gpu selected(where);
  DOTCAST_CUDA_CALL("clear", cudaMemsetAsync, data, 0, bytes, current_stream(where));
}

}  // namespace dotcast::detail::driver
