// Copies between the host and a GPU. CUDA passes ordinary memory through pinned memory on one
// thread, which is several times slower than the bus, so long copies are relayed here on several.
#ifdef __x86_64__
#include <emmintrin.h>
#endif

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

/// The bus moves a slot at a time, and a thread a part of one.
constexpr index slot_bytes = 4 << 20;
constexpr index part_bytes = 256 << 10;
/// So many that neither side waits for a late thread.
constexpr index slot_count = 16;
constexpr index least_relayed_bytes = 32 << 20;
constexpr int most_helpers = 12;

bool is_pageable(const void* on_host) {
  cudaPointerAttributes memory{};
  DOTCAST_CUDA_CALL("copy", cudaPointerGetAttributes, &memory, on_host);
  return memory.type == cudaMemoryTypeUnregistered;
}

/// Ordinary stores would first read what they replace, and leave it in a cache that the bus must
/// then search.
void copy_past_caches(std::byte* to, const std::byte* from, std::size_t bytes) {
#ifdef __x86_64__
  constexpr std::size_t word = sizeof(__m128i);
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % word);
  std::memcpy(to, from, head);
  for (to += head, from += head, bytes -= head; bytes >= word;
       to += word, from += word, bytes -= word) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  }
  _mm_sfence();
#endif
  std::memcpy(to, from, bytes);
}

/// A GPU's pinned slots, with an event for the bus's last work on each.
struct slot_ring {
  std::mutex guard;
  void* memory = nullptr;
  std::array<cudaEvent_t, slot_count> moved{};

  /// False if no memory can be pinned.
  bool prepare(const char* operation) {
    for (cudaEvent_t& event : moved) {
      if (event == nullptr)
        DOTCAST_CUDA_CALL(operation, cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
    }
    if (memory == nullptr && cudaMallocHost(&memory, slot_count * slot_bytes) != cudaSuccess)
      cudaGetLastError();
    return memory != nullptr;
  }

  std::byte* at(index offset) const {
    return static_cast<std::byte*>(memory) + offset % (slot_count * slot_bytes);
  }
};

struct transfer {
  const char* operation;
  std::byte* to;
  const std::byte* from;
  index bytes;
  cudaMemcpyKind direction;
};

/// One transfer, which goes round the ring a slot's worth at a time. The calling thread drives the
/// bus. Its helpers stay awake, since waking those of the pool would take as long as a part.
class relay {
 public:
  relay(const transfer& job, const slot_ring& ring, cudaStream_t stream)
      : job_(job),
        ring_(ring),
        stream_(stream),
        is_upload_(job.direction == cudaMemcpyHostToDevice),
        copied_(static_cast<std::size_t>(divide_up(job.bytes, slot_bytes))),
        open_(is_upload_ ? slot_count * slot_bytes : 0) {}

  void run() {
    DOTCAST_CUDA_CALL(job_.operation, cudaStreamSynchronize, stream_);
    std::vector<std::jthread> helpers;
    for (index sent = 0, landed = 0; landed < std::ssize(copied_);) {
      if (may_send(sent)) {
        send(sent++);
      } else if (landed < sent && has_landed(landed)) {
        ++landed;
        open_ += slot_bytes;
      } else if (std::ssize(helpers) < std::min(thread_count() - 1, most_helpers)) {
        helpers.emplace_back([this](const std::stop_token& token) { copy_parts(token); });
      } else if (std::ssize(helpers) < most_helpers) {
        try_copy_part();
      }
    }
    copy_parts({});
    for (std::jthread& helper : helpers) helper.join();
  }

 private:
  index length_of(index slot) const { return std::min(slot_bytes, job_.bytes - slot * slot_bytes); }
  bool is_copied(index slot) const { return slot < 0 || copied_[slot] == length_of(slot); }

  /// An upload's slot must be full, and a download's emptied of its last round.
  bool may_send(index slot) const {
    return slot < std::ssize(copied_) && is_copied(is_upload_ ? slot : slot - slot_count);
  }

  void send(index slot) const {
    const index offset = slot * slot_bytes;
    DOTCAST_CUDA_CALL(job_.operation, cudaMemcpyAsync,
                      is_upload_ ? job_.to + offset : ring_.at(offset),
                      is_upload_ ? ring_.at(offset) : job_.from + offset,
                      static_cast<std::size_t>(length_of(slot)), job_.direction, stream_);
    DOTCAST_CUDA_CALL(job_.operation, cudaEventRecord, ring_.moved[slot % slot_count], stream_);
  }

  bool has_landed(index slot) const {
    const cudaError_t status = cudaEventQuery(ring_.moved[slot % slot_count]);
    if (status != cudaErrorNotReady) check(status, job_.operation, "cudaEventQuery");
    return status == cudaSuccess;
  }

  void try_copy_part() {
    index offset = taken_;
    if (offset >= std::min<index>(open_, job_.bytes)) return std::this_thread::yield();
    if (!taken_.compare_exchange_strong(offset, offset + part_bytes)) return;
    const index bytes = std::min(part_bytes, job_.bytes - offset);
    copy_past_caches(is_upload_ ? ring_.at(offset) : job_.to + offset,
                     is_upload_ ? job_.from + offset : ring_.at(offset),
                     static_cast<std::size_t>(bytes));
    copied_[offset / slot_bytes] += bytes;
  }

  void copy_parts(const std::stop_token& token) {
    while (taken_ < job_.bytes && !token.stop_requested()) try_copy_part();
  }

  transfer job_;
  const slot_ring& ring_;
  cudaStream_t stream_;
  bool is_upload_;
  /// The bytes that threads have copied of each slot's worth.
  std::vector<std::atomic<index>> copied_;
  /// Threads have taken the bytes before `taken_`, and may go on up to `open_`.
  std::atomic<index> taken_ = 0, open_;
};

/// False if the transfer is best left to CUDA.
bool try_relay(const transfer& job, device where, const void* on_host) {
  if (job.bytes < least_relayed_bytes || !is_pageable(on_host)) return false;
  static auto* const of_each_gpu = new std::array<slot_ring, max_gpus>;
  slot_ring& ring = (*of_each_gpu)[static_cast<std::size_t>(where.ordinal())];
  // Its holder may be waiting for a stream that waits for this thread.
  const std::unique_lock turn(ring.guard, std::try_to_lock);
  const outside_capture allowed;
  if (!turn.owns_lock() || !ring.prepare(job.operation)) return false;
  relay(job, ring, current_stream(where)).run();
  return true;
}

}  // namespace

void upload(buffer& to, const void* from, std::size_t bytes) {
  const device where = to.where();
  refuse_during_capture("copy to the GPU", where);
  const using_gpu selected(where);
  const std::array target{&to};
  const ordered_work ordered({where, {}, target});
  const transfer job{"copy", to.data(), static_cast<const std::byte*>(from),
                     static_cast<index>(bytes), cudaMemcpyHostToDevice};
  if (try_relay(job, where, from)) return;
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
  const transfer job{operation, static_cast<std::byte*>(to), from.data() + offset,
                     static_cast<index>(bytes), cudaMemcpyDeviceToHost};
  if (!try_relay(job, where, to)) {
    DOTCAST_CUDA_CALL(operation, cudaMemcpyAsync, to, job.from, bytes, job.direction,
                      current_stream(where));
  }
  wait(operation, where);
}

}  // namespace dotcast::detail::driver
