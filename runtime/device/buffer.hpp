// The memory behind an array and its views.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "dotcast/runtime/core/shape.hpp"
#include "dotcast/runtime/device/device.hpp"
#include "dotcast/runtime/device/history.hpp"

namespace dotcast::detail {

class buffer : public std::enable_shared_from_this<buffer> {
 public:
  /// Allocates.
  buffer(device where, std::size_t bytes);
  /// Borrows, and keeps `owner` alive.
  buffer(device where, void* data, std::shared_ptr<const void> owner);
  ~buffer();

  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;

  device where() const { return where_; }
  std::byte* data() const { return data_; }
  bool is_borrowed() const { return owned_bytes_ == 0; }

  /// Changes whenever dotcast writes to the buffer.
  std::uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  // No locked increment: racing writers need only leave a value that is new.
  void note_write() { version_.store(version() + 1, std::memory_order_relaxed); }

  /// The driver keeps this.
  history past;
  /// False for memory that was allocated during a graph's capture, or on a GPU without pools.
  bool is_pooled = true;

 private:
  device where_;
  std::byte* data_ = nullptr;
  /// What malloc gave, within which the data lies.
  void* host_block_ = nullptr;
  std::size_t owned_bytes_ = 0;
  std::shared_ptr<const void> owner_;
  std::atomic<std::uint64_t> version_ = 0;
};

/// Checks the shape, and allocates for an array of it.
std::shared_ptr<buffer> allocate(const char* operation, device where, shape_view shape,
                                 std::size_t element_size);

/// Frees the large block of the host's memory that is kept for the next array.
void release_spare_block();

[[noreturn]] void refuse_host_allocation(std::size_t bytes);

template <class T>
std::vector<T> host_vector(index count) try {
  return std::vector<T>(static_cast<std::size_t>(count));
} catch (const std::bad_alloc&) {
  refuse_host_allocation(sizeof(T) * static_cast<std::size_t>(count));
}

/// Checks that `data` is on `where`, and borrows it.
std::shared_ptr<buffer> borrow(device where, const void* data, shape_view shape,
                               std::size_t element_size, std::size_t alignment,
                               std::shared_ptr<const void> owner);

/// The buffer's memory, made safe to read and write on the current stream.
std::byte* acquire(buffer& memory);

/// Copies from the host to the start of a buffer.
void upload(buffer& to, const void* from, std::size_t bytes);

/// Waits, then copies to the host.
void download(const char* operation, void* to, buffer& from, std::ptrdiff_t offset,
              std::size_t bytes);

}  // namespace dotcast::detail
