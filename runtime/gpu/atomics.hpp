// Updates of memory that several threads of a GPU may make at once.
#pragma once

#include "dotcast/runtime/core/complex.hpp"
#include "dotcast/runtime/math/scalar.hpp"
#include "dotcast/runtime/plan/fused.hpp"

namespace dotcast::detail {

/// `Code` is op::add, op::min or op::max.
template <op Code, class T>
DOTCAST_INLINE T combined(T a, T b) {
  if constexpr (std::is_same_v<T, bool>) {
    return Code == op::min ? a && b : a || b;
  } else {
    using computed = std::conditional_t<short_float<T>, float, T>;
    return static_cast<T>(apply_op<Code>(static_cast<computed>(a), static_cast<computed>(b)));
  }
}

#ifdef __CUDACC__
// In a kernel that can post a fault, and so has a fence, atomicAdd would send each old value back.
#define DOTCAST_ADD_IN_GLOBAL(T, type, constraint)                         \
  DOTCAST_KERNEL_PART void add_in_global(T* to, T amount) {                \
    asm volatile("red.global.add." type " [%0], %1;"                       \
                 :                                                         \
                 : "l"(__cvta_generic_to_global(to)), constraint(amount)); \
  }
DOTCAST_ADD_IN_GLOBAL(float, "f32", "f")
DOTCAST_ADD_IN_GLOBAL(double, "f64", "d")
DOTCAST_ADD_IN_GLOBAL(unsigned, "u32", "r")
DOTCAST_ADD_IN_GLOBAL(unsigned long long, "u64", "l")
#undef DOTCAST_ADD_IN_GLOBAL

template <class T>
DOTCAST_KERNEL_PART void add_atomically(T* to, T amount) {
  if constexpr (is_complex<T>) {
    add_atomically(reinterpret_cast<real_t<T>*>(to), amount.real());
    add_atomically(reinterpret_cast<real_t<T>*>(to) + 1, amount.imag());
  } else {
    using word = std::conditional_t<std::is_integral_v<T>, word_t<sizeof(T)>, T>;
    if (__isGlobal(to))
      return add_in_global(reinterpret_cast<word*>(to), static_cast<word>(amount));
    atomicAdd(reinterpret_cast<word*>(to), static_cast<word>(amount));
  }
}

/// For what has no instruction. No word is shorter than two bytes, so a byte is swapped together
/// with its neighbour, which stays as it is.
template <op Code, class T>
DOTCAST_KERNEL_PART void combine_by_swapping(T* to, T value) {
  using own_bits = word_t<sizeof(T)>;
  using word = word_t<sizeof(T) == 1 ? 2 : sizeof(T)>;
  const auto offset = reinterpret_cast<std::uintptr_t>(to) % sizeof(word);
  word* const whole = reinterpret_cast<word*>(reinterpret_cast<char*>(to) - offset);
  const auto shift = static_cast<int>(8 * offset);
  for (word seen = *static_cast<volatile word*>(whole);;) {
    const auto old = static_cast<own_bits>(seen >> shift);
    const word change = old ^ bits_as<own_bits>(combined<Code>(bits_as<T>(old), value));
    if (change == 0) return;
    const word found = atomicCAS(whole, seen, static_cast<word>(seen ^ (change << shift)));
    if (found == seen) return;
    seen = found;
  }
}

template <op Code, class T>
DOTCAST_KERNEL_PART void combine_atomically(T* to, T value) {
  if constexpr (sizeof(T) < 4 || (Code != op::add && std::is_floating_point_v<T>)) {
    combine_by_swapping<Code>(to, value);
  } else if constexpr (Code == op::add) {
    add_atomically(to, value);
  } else {
    using bits = word_t<sizeof(T)>;
    using word = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<bits>, bits>;
    if constexpr (Code == op::min) atomicMin(reinterpret_cast<word*>(to), static_cast<word>(value));
    if constexpr (Code == op::max) atomicMax(reinterpret_cast<word*>(to), static_cast<word>(value));
  }
}
#endif

/// Combines a real number into `*to`. Only a GPU does so atomically.
template <op Code, class T>
DOTCAST_INLINE void combine_into(T* to, T value) {
#ifdef __CUDA_ARCH__
  combine_atomically<Code>(to, value);
#else
  *to = combined<Code>(*to, value);
#endif
}

}  // namespace dotcast::detail
