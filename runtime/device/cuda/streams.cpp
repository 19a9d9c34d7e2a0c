// Stream scopes, the order of work between streams, and graph capture.
#include <atomic>
#include <utility>
#include <vector>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/cuda/calls.hpp"
#include "dotcast/runtime/device/stream.hpp"

namespace dotcast {
namespace detail {

stream_state::~stream_state() {
  if (finished != nullptr) cudaEventDestroy(finished);
}

namespace driver {
namespace {

thread_local std::shared_ptr<stream_state>* innermost_scope = nullptr;

/// Until there is a scope, all work is on the default stream and needs no ordering.
std::atomic<bool> has_had_scope = false;

struct shared_state {
  /// Guards every buffer's last_stream and every stream's is_open.
  std::mutex ordering;
  std::mutex deferring;
  std::vector<std::function<void()>> deferred;
  std::atomic<bool> has_deferred = false;
};

shared_state& shared() {
  static auto* const state = new shared_state;
  return *state;
}

/// Null for the default stream.
const std::shared_ptr<stream_state>* scope_for(device where) {
  const std::shared_ptr<stream_state>* scope = innermost_scope;
  while (scope != nullptr && (*scope)->ordinal != where.ordinal()) scope = (*scope)->outer;
  return scope;
}

bool is_being_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  DOTCAST_CUDA_CALL("stream_scope", cudaStreamIsCapturing, stream, &status);
  return status != cudaStreamCaptureStatusNone;
}

cudaEvent_t make_event() {
  cudaEvent_t event = nullptr;
  DOTCAST_CUDA_CALL("stream_scope", cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
  return event;
}

void follow(cudaStream_t later, cudaStream_t earlier) {
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> event(make_event(),
                                                                       cudaEventDestroy);
  DOTCAST_CUDA_CALL("stream_scope", cudaEventRecord, event.get(), earlier);
  DOTCAST_CUDA_CALL("stream_scope", cudaStreamWaitEvent, later, event.get(), 0);
}

/// A graph may be replayed after the arrays that it was captured from have gone.
void keep_alive_in_graph(buffer& memory, cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  DOTCAST_CUDA_CALL("capture", cudaStreamGetCaptureInfo, stream, &status, nullptr, &graph);
  auto kept = std::make_unique<std::shared_ptr<buffer>>(memory.shared_from_this());
  const cudaHostFn_t let_go = [](void* pointer) {
    defer([pointer] { delete static_cast<std::shared_ptr<buffer>*>(pointer); });
  };
  cudaUserObject_t object = nullptr;
  DOTCAST_CUDA_CALL("capture", cudaUserObjectCreate, &object, kept.release(), let_go, 1,
                    cudaUserObjectNoDestructorSync);
  DOTCAST_CUDA_CALL("capture", cudaGraphRetainUserObject, graph, object, 1,
                    cudaGraphUserObjectMove);
}

}  // namespace

cudaStream_t current_stream(device where) {
  const auto* scope = scope_for(where);
  return scope == nullptr ? cudaStreamLegacy : (*scope)->handle;
}

bool is_capturing(device where) {
  const auto* scope = scope_for(where);
  return scope != nullptr && is_being_captured((*scope)->handle);
}

void refuse_during_capture(const char* operation, device where) {
  if (!is_capturing(where)) return;
  fail<device_error>(operation,
                     "this call waits for the GPU, which it cannot while a CUDA graph is being "
                     "captured. Move it out of the capture; to reduce, pass dc::on_device.");
}

void adopt(buffer& memory) {
  if (const auto* scope = scope_for(memory.where())) memory.last_stream = *scope;
}

void follow_last_stream(buffer& memory) {
  if (!has_had_scope.load(std::memory_order_relaxed)) return;
  const auto* scope = scope_for(memory.where());
  const std::lock_guard lock(shared().ordering);
  const stream_state* last = memory.last_stream.get();
  if (last == (scope == nullptr ? nullptr : scope->get())) return;

  const using_gpu selected(memory.where());
  cudaStream_t now = current_stream(memory.where());
  if (last == nullptr) {
    follow(now, cudaStreamLegacy);
  } else if (!last->is_open) {
    DOTCAST_CUDA_CALL("stream_scope", cudaStreamWaitEvent, now, last->finished, 0);
  } else if (!is_being_captured(last->handle)) {
    follow(now, last->handle);
  }
  memory.last_stream = scope == nullptr ? nullptr : *scope;
}

void use(buffer& memory) {
  if (!is_capturing(memory.where())) return follow_last_stream(memory);
  keep_alive_in_graph(memory, current_stream(memory.where()));
  const std::lock_guard lock(shared().ordering);
  adopt(memory);
}

void defer(std::function<void()> action) {
  const std::lock_guard lock(shared().deferring);
  shared().deferred.push_back(std::move(action));
  shared().has_deferred = true;
}

void run_deferred() {
  if (!shared().has_deferred.load(std::memory_order_relaxed)) return;
  std::vector<std::function<void()>> actions;
  {
    const std::lock_guard lock(shared().deferring);
    actions.swap(shared().deferred);
    shared().has_deferred = false;
  }
  for (const auto& action : actions) action();
}

}  // namespace driver
}  // namespace detail

stream_scope::stream_scope(CUstream_st* stream) : state_(std::make_shared<detail::stream_state>()) {
  using namespace detail::driver;
  state_->handle = stream;
  gpu();  // Throws the clear error where there is none.
  const bool is_captured = is_being_captured(stream);
  if (is_captured) {
    DOTCAST_CUDA_CALL("stream_scope", cudaGetDevice, &state_->ordinal);
  } else {
    DOTCAST_CUDA_CALL("stream_scope", cudaStreamGetDevice, stream, &state_->ordinal);
  }
  const using_gpu selected(state_->ordinal);
  state_->finished = make_event();
  // A capture cannot wait for other streams, so one that starts in this scope is ordered now.
  const device where = gpu(state_->ordinal);
  if (!is_captured && !is_capturing(where)) follow(stream, current_stream(where));
  has_had_scope = true;
  state_->outer = std::exchange(innermost_scope, &state_);
}

stream_scope::~stream_scope() {
  using namespace detail::driver;
  innermost_scope = state_->outer;
  const std::lock_guard lock(shared().ordering);
  state_->is_open = false;
  ignoring_errors([&] {
    if (is_being_captured(state_->handle)) return;
    const using_gpu selected(state_->ordinal);
    DOTCAST_CUDA_CALL("stream_scope", cudaEventRecord, state_->finished, state_->handle);
  });
}

}  // namespace dotcast
