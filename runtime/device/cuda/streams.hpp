// The streams that scopes have named, and what must be put off while one is being captured.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "dotcast/runtime/device/cuda/calls.hpp"

namespace dotcast::detail {

struct graph_array;

/// Shared by all scopes on one stream. It outlives them in the arrays that were used there.
struct stream_state {
  cudaStream_t handle = nullptr;
  device where;
  /// Set for cudaStreamPerThread, which is another stream in every other thread.
  std::thread::id owner;
  /// Recorded when a scope ends, after which the user may destroy the stream.
  cudaEvent_t finished = nullptr;
  int open_scopes = 0;
  /// What the graphs that were captured here read and write.
  std::vector<const graph_array*> graph_arrays;

  ~stream_state();
};

namespace driver {

/// Null for the default stream.
using stream_ref = std::shared_ptr<stream_state>;

/// Guards every stream_state, and every buffer's history.
std::mutex& history_guard();

/// Until there is a scope, all work is on the default stream and needs no ordering.
bool has_had_scope();

const stream_ref& scoped_stream(device where);
cudaStream_t current_stream(device where);
bool is_capturing(device where);
void refuse_during_capture(const char* operation, device where);

/// Makes `later` wait for what `earlier` has been given so far. That is impossible, and the result
/// false, while `earlier` is being captured. These two need the history_guard.
bool follow(device where, const stream_ref& later, const stream_ref& earlier);
/// Whether the stream's scopes have ended, and their work with them.
bool is_spent(const stream_ref& stream);

/// Puts off what cannot be done during a capture, or on CUDA's own threads.
void defer(std::function<void()> action);
void run_deferred();

}  // namespace driver
}  // namespace dotcast::detail
