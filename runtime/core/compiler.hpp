// What differs between nvcc and the host compilers.
#pragma once

#ifdef __CUDACC__
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1208
#error "dotcast: kernels need nvcc 12.8 or later. Build this file as C++, for the CPU."
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 750
#error "dotcast: kernels need Turing or later. Set CMAKE_CUDA_ARCHITECTURES to 75 or more."
#endif

// Left as warnings, these let a call to a host-only function compile into an empty kernel.
#pragma nv_diag_error 20011, 20013, 20014, 20015

/// Marks a function that direct functions may call.
#define DOTCAST_HOST_DEVICE __host__ __device__
#define DOTCAST_INLINE __host__ __device__ __forceinline__
#define DOTCAST_OUT_OF_LINE __host__ __device__ __noinline__
#define DOTCAST_KERNEL_PART __device__ __forceinline__
#define DOTCAST_BUILD cuda_build
#else
#if defined(__clang__) && defined(DOTCAST_VECTOR_BYTES)
// The runtime's kernels may leave nothing out of line, and clang flattens only one level of calls.
#define DOTCAST_HOST_DEVICE __attribute__((always_inline))
#else
#define DOTCAST_HOST_DEVICE
#endif
#define DOTCAST_INLINE inline __attribute__((always_inline))
#define DOTCAST_OUT_OF_LINE
#define DOTCAST_KERNEL_PART inline
#define DOTCAST_BUILD cpu_build
#endif

#define DOTCAST_NO_UNROLL DOTCAST_HOST_OR_DEVICE(, _Pragma("unroll 1"))

#ifdef __CUDA_ARCH__
#define DOTCAST_UNROLL _Pragma("unroll")
#define DOTCAST_HOST_OR_DEVICE(host, device) device
#elif defined(DOTCAST_VECTOR_BYTES)  // In the runtime's kernels, a loop vectorises once its inner
                                     // ones are gone.
#define DOTCAST_UNROLL _Pragma("GCC unroll 16")
#define DOTCAST_HOST_OR_DEVICE(host, device) host
#else
#define DOTCAST_UNROLL
#define DOTCAST_HOST_OR_DEVICE(host, device) host
#endif

namespace dotcast::detail {

// Whatever evaluates an expression has one body with kernels and one without. The inline
// namespace gives the two different names, so that the linker never takes one for the other.
// A member function of a type that both builds share takes `this_build` as a template argument.
inline namespace DOTCAST_BUILD {
struct this_build {
#ifdef __CUDACC__
  static constexpr bool has_kernels = true;
#else
  static constexpr bool has_kernels = false;
#endif
};
}  // namespace DOTCAST_BUILD

/// Lets a static_assert wait until its template is used.
template <class...>
inline constexpr bool never = false;

}  // namespace dotcast::detail
