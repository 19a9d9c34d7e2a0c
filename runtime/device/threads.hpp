// Shares independent tasks among the CPU's cores, where that pays.
#pragma once

#include <functional>

#include "dotcast/runtime/core/index.hpp"

namespace dotcast::detail {

/// The limit that a value of DOTCAST_THREADS sets; null or empty means every core.
int choose_thread_count(const char* setting);
int thread_count();

/// Calls `run(first, end)` on ranges that cover [0, count). Rethrows what a task throws.
void for_each_task(index count, const std::function<void(index, index)>& run);

}  // namespace dotcast::detail
