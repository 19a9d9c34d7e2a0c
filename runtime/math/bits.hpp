// What the operations on a number's bits do to plain numbers, on the CPU and on a GPU.
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotcast/runtime/core/half.hpp"
#include "dotcast/runtime/math/op.hpp"

namespace dotcast::detail {

/// The unsigned type that the bits of a T are worked on in.
template <class T>
using bits_t = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <class T>
DOTCAST_INLINE constexpr bits_t<T> compute(op_tag<op::to_bits>, T x) {
  return bits_as<bits_t<T>>(x);
}

template <class Word>
DOTCAST_INLINE constexpr auto compute(op_tag<op::from_bits>, Word bits) {
  return bits_as<std::conditional_t<sizeof(Word) == 8, double, float>>(bits);
}

template <class T>
DOTCAST_INLINE constexpr std::uint32_t compute(op_tag<op::half_to_bits>, T x) {
  return binary16::encode(x);
}

template <class Word>
DOTCAST_INLINE constexpr float compute(op_tag<op::half_from_bits>, Word bits) {
  return binary16::decode(static_cast<std::uint16_t>(bits));
}

template <class Integer>
DOTCAST_INLINE constexpr float compute(op_tag<op::round_to_odd>, Integer n) {
  return round_to_odd(n);
}

template <class Word>
DOTCAST_INLINE constexpr int compute(op_tag<op::popcount>, Word bits) {
#ifdef __CUDA_ARCH__
  if (!__builtin_is_constant_evaluated()) return sizeof(Word) == 8 ? __popcll(bits) : __popc(bits);
#endif
  // Sums in ever wider fields. Compilers know this form, and it vectorises where a call would not.
  constexpr Word ones = ~Word{0};
  bits -= (bits >> 1) & (ones / 3);
  bits = (bits & (ones / 5)) + ((bits >> 2) & (ones / 5));
  bits = (bits + (bits >> 4)) & (ones / 17);
  return static_cast<int>(bits * (ones / 255) >> (8 * sizeof(Word) - 8));
}

}  // namespace dotcast::detail
