// All that the runtime asks of CUDA. The files in cuda/ implement it; no_driver.cpp stands in
// when dotcast is built without CUDA. Work goes to the calling thread's current stream.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>

#include "dotcast/runtime/device/buffer.hpp"
#include "dotcast/runtime/device/fault.hpp"
#include "dotcast/runtime/device/kernel.hpp"

namespace dotcast::detail::driver {

struct census {
  int count;
  std::string why_none;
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
/// Makes the current stream wait for the last one that used `memory`.
void use(buffer& memory);

void clear(device where, void* data, std::size_t bytes);
void upload(device where, void* to, const void* from, std::size_t bytes);
void download(const char* operation, device where, void* to, const void* from, std::size_t bytes);

struct shared_memory_use {
  std::size_t bytes = 0;
  /// The share of a multiprocessor's memory to leave to it rather than to the L1 cache, or 0 for
  /// as much as the most blocks can use.
  int percent = 0;
};

void launch(const char* operation, device where, kernel_finder kernel, index blocks,
            std::initializer_list<const void*> arguments, shared_memory_use shared = {});

struct kernel_facts {
  int registers;
  int local_bytes;
  double occupancy;
};

kernel_facts describe(device where, kernel_finder kernel);

channel* thread_channel(device where);
/// Host memory of this thread that a kernel can write a result to.
void* result_area(const char* operation, device where, std::size_t bytes);

/// Both print what kernels printed, and throw the first fault that they found.
void wait(const char* operation, device where);
void wait_for_all();
void wait_quietly(device where) noexcept;

}  // namespace dotcast::detail::driver
