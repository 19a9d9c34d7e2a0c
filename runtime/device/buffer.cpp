#include "dotcast/runtime/device/buffer.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/driver.hpp"

namespace dotcast::detail {
namespace {

/// glibc soon gives large blocks back to the system, which would clear their pages again for the
/// next. So the last one that was freed is kept, until another is needed.
constexpr std::size_t least_spare = std::size_t{8} << 20;
std::atomic<void*> spare_block = nullptr;

void* take_block(std::size_t bytes) {
  void* const spare = bytes >= least_spare ? spare_block.exchange(nullptr) : nullptr;
  const std::size_t size = malloc_usable_size(spare);
  if (size >= bytes && size - bytes <= bytes / 4) return spare;
  std::free(spare);
  return std::malloc(bytes);
}

void give_back(void* block, std::size_t bytes) {
  std::free(bytes >= least_spare ? spare_block.exchange(block) : block);
}

/// Arrays that start alike in their huge pages share the low bits of their addresses, and a load
/// from one then waits for a store to the other. So each starts further in than the last.
constexpr std::size_t stagger_step = 329 * std::size_t{64};
constexpr std::size_t stagger_count = 16;

std::size_t next_stagger() {
  static std::atomic<std::size_t> turn = 0;
  return turn++ % stagger_count * stagger_step;
}

/// Touching a large new array page by page costs more than computing it, so it takes huge pages.
/// It is aligned by hand, because glibc reuses a freed block for malloc but not for posix_memalign.
std::byte* allocate_on_host(std::size_t bytes, void*& block) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (bytes < 2 * huge_page) {
    if (posix_memalign(&block, 64, bytes) != 0) refuse_host_allocation(bytes);
    return static_cast<std::byte*>(block);
  }
  std::size_t room = bytes + huge_page + stagger_count * stagger_step;
  void* data = block = take_block(room);
  if (block == nullptr) refuse_host_allocation(bytes);
  const std::size_t stagger = next_stagger();
  madvise(std::align(huge_page, bytes, data, room), stagger + bytes, MADV_HUGEPAGE);
  return static_cast<std::byte*>(data) + stagger;
}

}  // namespace

void release_spare_block() { std::free(spare_block.exchange(nullptr)); }

void refuse_host_allocation(std::size_t bytes) {
  fail<memory_error>("allocate", "cannot allocate ", bytes, " bytes on cpu.");
}

buffer::buffer(device where, std::size_t bytes) : where_(where), owned_bytes_(bytes) {
  if (bytes == 0) return;
  data_ = where.is_gpu() ? driver::allocate(*this, bytes) : allocate_on_host(bytes, host_block_);
}

buffer::buffer(device where, void* data, std::shared_ptr<const void> owner)
    : where_(where), data_(static_cast<std::byte*>(data)), owner_(std::move(owner)) {
  if (where.is_gpu()) driver::adopt(*this);
}

buffer::~buffer() {
  if (!where_.is_gpu()) {
    give_back(host_block_, owned_bytes_);
  } else if (owned_bytes_ > 0) {
    driver::release(*this, owned_bytes_);
  } else if (owner_) {
    driver::release_owner(*this, std::move(owner_));
  }
}

std::shared_ptr<buffer> allocate(const char* operation, device where, shape_view shape,
                                 std::size_t element_size) {
  check_shape(operation, shape, element_size);
  const std::size_t bytes = static_cast<std::size_t>(size_of(shape)) * element_size;
  auto memory = std::make_shared<buffer>(where, bytes);
  ++thread_counters().allocations;
  return memory;
}

std::shared_ptr<buffer> borrow(device where, const void* data, shape_view shape,
                               std::size_t element_size, std::size_t alignment,
                               std::shared_ptr<const void> owner) {
  check_shape("wrap", shape, element_size);
  if (size_of(shape) > 0) {
    if (data == nullptr) fail<device_error>("wrap", "the pointer is null.");
    if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
      fail<device_error>("wrap", "pointer ", data, " is not aligned to ", alignment, " bytes.");
    }
    if (const device home = driver::home_of(data, where); home != where) {
      fail<device_error>("wrap", "pointer ", data, " is memory of ", home, ", not of ", where, ".");
    }
  }
  return std::make_shared<buffer>(where, const_cast<void*>(data), std::move(owner));
}

std::byte* acquire(buffer& memory) {
  if (memory.where().is_gpu()) driver::take_pointer(memory);
  return memory.data();
}

void upload(buffer& to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (to.where().is_gpu()) return driver::upload(to, from, bytes);
  std::memcpy(to.data(), from, bytes);
}

void download(const char* operation, void* to, buffer& from, std::ptrdiff_t offset,
              std::size_t bytes) {
  if (bytes == 0) return;
  if (from.where().is_gpu()) return driver::download(operation, to, from, offset, bytes);
  std::memcpy(to, from.data() + offset, bytes);
}

}  // namespace dotcast::detail
