// Lets a thread put dotcast's GPU work on a stream of its own.
#pragma once

#include <memory>

struct CUstream_st;

namespace dotcast {
namespace detail {
struct stream_state;
}

/// While one lives, this thread's work on the stream's GPU goes to `stream`. Scopes nest.
class stream_scope {
 public:
  explicit stream_scope(CUstream_st* stream);
  ~stream_scope();

  stream_scope(const stream_scope&) = delete;
  stream_scope& operator=(const stream_scope&) = delete;

 private:
  std::shared_ptr<detail::stream_state> state_;
};

}  // namespace dotcast
