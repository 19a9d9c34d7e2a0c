// The driver of a build without CUDA. No GPU can be named, so most of it cannot be reached.
#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/driver.hpp"
#include "dotcast/runtime/device/stream.hpp"

namespace dotcast {
namespace detail {

namespace driver {
namespace {

[[noreturn]] void refuse() { fail<device_error>("gpu", find_gpus().why_none, "."); }

}  // namespace

const census& find_gpus() {
  static const census* const none = new census{0, "dotcast was built without CUDA"};
  return *none;
}

device home_of(const void*, device) { return cpu; }
void wait_for_all() {}
void release_spare_memory() {}
void end_work(const work&) noexcept {}
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void release_when_idle(device, std::shared_ptr<const void>) noexcept {}
void release(buffer&, std::size_t) noexcept {}
void release_owner(buffer&, std::shared_ptr<const void>&&) noexcept {}

std::string model_name(device) { refuse(); }
int processor_count(device) { refuse(); }
int shared_memory_of(device) { refuse(); }
int cooperative_blocks(device, kernel_finder, std::size_t) { refuse(); }
std::byte* allocate(buffer&, std::size_t) { refuse(); }
void adopt(buffer&) { refuse(); }
channel_ref begin_work(const work&, bool) { refuse(); }
void take_pointer(buffer&) { refuse(); }
void clear(device, void*, std::size_t) { refuse(); }
void upload(buffer&, const void*, std::size_t) { refuse(); }
void download(const char*, void*, buffer&, std::ptrdiff_t, std::size_t) { refuse(); }
void launch(const char*, device, kernel_finder, launch_shape, std::initializer_list<const void*>) {
  refuse();
}
kernel_facts describe(device, kernel_finder) { refuse(); }
void* result_area(const char*, device, std::size_t) { refuse(); }
void wait(const char*, device) { refuse(); }

}  // namespace driver
}  // namespace detail

stream_scope::stream_scope(CUstream_st*) { detail::driver::refuse(); }
stream_scope::~stream_scope() { static_cast<void>(entry_); }

}  // namespace dotcast
