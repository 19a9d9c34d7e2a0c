// The two 16-bit floating-point types. They store; arithmetic on them happens in float.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "dotcast/runtime/core/compiler.hpp"

namespace dotcast {
namespace detail {

template <class To, class From>
DOTCAST_INLINE constexpr To bits_as(const From& from) {
  return __builtin_bit_cast(To, from);
}

/// Rounds to the neighbour whose last bit is odd, so that rounding again is as rounding once.
template <std::floating_point T>
DOTCAST_INLINE constexpr float round_to_odd(T x) {
  const auto nearest = static_cast<float>(x);
  const auto bits = bits_as<std::uint32_t>(nearest);
  if (nearest == x || x != x || (bits & 1U) != 0) return nearest;
  const bool too_large = x > 0 ? nearest > x : nearest < x;
  return bits_as<float>(too_large ? bits - 1 : bits + 1);
}

template <std::integral T>
DOTCAST_INLINE constexpr float round_to_odd(T n) {
  if constexpr (sizeof(T) == 8) {
    // A double would round the low 11 bits of a large number. Only whether any is set matters.
    constexpr T low_bits = 0x7ff;
    const T high = n >> 53;
    const bool is_large = high != 0 && high != static_cast<T>(-1);
    if (is_large && (n & low_bits) != 0) n = (n & ~low_bits) | (low_bits + 1);
  }
  return round_to_odd(static_cast<double>(n));
}

/// IEEE 754 binary16.
struct binary16 {
  DOTCAST_INLINE static constexpr std::uint16_t encode(float x) {
#ifdef __CUDA_ARCH__
    if (!__builtin_is_constant_evaluated()) return encode_on_gpu(x);
#endif
    const std::uint32_t size = bits_as<std::uint32_t>(x) & 0x7fffffffU;
    const std::uint32_t sign = (bits_as<std::uint32_t>(x) >> 16) & 0x8000U;
    const std::uint32_t not_finite = size > 0x7f800000U ? 0x7e00U : 0x7c00U;
    // Arithmetic on NaN is not a constant expression.
    if (__builtin_is_constant_evaluated() && size >= 0x7f800000U) {
      return static_cast<std::uint16_t>(sign | not_finite);
    }
    // In [0.5, 1) a float's last bit is worth 2^-24, as a subnormal's is: the addition rounds.
    const auto subnormal = bits_as<std::uint32_t>(bits_as<float>(size) + 0.5F) - 0x3f000000U;
    const std::uint32_t normal = (size - 0x38000000U + 0xfffU + ((size >> 13) & 1U)) >> 13;
    const std::uint32_t finite = size < 0x38800000U ? subnormal : normal;
    return static_cast<std::uint16_t>(sign | (size >= 0x47800000U ? not_finite : finite));
  }

  DOTCAST_INLINE static constexpr float decode(std::uint16_t bits) {
#ifdef __CUDA_ARCH__
    if (!__builtin_is_constant_evaluated()) return decode_on_gpu(bits);
#endif
    const std::uint32_t size = bits & 0x7fffU;
    const auto subnormal = bits_as<std::uint32_t>(bits_as<float>(size + 0x3f000000U) - 0.5F);
    const std::uint32_t normal = (size << 13) + (size >= 0x7c00U ? 0x70000000U : 0x38000000U);
    return bits_as<float>(((bits & 0x8000U) << 16) | (size < 0x400U ? subnormal : normal));
  }

#ifdef __CUDA_ARCH__
  DOTCAST_KERNEL_PART static std::uint16_t encode_on_gpu(float x) {
    std::uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
  }

  DOTCAST_KERNEL_PART static float decode_on_gpu(std::uint16_t bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
  }
#endif
};

/// The upper half of a float.
struct truncated32 {
  DOTCAST_INLINE static constexpr std::uint16_t encode(float x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if (!__builtin_is_constant_evaluated()) return encode_on_gpu(x);
#endif
    const auto bits = bits_as<std::uint32_t>(x);
    const std::uint32_t rounded = bits + 0x7fffU + ((bits >> 16) & 1U);
    return static_cast<std::uint16_t>((x != x ? bits | 0x400000U : rounded) >> 16);
  }

  DOTCAST_INLINE static constexpr float decode(std::uint16_t bits) {
    return bits_as<float>(static_cast<std::uint32_t>(bits) << 16);
  }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  DOTCAST_KERNEL_PART static std::uint16_t encode_on_gpu(float x) {
    std::uint16_t bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
  }
#endif
};

template <class Format, class T>
DOTCAST_INLINE constexpr std::uint16_t encode(T x) {
  if constexpr (std::same_as<T, float> || sizeof(T) <= 2) {
    return Format::encode(static_cast<float>(x));
  } else {
    return Format::encode(round_to_odd(x));
  }
}

}  // namespace detail

struct half {
  std::uint16_t bits;

  half() = default;
  template <class T>
    requires std::is_arithmetic_v<T>
  DOTCAST_INLINE constexpr half(T x) : bits(detail::encode<detail::binary16>(x)) {}
  DOTCAST_INLINE constexpr operator float() const { return detail::binary16::decode(bits); }
};

struct bfloat16 {
  std::uint16_t bits;

  bfloat16() = default;
  template <class T>
    requires std::is_arithmetic_v<T>
  DOTCAST_INLINE constexpr bfloat16(T x) : bits(detail::encode<detail::truncated32>(x)) {}
  DOTCAST_INLINE constexpr operator float() const { return detail::truncated32::decode(bits); }
};

namespace detail {

template <class T>
concept short_float = std::same_as<T, half> || std::same_as<T, bfloat16>;

/// A real number that is a value, not a stand-in for one.
template <class T>
concept plain_real = std::is_arithmetic_v<T> || short_float<T>;

}  // namespace detail
}  // namespace dotcast
