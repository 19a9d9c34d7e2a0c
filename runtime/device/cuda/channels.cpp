// Waiting, and what kernels have to say by then: faults, printed lines and host results.
#include "dotcast/runtime/device/cuda/channels.hpp"

#include <array>
#include <atomic>
#include <cstddef>
#include <utility>
#include <vector>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/cuda/streams.hpp"
#include "dotcast/runtime/device/print.hpp"

namespace dotcast::detail {

/// One thread's memory for hearing from one GPU. It passes to a later thread when this one ends.
struct thread_link {
  struct pinned {
    mailbox mail;
    alignas(64) std::byte result[4096];
  };

  device where;
  pinned* on_host = nullptr;
  channel* on_gpu = nullptr;
  std::uint64_t last_ticket = 0;
  std::atomic<std::uint64_t> last_settled = 0;
  /// Other threads' operations whose results this thread has used since it last waited.
  std::vector<ticket_range> watched{};
  /// Any thread may take faults from the mailbox.
  std::mutex taking{};
};

namespace driver {
namespace {

struct spare_links {
  std::mutex guard;
  std::vector<thread_link*> links;
  std::atomic<bool> has_any = false;
};

spare_links& spares() {
  static auto* const state = new spare_links;
  return *state;
}

thread_local std::array<thread_link*, max_gpus> own_links{};

thread_link*& link_slot(device where) {
  return own_links[static_cast<std::size_t>(where.ordinal())];
}

/// Changes a channel on a stream that no capture involves.
template <class Queue>
void on_side_stream(const Queue& queue) {
  cudaStream_t stream = nullptr;
  DOTCAST_CUDA_CALL("wait", cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  const std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> owned(stream, cudaStreamDestroy);
  queue(stream);
  DOTCAST_CUDA_CALL("wait", cudaStreamSynchronize, stream);
}

template <class T>
T read_field(const T* on_gpu) {
  T value{};
  DOTCAST_CUDA_CALL("print", cudaMemcpy, &value, on_gpu, sizeof(T), cudaMemcpyDeviceToHost);
  return value;
}

void show_printed(const thread_link& line) {
  if (line.on_host->mail.has_printed == 0) return;
  DOTCAST_CUDA_CALL("wait", cudaDeviceSynchronize);  // Other streams may still be writing.
  channel* const on_gpu = line.on_gpu;
  std::vector<std::byte> lines(read_field(&on_gpu->bytes_kept));
  DOTCAST_CUDA_CALL("print", cudaMemcpy, lines.data(), on_gpu->printed, lines.size(),
                    cudaMemcpyDeviceToHost);
  write_printed(lines, read_field(&on_gpu->lines_dropped));
  line.on_host->mail.has_printed = 0;
  on_side_stream([&](cudaStream_t stream) {
    for (auto* count : {&on_gpu->bytes_asked, &on_gpu->bytes_kept, &on_gpu->lines_dropped})
      DOTCAST_CUDA_CALL("print", cudaMemsetAsync, count, 0, sizeof(*count), stream);
  });
}

bool has_faults(const thread_link& line) {
  return std::atomic_ref(line.on_host->mail.has_faults).load() != 0;
}

/// Removes the faults of some operations, and gives the earliest.
fault take_faults(const ticket_range& range) {
  thread_link& line = *range.issuer;
  const std::lock_guard lock(line.taking);
  auto& posts = line.on_host->mail.faults;
  std::vector<posted_fault*> taken;
  posted_fault earliest{};
  for (posted_fault& post : posts) {
    const std::uint64_t ticket = std::atomic_ref(post.ticket).load();
    if (ticket < range.first || ticket > range.last) continue;
    if (taken.empty() || ticket < earliest.ticket) earliest = post;
    taken.push_back(&post);
  }
  if (taken.empty()) return {};
  DOTCAST_CUDA_CALL("wait", cudaDeviceSynchronize);  // A kernel that still ran would post again.
  on_side_stream([&](cudaStream_t stream) {
    for (posted_fault* post : taken) {
      *post = {};
      DOTCAST_CUDA_CALL("wait", cudaMemsetAsync, line.on_gpu->is_claimed + (post - posts), 0,
                        sizeof(int), stream);
    }
  });
  return earliest.found;
}

/// Prints what a link holds, and takes all its faults. No other thread may be launching with it.
fault collect(thread_link& line) {
  show_printed(line);
  if (!has_faults(line)) return {};
  DOTCAST_CUDA_CALL("wait", cudaDeviceSynchronize);  // Other streams may still be writing.
  const fault found = take_faults({&line, 1, line.last_ticket});
  std::atomic_ref(line.on_host->mail.has_faults).store(0);
  return found;
}

void report(device where) {
  fault found;
  const auto keep_first = [&](const fault& next) {
    if (found.kind == fault_kind::none) found = next;
  };
  if (thread_link* own = link_slot(where)) {
    // These came first, and may have caused this thread's own.
    for (const ticket_range& range : std::exchange(own->watched, {})) {
      if (has_faults(*range.issuer)) keep_first(take_faults(range));
    }
    keep_first(collect(*own));
    if (!has_had_scope()) own->last_settled.store(own->last_ticket, std::memory_order_relaxed);
  }
  // What a thread left behind is reported to whichever waits next.
  if (spares().has_any) {
    const std::lock_guard lock(spares().guard);
    for (thread_link* left : spares().links) {
      if (found.kind == fault_kind::none && left->where == where) found = collect(*left);
    }
  }
  if (found.kind != fault_kind::none) throw_fault(found);
}

struct thread_exit {
  ~thread_exit() {
    for (thread_link*& line : own_links) {
      if (line == nullptr) continue;
      // Lines that were printed but never waited for must not be lost.
      ignoring_errors([&] {
        if (line->on_gpu == nullptr) return;
        const using_gpu selected(line->where);
        DOTCAST_CUDA_CALL("wait", cudaStreamSynchronize, cudaStreamLegacy);
        show_printed(*line);
      });
      line->watched.clear();
      const std::lock_guard lock(spares().guard);
      spares().links.push_back(std::exchange(line, nullptr));
      spares().has_any = true;
    }
  }
};

thread_link* take_link(device where) {
  {
    const std::lock_guard lock(spares().guard);
    std::vector<thread_link*>& links = spares().links;
    for (thread_link*& spare : links) {
      if (spare->where != where) continue;
      thread_link* taken = std::exchange(spare, links.back());
      links.pop_back();
      return taken;
    }
  }
  const using_gpu selected(where);
  const outside_capture allowed;
  void* memory = nullptr;
  DOTCAST_CUDA_CALL("wait", cudaHostAlloc, &memory, sizeof(thread_link::pinned),
                    cudaHostAllocMapped);
  return new thread_link{where, new (memory) thread_link::pinned{}};
}

thread_link& own_link(device where) {
  thread_link*& line = link_slot(where);
  if (line == nullptr) {
    line = take_link(where);
    thread_local const thread_exit hand_over;
  }
  return *line;
}

channel* make_channel(const thread_link& line) {
  const using_gpu selected(line.where);
  const outside_capture allowed;
  void* memory = nullptr;
  DOTCAST_CUDA_CALL("launch", cudaMalloc, &memory, sizeof(channel));
  auto* const made = static_cast<channel*>(memory);
  const mailbox* const mail = &line.on_host->mail;
  on_side_stream([&](cudaStream_t stream) {
    DOTCAST_CUDA_CALL("launch", cudaMemsetAsync, made, 0, offsetof(channel, printed), stream);
    DOTCAST_CUDA_CALL("launch", cudaMemcpyAsync, &made->to_host, &mail, sizeof(void*),
                      cudaMemcpyHostToDevice, stream);
  });
  return made;
}

}  // namespace

channel_ref next_channel(device where) {
  thread_link& line = own_link(where);
  if (line.on_gpu == nullptr) line.on_gpu = make_channel(line);
  return {line.on_gpu, ++line.last_ticket};
}

ticket_range range_of(device where, channel_ref to_host) {
  return {link_slot(where), to_host.ticket, to_host.ticket};
}

bool is_settled(const ticket_range& range) {
  return range.last <= range.issuer->last_settled.load(std::memory_order_relaxed);
}

void watch(device where, std::span<const ticket_range> ranges) {
  for (const ticket_range& range : ranges) {
    if (range.issuer != link_slot(where)) include(own_link(where).watched, range);
  }
}

void* result_area(const char* operation, device where, std::size_t bytes) {
  refuse_during_capture(operation, where);
  if (bytes > sizeof(thread_link::pinned::result)) {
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

}  // namespace driver
}  // namespace dotcast::detail
