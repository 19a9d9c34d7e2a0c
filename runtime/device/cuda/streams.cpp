#include "dotcast/runtime/device/cuda/streams.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/cuda/ordering.hpp"
#include "dotcast/runtime/device/stream.hpp"

namespace dotcast {
namespace detail {

/// Belongs to the thread that opened it, since scopes may end in any order and in any thread.
struct scope_entry {
  driver::stream_ref stream;
  scope_entry* outer = nullptr;
  std::atomic<bool> is_open = true;
};

stream_state::~stream_state() {
  if (finished == nullptr) return;
  driver::ignoring_errors([&] {
    const driver::using_gpu selected(where);
    cudaEventDestroy(finished);
  });
}

namespace driver {
namespace {

thread_local scope_entry* innermost_scope = nullptr;
std::atomic<bool> has_opened_scope = false;

struct shared_state {
  const stream_ref default_stream;
  std::mutex histories;
  std::vector<std::weak_ptr<stream_state>> streams;
  std::mutex deferring;
  std::vector<std::function<void()>> deferred;
  std::atomic<bool> has_deferred = false;
};

shared_state& shared() {
  static auto* const state = new shared_state{};
  return *state;
}

void forget_ended_scopes() {
  for (scope_entry** next = &innermost_scope; *next != nullptr;) {
    if ((*next)->is_open) {
      next = &(*next)->outer;
    } else {
      delete std::exchange(*next, (*next)->outer);
    }
  }
}

/// The default stream waits for every thread's own, so it stands in for those of other threads.
cudaStream_t handle_of(const stream_ref& stream) {
  if (stream == nullptr) return cudaStreamLegacy;
  const bool is_foreign =
      stream->handle == cudaStreamPerThread && stream->owner != std::this_thread::get_id();
  return is_foreign ? cudaStreamLegacy : stream->handle;
}

bool is_being_captured(device where, const stream_ref& stream) {
  const using_gpu selected(where);
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const cudaError_t status = cudaStreamIsCapturing(handle_of(stream), &capture);
  if (status == cudaErrorStreamCaptureImplicit) {
    cudaGetLastError();
    return true;
  }
  check(status, "stream_scope", "cudaStreamIsCapturing");
  return capture != cudaStreamCaptureStatusNone;
}

bool is_any_scope_capturing() {
  const std::lock_guard lock(history_guard());
  return std::ranges::any_of(shared().streams, [](const std::weak_ptr<stream_state>& each) {
    const stream_ref stream = each.lock();
    return stream != nullptr && stream->open_scopes > 0 && is_being_captured(stream->where, stream);
  });
}

cudaEvent_t make_event() {
  cudaEvent_t event = nullptr;
  DOTCAST_CUDA_CALL("stream_scope", cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
  return event;
}

/// libcuda can deadlock if a thread ends with work in its cudaStreamPerThread, as 580 does.
void finish_own_stream_at_exit(device where) {
  struct own_streams {
    std::vector<device> gpus;

    ~own_streams() {
      for (const device each : gpus) {
        ignoring_errors([&] {
          const using_gpu selected(each);
          const outside_capture allowed;
          DOTCAST_CUDA_CALL("stream_scope", cudaStreamSynchronize, cudaStreamPerThread);
        });
      }
    }
  };
  thread_local own_streams used;
  if (std::ranges::count(used.gpus, where) == 0) used.gpus.push_back(where);
}

stream_ref state_of(cudaStream_t handle, device where) {
  const auto owner = handle == cudaStreamPerThread ? std::this_thread::get_id() : std::thread::id();
  std::erase_if(shared().streams, [](const auto& each) { return each.expired(); });
  for (const auto& each : shared().streams) {
    stream_ref known = each.lock();
    if (known && known->handle == handle && known->where == where && known->owner == owner)
      return known;
  }
  auto made = std::make_shared<stream_state>();
  made->handle = handle;
  made->where = where;
  made->owner = owner;
  made->finished = make_event();
  shared().streams.push_back(made);
  return made;
}

}  // namespace

std::mutex& history_guard() { return shared().histories; }

bool has_had_scope() { return has_opened_scope; }

const stream_ref& scoped_stream(device where) {
  for (const scope_entry* scope = innermost_scope; scope != nullptr; scope = scope->outer) {
    if (scope->is_open && scope->stream->where == where) return scope->stream;
  }
  return shared().default_stream;
}

cudaStream_t current_stream(device where) {
  return innermost_scope == nullptr ? cudaStreamLegacy : handle_of(scoped_stream(where));
}

bool is_capturing(device where) {
  if (innermost_scope == nullptr) return false;
  const stream_ref& stream = scoped_stream(where);
  return stream != nullptr && is_being_captured(where, stream);
}

void refuse_during_capture(const char* operation, device where) {
  if (!is_capturing(where)) return;
  fail<device_error>(operation,
                     "this call waits for the GPU, which it cannot while a CUDA graph is being "
                     "captured. Move it out of the capture; to reduce, pass dc::on_device.");
}

bool follow(device where, const stream_ref& later, const stream_ref& earlier) {
  const using_gpu selected(where);
  if (earlier != nullptr && earlier->open_scopes == 0) {
    DOTCAST_CUDA_CALL("stream_scope", cudaStreamWaitEvent, handle_of(later), earlier->finished, 0);
    return true;
  }
  if (is_being_captured(where, earlier)) return false;
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> event(make_event(),
                                                                       cudaEventDestroy);
  DOTCAST_CUDA_CALL("stream_scope", cudaEventRecord, event.get(), handle_of(earlier));
  DOTCAST_CUDA_CALL("stream_scope", cudaStreamWaitEvent, handle_of(later), event.get(), 0);
  return true;
}

bool is_spent(const stream_ref& stream) {
  if (stream == nullptr || stream->open_scopes > 0) return false;
  const using_gpu selected(stream->where);
  const outside_capture allowed;
  return cudaEventQuery(stream->finished) == cudaSuccess;
}

void defer(std::function<void()> action) {
  const std::lock_guard lock(shared().deferring);
  shared().deferred.push_back(std::move(action));
  shared().has_deferred = true;
}

void run_deferred() {
  // Some actions wait for the whole GPU, which would spoil any thread's capture.
  if (!shared().has_deferred.load(std::memory_order_relaxed) || is_any_scope_capturing()) return;
  std::vector<std::function<void()>> actions;
  {
    const std::lock_guard lock(shared().deferring);
    actions.swap(shared().deferred);
    shared().has_deferred = false;
  }
  for (const auto& action : actions) ignoring_errors(std::cref(action));
}

}  // namespace driver
}  // namespace detail

stream_scope::stream_scope(CUstream_st* handle) {
  using namespace detail::driver;
  gpu();  // Throws the clear error where there is none.
  const device where = device_of(handle);
  const using_gpu selected(where);
  if (handle == cudaStreamPerThread) finish_own_stream_at_exit(where);
  const std::lock_guard lock(history_guard());
  has_opened_scope = true;
  const stream_ref stream = state_of(handle, where);
  // A capture cannot wait for other streams, so one that starts in this scope is ordered now.
  if (!is_being_captured(where, stream)) {
    // The handle may have been that of a stream which was destroyed with work in it.
    DOTCAST_CUDA_CALL("stream_scope", cudaStreamWaitEvent, handle, stream->finished, 0);
    follow(where, stream, scoped_stream(where));
    prepare_replays(stream);
  }
  entry_ = new detail::scope_entry{stream, innermost_scope};
  innermost_scope = entry_;
  ++stream->open_scopes;
}

stream_scope::~stream_scope() {
  using namespace detail::driver;
  const std::lock_guard lock(history_guard());
  const stream_ref& stream = entry_->stream;
  --stream->open_scopes;
  ignoring_errors([&] {
    const using_gpu selected(stream->where);
    if (is_being_captured(stream->where, stream)) return;
    DOTCAST_CUDA_CALL("stream_scope", cudaEventRecord, stream->finished, handle_of(stream));
  });
  entry_->is_open = false;
  forget_ended_scopes();
}

}  // namespace dotcast
