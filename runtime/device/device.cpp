#include "dotcast/runtime/device/device.hpp"

#include <pthread.h>

#include <atomic>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/driver.hpp"

namespace dotcast {

std::string device::name() const {
  return is_gpu() ? detail::text(*this, " (", detail::driver::model_name(*this), ")") : "cpu";
}

device gpu(int ordinal) {
  const detail::driver::census& found = detail::driver::find_gpus();
  if (ordinal < 0 || ordinal >= found.count) {
    detail::fail<device_error>(
        "gpu", "there is no GPU ", ordinal, ": ",
        found.count == 0 ? found.why_none : detail::text("this machine has ", found.count), ".");
  }
  device chosen;
  chosen.ordinal_ = ordinal;
  return chosen;
}

int gpu_count() { return detail::driver::find_gpus().count; }

std::ostream& operator<<(std::ostream& out, device where) {
  return out << (where.is_gpu() ? "gpu:" + std::to_string(where.ordinal()) : "cpu");
}

void synchronize() { detail::driver::wait_for_all(); }

void release_memory() {
  detail::driver::release_spare_memory();
  detail::release_spare_block();
}

counter_values counters() { return detail::thread_counters(); }

namespace detail {
namespace {

thread_local std::optional<device> scoped_default;
std::atomic<int> preferred_gpu = -1;

bool is_forked = false;
[[maybe_unused]] const int watches_forks =
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });

device first_gpu_or_cpu() {
  const driver::census& found = driver::find_gpus();
  if (found.count > 0) return gpu();
  if (found.has_unfit_driver) {
    std::fprintf(stderr, "dotcast: running on the CPU: %s. DOTCAST_DEVICE=cpu hides this note.\n",
                 found.why_none.c_str());
  }
  return cpu;
}

}  // namespace

counter_values& thread_counters() {
  thread_local counter_values values;
  return values;
}

device choose_device(const char* setting, bool has_kernels) {
  const std::string_view name = setting == nullptr ? "" : setting;
  if (name.empty()) return has_kernels ? first_gpu_or_cpu() : cpu;
  if (name == "cpu") return cpu;
  if (name == "gpu") return gpu();
  if (name.starts_with("gpu:")) {
    int ordinal = 0;
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + 4, end, ordinal);
    if (parsed.ec == std::errc() && parsed.ptr == end) return gpu(ordinal);
  }
  fail<device_error>("default_device", "DOTCAST_DEVICE is \"", name,
                     "\"; it must be cpu, gpu or gpu:N.");
}

default_device_scope::default_device_scope(std::optional<device> where) : outer_(scoped_default) {
  if (where) scoped_default = where;
}

default_device_scope::~default_device_scope() { scoped_default = outer_; }

device default_device_for(bool has_kernels) {
  if (scoped_default) return *scoped_default;
  if (has_kernels) {
    static const device with_kernels = choose_device(std::getenv("DOTCAST_DEVICE"), true);
    const int preferred = preferred_gpu.load(std::memory_order_relaxed);
    return with_kernels.is_gpu() && preferred >= 0 ? gpu(preferred % gpu_count()) : with_kernels;
  }
  static const device without_kernels = choose_device(std::getenv("DOTCAST_DEVICE"), false);
  return without_kernels;
}

void prefer_gpu(int number) {
  const char* setting = std::getenv("DOTCAST_DEVICE");
  if (setting == nullptr || !std::string_view(setting).starts_with("gpu:")) preferred_gpu = number;
}

void release_when_idle(device where, std::shared_ptr<const void> kept) noexcept {
  if (where.is_gpu()) driver::release_when_idle(where, std::move(kept));
}

bool is_forked_child() { return is_forked; }

void check_runnable(const char* operation, device where, bool has_kernels) {
  if (!where.is_gpu() || has_kernels) return;
  fail<device_error>(operation, "the arrays are on ", where,
                     ", but this file was not built by nvcc, so it has no kernels. Build it as "
                     "CUDA, or move them with a.to(dc::cpu).");
}

}  // namespace detail
}  // namespace dotcast
