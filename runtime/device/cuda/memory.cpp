// GPU memory, from CUDA's stream-ordered pool, and copies to and from it.
#include <array>
#include <limits>
#include <utility>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/cuda/calls.hpp"

namespace dotcast::detail::driver {
namespace {

/// A pool of dotcast's own, so that keeping freed memory changes nothing for the user's pool.
cudaMemPool_t pool_of(device where) {
  static std::array<std::once_flag, max_gpus> created;
  static std::array<cudaMemPool_t, max_gpus> pools;
  const auto ordinal = static_cast<std::size_t>(where.ordinal());
  std::call_once(created[ordinal], [&] {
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

/// A few small blocks that were freed on a default stream. A pool's allocation and free take half
/// as long as a launch, which would show in a loop over small arrays.
class recent_blocks {
 public:
  struct block {
    void* data = nullptr;
    std::size_t bytes = 0;
    device where;
  };

  static bool suits(std::size_t bytes, device where) {
    return bytes <= (std::size_t{8} << 20) && current_stream(where) == cudaStreamLegacy;
  }

  void* take(std::size_t bytes, device where) {
    const std::lock_guard lock(guard_);
    for (block& kept : blocks_) {
      if (kept.bytes == bytes && kept.where == where) return std::exchange(kept, {}).data;
    }
    return nullptr;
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

cudaError_t allocate_from_pool(void** data, std::size_t bytes, device where) {
  run_deferred();
  cudaStream_t stream = current_stream(where);
  const cudaError_t status = cudaMallocFromPoolAsync(data, bytes, pool_of(where), stream);
  if (status != cudaErrorMemoryAllocation) return status;
  cudaGetLastError();
  // Memory that other streams are about to free may be enough.
  DOTCAST_CUDA_CALL("allocate", cudaDeviceSynchronize);
  DOTCAST_CUDA_CALL("allocate", cudaMemPoolTrimTo, pool_of(where), 0);
  return cudaMallocFromPoolAsync(data, bytes, pool_of(where), stream);
}

[[noreturn]] void refuse_allocation(std::size_t bytes, device where) {
  cudaGetLastError();
  std::size_t free = 0;
  std::size_t total = 0;
  DOTCAST_CUDA_CALL("allocate", cudaMemGetInfo, &free, &total);
  fail<memory_error>("allocate", "cannot allocate ", bytes, " bytes on ", where, ", where ", free,
                     " of ", total, " are free.");
}

void free_now(void* data, bool is_pooled, device where) {
  const using_gpu selected(where);
  if (is_pooled) return DOTCAST_CUDA_CALL("free", cudaFreeAsync, data, current_stream(where));
  DOTCAST_CUDA_CALL("free", cudaFree, data);
}

}  // namespace

std::byte* allocate(buffer& owner, std::size_t bytes) {
  const device where = owner.where();
  if (recent_blocks::suits(bytes, where)) {
    if (void* data = recent().take(bytes, where)) return static_cast<std::byte*>(data);
  }
  const using_gpu selected(where);
  note_used(where);
  void* data = nullptr;
  cudaError_t status = cudaSuccess;
  // Pool memory would belong to one replay of the graph, and the array must outlast that.
  owner.is_pooled = !is_capturing(where);
  if (owner.is_pooled) {
    status = allocate_from_pool(&data, bytes, where);
  } else {
    const outside_capture allowed;
    status = cudaMalloc(&data, bytes);
  }
  if (status == cudaErrorMemoryAllocation) refuse_allocation(bytes, where);
  check(status, "allocate", "cudaMallocFromPoolAsync");
  adopt(owner);
  return static_cast<std::byte*>(data);
}

void release(buffer& memory, std::size_t bytes) noexcept {
  ignoring_errors([&] {
    if (is_capturing(memory.where())) {
      return defer([data = memory.data(), is_pooled = memory.is_pooled, where = memory.where()] {
        wait_quietly(where);
        free_now(data, is_pooled, where);
      });
    }
    follow_last_stream(memory);
    if (!memory.is_pooled || !recent_blocks::suits(bytes, memory.where())) {
      return free_now(memory.data(), memory.is_pooled, memory.where());
    }
    const recent_blocks::block old = recent().keep({memory.data(), bytes, memory.where()});
    if (old.data == nullptr) return;
    const using_gpu selected(old.where);
    DOTCAST_CUDA_CALL("free", cudaFreeAsync, old.data, cudaStreamLegacy);
  });
}

void release_owner(buffer& memory, std::shared_ptr<const void>&& owner) noexcept {
  ignoring_errors([&] {
    const device where = memory.where();
    if (is_capturing(where)) {
      return defer([where, kept = std::move(owner)] { wait_quietly(where); });
    }
    // The owner may free or reuse the memory at once, without regard to streams.
    follow_last_stream(memory);
    const using_gpu selected(where);
    DOTCAST_CUDA_CALL("free", cudaStreamSynchronize, current_stream(where));
  });
}

void wait_quietly(device where) noexcept {
  ignoring_errors([&] {
    const using_gpu selected(where);
    DOTCAST_CUDA_CALL("free", cudaDeviceSynchronize);
  });
}

void clear(device where, void* data, std::size_t bytes) {
  const using_gpu selected(where);
  DOTCAST_CUDA_CALL("clear", cudaMemsetAsync, data, 0, bytes, current_stream(where));
}

void upload(device where, void* to, const void* from, std::size_t bytes) {
  refuse_during_capture("copy to the GPU", where);
  const using_gpu selected(where);
  cudaStream_t stream = current_stream(where);
  DOTCAST_CUDA_CALL("copy", cudaMemcpyAsync, to, from, bytes, cudaMemcpyHostToDevice, stream);
  // CUDA has staged ordinary memory by now, but it reads pinned memory later.
  cudaPointerAttributes source{};
  DOTCAST_CUDA_CALL("copy", cudaPointerGetAttributes, &source, from);
  if (source.type != cudaMemoryTypeUnregistered) {
    DOTCAST_CUDA_CALL("copy", cudaStreamSynchronize, stream);
  }
}

void download(const char* operation, device where, void* to, const void* from, std::size_t bytes) {
  refuse_during_capture(operation, where);
  const using_gpu selected(where);
  DOTCAST_CUDA_CALL(operation, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToHost,
                    current_stream(where));
  wait(operation, where);
}

}  // namespace dotcast::detail::driver
