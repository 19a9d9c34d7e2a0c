// Waiting, and what kernels have to say by then: faults, printed lines and host results.
#include <array>
#include <atomic>
#include <cstddef>
#include <utility>
#include <vector>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/cuda/calls.hpp"
#include "dotcast/runtime/device/print.hpp"

namespace dotcast::detail::driver {
namespace {

constexpr std::size_t result_capacity = 4096;

/// One thread's memory for hearing from one GPU. It passes to a later thread when this one ends.
struct link {
  struct pinned {
    mailbox mail;
    alignas(64) std::byte result[result_capacity];
  };

  device where;
  pinned* on_host = nullptr;
  channel* on_gpu = nullptr;
};

struct spare_links {
  std::mutex guard;
  std::vector<link*> links;
  std::atomic<bool> has_any = false;
};

spare_links& spares() {
  static auto* const state = new spare_links;
  return *state;
}

thread_local std::array<link*, max_gpus> own_links{};

/// Writes a channel's fields, all but the printed bytes, on a stream that no capture involves.
void reset(const link& line) {
  constexpr std::size_t head_size = offsetof(channel, printed);
  std::array<std::byte, head_size> head{};
  const mailbox* mail = &line.on_host->mail;
  std::memcpy(head.data() + offsetof(channel, to_host), &mail, sizeof(void*));
  line.on_host->mail = {};
  cudaStream_t stream = nullptr;
  DOTCAST_CUDA_CALL("wait", cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  const std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> owned(stream, cudaStreamDestroy);
  DOTCAST_CUDA_CALL("wait", cudaMemcpyAsync, line.on_gpu, head.data(), head_size,
                    cudaMemcpyHostToDevice, stream);
  DOTCAST_CUDA_CALL("wait", cudaStreamSynchronize, stream);
}

template <class T>
T read_field(const link& line, std::size_t offset) {
  T value{};
  DOTCAST_CUDA_CALL("print", cudaMemcpy, &value, reinterpret_cast<std::byte*>(line.on_gpu) + offset,
                    sizeof(T), cudaMemcpyDeviceToHost);
  return value;
}

void show_printed(const link& line) {
  std::vector<std::byte> lines(read_field<unsigned long long>(line, offsetof(channel, bytes_kept)));
  DOTCAST_CUDA_CALL("print", cudaMemcpy, lines.data(), line.on_gpu->printed, lines.size(),
                    cudaMemcpyDeviceToHost);
  write_printed(lines, read_field<unsigned long long>(line, offsetof(channel, lines_dropped)));
}

/// Prints what the link holds, and gives its fault.
fault collect(const link& line) {
  const mailbox& mail = line.on_host->mail;
  if (mail.first_fault.kind == fault_kind::none && mail.has_printed == 0) return {};
  const using_gpu selected(line.where);
  DOTCAST_CUDA_CALL("wait", cudaDeviceSynchronize);  // Other streams may still be writing.
  const fault found = mail.first_fault;
  if (mail.has_printed != 0) show_printed(line);
  reset(line);
  return found;
}

void report(device where) {
  fault found;
  if (const link* own = own_links[static_cast<std::size_t>(where.ordinal())]) found = collect(*own);
  // What a thread left behind is reported to whichever waits next.
  if (spares().has_any) {
    const std::lock_guard lock(spares().guard);
    for (const link* left : spares().links) {
      if (found.kind == fault_kind::none && left->where == where) found = collect(*left);
    }
  }
  if (found.kind != fault_kind::none) throw_fault(found);
}

struct thread_exit {
  ~thread_exit() {
    for (link*& line : own_links) {
      if (line == nullptr) continue;
      // Lines that were printed but never waited for must not be lost.
      ignoring_errors([&] {
        if (line->on_gpu == nullptr) return;
        const using_gpu selected(line->where);
        DOTCAST_CUDA_CALL("wait", cudaStreamSynchronize, cudaStreamLegacy);
        if (line->on_host->mail.has_printed != 0) line->on_host->mail.first_fault = collect(*line);
      });
      const std::lock_guard lock(spares().guard);
      spares().links.push_back(std::exchange(line, nullptr));
      spares().has_any = true;
    }
  }
};

link* take_link(device where) {
  {
    const std::lock_guard lock(spares().guard);
    std::vector<link*>& links = spares().links;
    for (link*& spare : links) {
      if (spare->where != where) continue;
      link* taken = std::exchange(spare, links.back());
      links.pop_back();
      return taken;
    }
  }
  const using_gpu selected(where);
  const outside_capture allowed;
  void* memory = nullptr;
  DOTCAST_CUDA_CALL("wait", cudaHostAlloc, &memory, sizeof(link::pinned), cudaHostAllocMapped);
  return new link{where, new (memory) link::pinned{}};
}

link& own_link(device where) {
  link*& line = own_links[static_cast<std::size_t>(where.ordinal())];
  if (line == nullptr) {
    line = take_link(where);
    thread_local const thread_exit hand_over;
  }
  return *line;
}

}  // namespace

channel* thread_channel(device where) {
  link& line = own_link(where);
  if (line.on_gpu == nullptr) {
    const using_gpu selected(where);
    const outside_capture allowed;
    void* memory = nullptr;
    DOTCAST_CUDA_CALL("launch", cudaMalloc, &memory, sizeof(channel));
    line.on_gpu = static_cast<channel*>(memory);
    reset(line);
  }
  return line.on_gpu;
}

void* result_area(const char* operation, device where, std::size_t bytes) {
  refuse_during_capture(operation, where);
  if (bytes > result_capacity) {
    fail<memory_error>(operation, "a result of ", bytes, " bytes is too large for a host scalar.");
  }
  return own_link(where).on_host->result;
}

void wait(const char* operation, device where) {
  refuse_during_capture(operation, where);
  const using_gpu selected(where);
  DOTCAST_CUDA_CALL(operation, cudaStreamSynchronize, current_stream(where));
  report(where);
}

void wait_for_all() {
  for (int ordinal = 0; ordinal < max_gpus; ++ordinal) {
    if (!is_used(ordinal)) continue;
    refuse_during_capture("synchronize", gpu(ordinal));
    const using_gpu selected(ordinal);
    DOTCAST_CUDA_CALL("synchronize", cudaDeviceSynchronize);
    run_deferred();
    report(gpu(ordinal));
  }
}

}  // namespace dotcast::detail::driver
