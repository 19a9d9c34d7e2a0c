// Errors found while an element is computed. The CPU throws at once. An operation on a GPU leaves
// its first one in the channel, and a later wait throws it.
#pragma once

#include <cstddef>

#include "dotcast/runtime/core/index.hpp"
#include "dotcast/runtime/device/kernel.hpp"

namespace dotcast::detail {

enum class fault_kind : int {
  none,
  division_by_zero,
  span_index,
  span_slice,
  gather,
  label,
  inexact,
  component,
  scatter,
  all_nan
};

struct fault {
  fault_kind kind = fault_kind::none;
  /// The offending index; the start and stop of a slice; or an integer, and whether it is signed.
  index first = 0;
  index second = 0;
  index extent = 0;
  /// The row-major position of the element being computed.
  index element = 0;
};

[[noreturn]] void throw_fault(const fault& found);

struct posted_fault {
  fault found;
  /// 0 until the rest is written.
  unsigned long long ticket;
};

/// A ticket's remainder names its slot. A fault whose slot holds an unreported one is dropped.
inline constexpr int fault_slots = 1024;

/// Host memory that kernels write to, so that a wait can look at it without a copy.
struct mailbox {
  int has_faults;
  int has_printed;
  posted_fault faults[fault_slots];
};

inline constexpr std::size_t print_capacity = std::size_t{4} << 20;

/// GPU memory; there is one for each host thread.
struct channel {
  int is_claimed[fault_slots];
  unsigned long long bytes_asked;
  unsigned long long bytes_kept;
  unsigned long long lines_dropped;
  mailbox* to_host;
  alignas(64) std::byte zeros[4096];
  std::byte printed[print_capacity];
};

#ifdef __CUDACC__
struct kernel_context {
  channel* to_host;
  unsigned long long ticket;
  /// False where other threads wait for this one.
  bool may_exit;
};

/// Shared memory is how a user's function reaches the channel without passing it along.
DOTCAST_KERNEL_PART kernel_context& current_context() {
  __shared__ kernel_context context;
  return context;
}

DOTCAST_KERNEL_PART void open_channel(channel_ref to_host, bool may_exit) {
  if (threadIdx.x == 0) current_context() = {to_host.shared, to_host.ticket, may_exit};
  __syncthreads();
}

inline __device__ __noinline__ void post_fault(fault_kind kind, index first, index second,
                                               index extent, index element) {
  const kernel_context context = current_context();
  const auto slot = context.ticket % fault_slots;
  int* const is_claimed = context.to_host->is_claimed + slot;
  if (*static_cast<volatile int*>(is_claimed) == 0 && atomicExch(is_claimed, 1) == 0) {
    mailbox& mail = *context.to_host->to_host;
    mail.faults[slot].found = {kind, first, second, extent, element};
    __threadfence_system();
    mail.faults[slot].ticket = context.ticket;
    mail.has_faults = 1;
  }
  // A loop that searches past the end would otherwise never stop.
  if (context.may_exit) asm volatile("exit;");
}
#endif

/// Something to read in place of an element out of bounds, for a kernel that cannot stop.
DOTCAST_INLINE const void* harmless_memory() {
  return DOTCAST_HOST_OR_DEVICE(nullptr, current_context().to_host->zeros);
}

/// On a GPU this may return, so the caller must go on with a harmless value.
DOTCAST_INLINE void raise(const fault& found) {
#ifdef __CUDA_ARCH__
  post_fault(found.kind, found.first, found.second, found.extent, found.element);
#else
  throw_fault(found);
#endif
}

/// Holds a fault back, since a `raise` between two elements would make their loads take turns.
struct first_fault {
  fault kept;

  DOTCAST_INLINE void note(const fault& found) {
    if (kept.kind == fault_kind::none) kept = found;
  }

  DOTCAST_INLINE void raise_any() const {
    if (kept.kind != fault_kind::none) raise(kept);
  }
};

}  // namespace dotcast::detail
