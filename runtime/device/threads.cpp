#include "dotcast/runtime/device/threads.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/device.hpp"

namespace dotcast::detail {
namespace {

constexpr std::chrono::microseconds worth_sharing{200};

tbb::task_arena& arena() {
  static auto* const workers = new tbb::task_arena(thread_count());
  return *workers;
}

}  // namespace

int choose_thread_count(const char* setting) {
  const int cores = tbb::info::default_concurrency();
  if (setting == nullptr || *setting == 0) return cores;
  int limit = 0;
  const char* end = setting + std::strlen(setting);
  if (std::from_chars(setting, end, limit).ptr != end || limit < 1) {
    fail<device_error>("cpu", "DOTCAST_THREADS is \"", setting, "\"; it must be 1 or more.");
  }
  return std::min(limit, cores);
}

int thread_count() {
  static const int count = choose_thread_count(std::getenv("DOTCAST_THREADS"));
  return count;
}

void for_each_task(index count, const std::function<void(index, index)>& run) {
  // A forked child may have a lock that one of its parent's workers held.
  if (count <= 2 || is_forked_child() || thread_count() == 1) return run(0, count);
  // The first task's time tells what the rest will cost, even for a function that cannot be read.
  const auto start = std::chrono::steady_clock::now();
  run(0, 1);
  const auto each = std::chrono::steady_clock::now() - start;
  if (each < worth_sharing / static_cast<double>(count - 1)) return run(1, count);
  // Without this, workers would round and flush as the arena's first caller did.
  tbb::task_group_context as_caller(tbb::task_group_context::isolated);
  as_caller.capture_fp_settings();
  arena().execute([&] {
    tbb::parallel_for(
        tbb::blocked_range<index>(1, count),
        [&](const auto& tasks) { run(tasks.begin(), tasks.end()); }, as_caller);
  });
}

}  // namespace dotcast::detail
