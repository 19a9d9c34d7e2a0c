// A kernel of the user's file, as the compiled runtime holds it. Its signature is checked against
// both the kernel and each launch.
#pragma once

#include <span>

#include "dotcast/runtime/core/tuple.hpp"

namespace dotcast::detail {

struct channel;

/// Where an operation's kernels print and post faults. Null unless they can.
struct channel_ref {
  channel* shared;
  /// Counts the thread's operations from 1, so that a fault can be traced to its results.
  unsigned long long ticket;
};

/// In a signature, these stand for objects whose types only the user's file knows.
struct code_ref {
  const void* address;
};
struct reducer_ref {
  const void* address;
};

template <class T>
concept object_ref = std::same_as<T, code_ref> || std::same_as<T, reducer_ref>;

template <class Declared, class Actual>
inline constexpr bool stands_for =
    std::is_same_v<Declared, Actual> || (object_ref<Declared> && std::is_class_v<Actual>) ||
    (std::is_same_v<Declared, void*> && std::is_pointer_v<Actual>);
template <class T, int N>
inline constexpr bool stands_for<std::span<const T>, pack<T, N>> = true;

/// Where a launch finds the bytes of an argument.
template <class T>
const void* address_of_argument(const T& argument) {
  if constexpr (object_ref<T>) {
    return argument.address;
  } else if constexpr (requires { argument.data(); }) {
    return argument.data();
  } else {
    return &argument;
  }
}

inline constexpr int block_threads = 256;
inline constexpr int warp_threads = 32;

/// Room for the kernels' own variables, and what that leaves of the 48 KiB that any launch may
/// have.
inline constexpr int static_shared_bytes = 3 << 10;
inline constexpr int ordinary_shared_bytes = (48 << 10) - static_shared_bytes;

using kernel_finder = const void* (*)();

template <class Signature>
struct kernel;
template <class... Declared>
struct kernel<void(Declared...)> {
  /// Null in a file built without kernels.
  kernel_finder find = nullptr;

  kernel() = default;
  template <class... Actual>
    requires(stands_for<Declared, Actual> && ...)
  kernel(kernel_finder finder, std::type_identity<void (*)(Actual...)>) : find(finder) {}
};

const void* checked_kernel(int cuda_status, const void* handle);

#ifdef __CUDACC__
/// A handle, unlike a function pointer, means the same to every copy of CUDA's runtime in a
/// process.
template <auto Kernel>
const void* find_kernel() {
  static const void* const found = [] {
    cudaKernel_t handle = nullptr;
    const cudaError_t status = cudaGetKernel(&handle, reinterpret_cast<const void*>(Kernel));
    return checked_kernel(status, handle);
  }();
  return found;
}
#define DOTCAST_KERNEL(...)                                                 \
  {                                                                         \
    find_kernel<__VA_ARGS__>, std::type_identity<decltype(&__VA_ARGS__)> {} \
  }
#else
#define DOTCAST_KERNEL(...) \
  {                         \
  }
#endif

}  // namespace dotcast::detail
