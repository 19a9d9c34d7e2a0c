// All that the runtime asks of CUDA. The files in cuda/ implement it; no_driver.cpp stands in
// when dotcast is built without CUDA. Work goes to the calling thread's current stream.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>

#include "dotcast/runtime/device/buffer.hpp"
#include "dotcast/runtime/device/fault.hpp"
#include "dotcast/runtime/device/kernel.hpp"

namespace dotcast::detail::driver {

struct census {
  int count;
  std::string why_none;
  /// A driver is installed, but CUDA cannot use it.
  bool has_unfit_driver = false;
};

const census& find_gpus();
std::string model_name(device where);
int processor_count(device where);
/// The most bytes of shared memory that a launch may ask for.
int shared_memory_of(device where);

/// The device whose memory `pointer` is, or `expected` if that can use it too.
device home_of(const void* pointer, device expected);

std::byte* allocate(buffer& owner, std::size_t bytes);
void release(buffer& memory, std::size_t bytes) noexcept;
/// Notes that borrowed memory is valid on the current stream.
void adopt(buffer& memory);
/// Lets go of borrowed memory once the work on it is done.
void release_owner(buffer& memory, std::shared_ptr<const void>&& owner) noexcept;
/// Lets go of `kept` once all that the GPU has been given is done, at a later call of dotcast.
void release_when_idle(device where, std::shared_ptr<const void> kept) noexcept;
/// Gives the memory that is kept for reuse back to CUDA.
void release_spare_memory();

/// The buffers of one operation.
struct work {
  device where;
  std::span<buffer* const> reads, writes;
};

/// Makes the current stream wait for conflicting work on others. Gives the channel for kernels that
/// have effects.
channel_ref begin_work(const work& planned, bool has_effects);
/// Once all is queued, makes later work wait for it, whatever other threads did meanwhile.
void end_work(const work& queued) noexcept;
/// Like both, for whatever the user will queue with the buffer's address.
void take_pointer(buffer& memory);

/// Lives while an operation is being queued.
class ordered_work {
 public:
  explicit ordered_work(const work& planned, bool has_effects = false)
      : work_(planned), to_host_(begin_work(planned, has_effects)) {}
  ~ordered_work() { end_work(work_); }

  ordered_work(const ordered_work&) = delete;
  ordered_work& operator=(const ordered_work&) = delete;

  channel_ref to_host() const { return to_host_; }

 private:
  work work_;
  channel_ref to_host_;
};

void clear(device where, void* data, std::size_t bytes);
void upload(buffer& to, const void* from, std::size_t bytes);
void download(const char* operation, void* to, buffer& from, std::ptrdiff_t offset,
              std::size_t bytes);

struct shared_memory_use {
  std::size_t bytes = 0;
  /// The share of a multiprocessor's memory to leave to it rather than to the L1 cache, or 0 for
  /// as much as the most blocks can use.
  int percent = 0;
};

struct launch_shape {
  index blocks;
  shared_memory_use shared{};
  /// Whether all blocks must run at once, because they wait for one another.
  bool is_cooperative = false;
};

/// The most blocks of a cooperative launch: 0 if the GPU has none.
int cooperative_blocks(device where, kernel_finder kernel, std::size_t shared_bytes);

void launch(const char* operation, device where, kernel_finder kernel, launch_shape shape,
            std::initializer_list<const void*> arguments);

struct kernel_facts {
  int registers;
  int local_bytes;
  double occupancy;
};

kernel_facts describe(device where, kernel_finder kernel);

/// Host memory of this thread that a kernel can write a result to.
void* result_area(const char* operation, device where, std::size_t bytes);

/// Both print what kernels printed, and throw the first fault that they found.
void wait(const char* operation, device where);
void wait_for_all();

}  // namespace dotcast::detail::driver
