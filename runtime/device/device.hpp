// Where arrays live and work runs.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>

#include "dotcast/runtime/core/compiler.hpp"

namespace dotcast {

class device {
 public:
  /// The CPU.
  constexpr device() = default;

  constexpr bool is_gpu() const { return ordinal_ >= 0; }
  /// CUDA's number for a GPU, or -1 for the CPU.
  constexpr int ordinal() const { return ordinal_; }
  /// "cpu", or "gpu:0 (NVIDIA H100 80GB HBM3)".
  std::string name() const;

  constexpr bool operator==(const device&) const = default;

 private:
  friend device gpu(int ordinal);
  int ordinal_ = -1;
};

inline constexpr device cpu{};

/// Throws device_error if there is no such GPU.
device gpu(int ordinal = 0);

/// 0 on a machine without a GPU or a driver.
int gpu_count();

/// Writes "cpu" or "gpu:0".
std::ostream& operator<<(std::ostream& out, device where);

/// Waits for the work on every GPU in use, and throws any error that a kernel found.
void synchronize();

/// Waits for every GPU in use, and gives the memory that no array holds back to CUDA.
void release_memory();

struct counter_values {
  /// GPU launches and CPU loops.
  std::int64_t kernels = 0;
  /// Arrays, be they results or temporaries.
  std::int64_t allocations = 0;
};

/// What the calling thread has done so far.
counter_values counters();

namespace detail {

counter_values& thread_counters();

/// The device that a value of DOTCAST_DEVICE names; null or empty means no preference.
device choose_device(const char* setting, bool has_kernels);

device default_device_for(bool has_kernels);

/// While this lives, `where` is the calling thread's default device, if it is given.
class default_device_scope {
 public:
  explicit default_device_scope(std::optional<device> where);
  ~default_device_scope();
  default_device_scope(const default_device_scope&) = delete;
  default_device_scope& operator=(const default_device_scope&) = delete;

 private:
  std::optional<device> outer_;
};

/// Makes this the default GPU, modulo their number, unless DOTCAST_DEVICE names another.
void prefer_gpu(int number);

/// Lets go of `kept` once other libraries' work on `where` is done. This makes no CUDA call, since
/// any thread may be capturing a graph.
void release_when_idle(device where, std::shared_ptr<const void> kept) noexcept;

/// A forked child has neither its parent's threads nor its CUDA state.
bool is_forked_child();

/// Refuses a GPU in a file that was built without kernels.
void check_runnable(const char* operation, device where, bool has_kernels);

}  // namespace detail

inline namespace DOTCAST_BUILD {

/// What DOTCAST_DEVICE names; else the first GPU, in a file built by nvcc; else the CPU.
inline device default_device() {
  return detail::default_device_for(detail::this_build::has_kernels);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
