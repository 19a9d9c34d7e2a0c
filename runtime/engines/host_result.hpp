// One value that an engine computes for the host.
#pragma once

#include <cstring>

#include "dotcast/runtime/device/driver.hpp"
#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

/// Gives `target` memory, calls `run()`, waits, and leaves the value in `result`. A kernel writes
/// straight to the host, which saves an allocation and a copy.
template <class Run>
void run_for_host(const char* operation, device where, operand& target, void* result, Run run) {
  const auto bytes = static_cast<std::size_t>(target.element.size);
  buffer memory(cpu, where.is_gpu() ? driver::result_area(operation, where, bytes) : result,
                nullptr);
  target.storage = &memory;
  run();
  target.storage = nullptr;
  if (!where.is_gpu()) return;
  driver::wait(operation, where);
  std::memcpy(result, memory.data(), bytes);
}

}  // namespace dotcast::detail
