// Lets a thread put dotcast's GPU work on a stream of its own.
#pragma once

struct CUstream_st;

namespace dotcast {
namespace detail {
struct scope_entry;
}

/// While one lives, this thread's work on the stream's GPU goes to that stream. Of several, the
/// newest holds; they may end in any order.
class stream_scope {
 public:
  explicit stream_scope(CUstream_st* handle);
  ~stream_scope();

  stream_scope(const stream_scope&) = delete;
  stream_scope& operator=(const stream_scope&) = delete;

 private:
  detail::scope_entry* entry_ = nullptr;
};

}  // namespace dotcast
