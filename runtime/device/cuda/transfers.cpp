// Copies between the host and a GPU. CUDA passes ordinary memory through pinned memory on one
// thread, which is several times slower than the bus, so long copies are relayed here on several.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

#include "dotcast/runtime/device/cuda/ordering.hpp"
#include "dotcast/runtime/device/threads.hpp"

namespace dotcast::detail::driver {
namespace {

constexpr index slot_bytes = 16 << 20;

bool is_pageable(const void* on_host) {
  cudaPointerAttributes memory{};
  DOTCAST_CUDA_CALL("copy", cudaPointerGetAttributes, &memory, on_host);
  return memory.type == cudaMemoryTypeUnregistered;
}

/// Threads that copy together. They stay awake between copies: waking those of the pool again for
/// each slot would take as long as the copy.
class copying_crew {
 public:
  copying_crew() {
    constexpr int most = slot_bytes / part_bytes;
    for (int helper = 1; helper < std::min(thread_count(), most); ++helper) {
      helpers_.emplace_back([this](const std::stop_token& token) {
        while (!token.stop_requested()) {
          if (!take_part()) std::this_thread::yield();
        }
      });
    }
  }

  void copy(std::byte* to, const std::byte* from, index bytes) {
    to_ = to;
    from_ = from;
    bytes_ = bytes;
    unfinished_ = divide_up(bytes, part_bytes);
    untaken_ = divide_up(bytes, part_bytes);
    while (unfinished_ > 0) {
      if (!take_part()) std::this_thread::yield();
    }
  }

 private:
  static constexpr index part_bytes = 1 << 20;

  bool take_part() {
    index left = untaken_;
    if (left == 0 || !untaken_.compare_exchange_strong(left, left - 1)) return false;
    const index start = (left - 1) * part_bytes;
    std::memcpy(to_ + start, from_ + start,
                static_cast<std::size_t>(std::min(part_bytes, bytes_ - start)));
    --unfinished_;
    return true;
  }

  std::byte* to_ = nullptr;
  const std::byte* from_ = nullptr;
  index bytes_ = 0;
  std::atomic<index> untaken_ = 0, unfinished_ = 0;
  std::vector<std::jthread> helpers_;
};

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
    wait_for_bus();
    copying_crew crew;
    for (index first = 0; first < bytes_; first += slot_bytes) {
      crew.copy(slot_at(first), from + first, length_at(first));
      wait_for_bus();
      send(to + first, slot_at(first), length_at(first), cudaMemcpyHostToDevice);
    }
    wait_for_bus();
  }

  void download(std::byte* to, const std::byte* from) const {
    const auto fetch = [&](index first) {
      send(slot_at(first), from + first, length_at(first), cudaMemcpyDeviceToHost);
    };
    wait_for_bus();
    fetch(0);
    copying_crew crew;
    for (index first = 0; first < bytes_; first += slot_bytes) {
      wait_for_bus();
      if (first + slot_bytes < bytes_) fetch(first + slot_bytes);
      crew.copy(to + first, slot_at(first), length_at(first));
    }
  }

 private:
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
