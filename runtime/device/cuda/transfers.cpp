// Copies between the host and a GPU. CUDA passes ordinary memory through pinned memory on one
// thread, which is several times slower than the bus, so long copies are relayed here on all
// threads.
#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "dotcast/runtime/device/cuda/ordering.hpp"
#include "dotcast/runtime/device/threads.hpp"

namespace dotcast::detail::driver {
namespace {

bool is_pageable(const void* on_host) {
  cudaPointerAttributes memory{};
  DOTCAST_CUDA_CALL("copy", cudaPointerGetAttributes, &memory, on_host);
  return memory.type == cudaMemoryTypeUnregistered;
}

void copy_on_all_threads(std::byte* to, const std::byte* from, index bytes) {
  constexpr index task_bytes = 128 << 10;
  for_each_task(divide_up(bytes, task_bytes), [=](index first, index end) {
    const index start = first * task_bytes;
    std::memcpy(to + start, from + start,
                static_cast<std::size_t>(std::min(end * task_bytes, bytes) - start));
  });
}

/// Two slots of pinned memory. The bus works on one while the threads work on the other.
class relay {
 public:
  relay(const char* operation, device where, const void* on_host, std::size_t bytes)
      : operation_(operation), stream_(current_stream(where)), bytes_(static_cast<index>(bytes)) {
    if (bytes_ < 2 * slot_bytes || !is_pageable(on_host)) return;
    static auto* const of_each_gpu = new std::array<pinned_slots, max_gpus>;
    pinned_slots& slots = (*of_each_gpu)[static_cast<std::size_t>(where.ordinal())];
    // Their holder may be waiting for a stream that waits for this thread.
    turn_ = std::unique_lock(slots.guard, std::try_to_lock);
    if (!turn_.owns_lock()) return;
    if (slots.memory == nullptr) {
      const outside_capture allowed;
      if (cudaMallocHost(&slots.memory, 2 * slot_bytes) != cudaSuccess) cudaGetLastError();
    }
    slots_ = static_cast<std::byte*>(slots.memory);
  }

  /// If not, the copy is best left to CUDA.
  bool is_open() const { return slots_ != nullptr; }

  void upload(std::byte* to, const std::byte* from) const {
    for (index first = 0; first < bytes_; first += slot_bytes) {
      copy_on_all_threads(slot_at(first), from + first, length_at(first));
      wait_for_bus();
      send(to + first, slot_at(first), length_at(first), cudaMemcpyHostToDevice);
    }
    wait_for_bus();
  }

  void download(std::byte* to, const std::byte* from) const {
    const auto fetch = [&](index first) {
      send(slot_at(first), from + first, length_at(first), cudaMemcpyDeviceToHost);
    };
    fetch(0);
    for (index first = 0; first < bytes_; first += slot_bytes) {
      wait_for_bus();
      if (first + slot_bytes < bytes_) fetch(first + slot_bytes);
      copy_on_all_threads(to + first, slot_at(first), length_at(first));
    }
  }

 private:
  static constexpr index slot_bytes = 16 << 20;

  struct pinned_slots {
    std::mutex guard;
    void* memory = nullptr;
  };

  std::byte* slot_at(index first) const { return slots_ + first % (2 * slot_bytes); }
  index length_at(index first) const { return std::min(slot_bytes, bytes_ - first); }

  void send(void* to, const void* from, index bytes, cudaMemcpyKind direction) const {
    DOTCAST_CUDA_CALL(operation_, cudaMemcpyAsync, to, from, static_cast<std::size_t>(bytes),
                      direction, stream_);
  }
  void wait_for_bus() const { DOTCAST_CUDA_CALL(operation_, cudaStreamSynchronize, stream_); }

  const char* operation_;
  cudaStream_t stream_;
  index bytes_;
  std::unique_lock<std::mutex> turn_;
  std::byte* slots_ = nullptr;
};

}  // namespace

void upload(buffer& to, const void* from, std::size_t bytes) {
  const device where = to.where();
  refuse_during_capture("copy to the GPU", where);
  const using_gpu selected(where);
  const std::array target{&to};
  const ordered_work ordered({where, {}, target});
  if (const relay staged("copy", where, from, bytes); staged.is_open())
    return staged.upload(to.data(), static_cast<const std::byte*>(from));
  cudaStream_t stream = current_stream(where);
  DOTCAST_CUDA_CALL("copy", cudaMemcpyAsync, to.data(), from, bytes, cudaMemcpyHostToDevice,
                    stream);
  // CUDA has staged ordinary memory by now, but it reads pinned memory later.
  if (!is_pageable(from)) DOTCAST_CUDA_CALL("copy", cudaStreamSynchronize, stream);
}

void download(const char* operation, void* to, buffer& from, std::ptrdiff_t offset,
              std::size_t bytes) {
  const device where = from.where();
  refuse_during_capture(operation, where);
  const using_gpu selected(where);
  const std::array source{&from};
  const ordered_work ordered({where, source, {}});
  if (const relay staged(operation, where, to, bytes); staged.is_open()) {
    staged.download(static_cast<std::byte*>(to), from.data() + offset);
  } else {
    DOTCAST_CUDA_CALL(operation, cudaMemcpyAsync, to, from.data() + offset, bytes,
                      cudaMemcpyDeviceToHost, current_stream(where));
  }
  wait(operation, where);
}

}  // namespace dotcast::detail::driver
