// What each operation does to plain numbers, on the CPU and on a GPU. None has undefined behaviour.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

#include "dotcast/runtime/core/half.hpp"
#include "dotcast/runtime/math/op.hpp"
#include "dotcast/runtime/math/special.hpp"

namespace dotcast::detail {

// Variables, because device code cannot call the functions of numeric_limits.
template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T highest = std::numeric_limits<T>::max();
template <class T>
inline constexpr T smallest_normal = std::numeric_limits<T>::min();
template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

/// C++'s conversion, except that a float saturates an integer and NaN gives 0.
template <class To, class From>
DOTCAST_INLINE constexpr To convert_number(From x) {
  if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
#ifdef __CUDA_ARCH__
    if constexpr (std::same_as<From, float> && std::same_as<To, int>) return __float2int_rz(x);
#endif
    if (x >= static_cast<From>(highest<To>)) return highest<To>;
    if (x <= static_cast<From>(lowest<To>)) return lowest<To>;
    return x == x ? static_cast<To>(x) : To{0};
  } else if constexpr (short_float<From> && !std::same_as<To, From>) {
    return convert_number<To>(static_cast<float>(x));
  } else {
    return static_cast<To>(x);
  }
}

/// Signed integers wrap when they are computed as unsigned ones.
template <class T>
DOTCAST_INLINE constexpr auto wrapping(T x) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  } else {
    return x;
  }
}

/// Division and shifts of T. `V` is T or a vector of them, and `Unsigned` the same without signs.
template <op Code, class T, class Unsigned, class V>
DOTCAST_INLINE constexpr void compute_integer(V& out, const V& x, const V& y) {
  const V zero{};
  if constexpr (Code == op::divide || Code == op::modulo) {
    // A zero divisor gives 0 here; the program reports it if the result is used.
    const auto is_minus_one = y == static_cast<T>(std::is_signed_v<T> ? -1 : 0);
    const V divisor = (is_minus_one | (y == 0)) ? zero + 1 : y;
    if constexpr (Code == op::modulo) {
      out = x % divisor;
    } else {
      out = y == 0 ? zero : is_minus_one ? V(0 - Unsigned(x)) : x / divisor;
    }
  } else {
    constexpr T last_bit = 8 * sizeof(T) - 1;
    const V count = y & last_bit;
    if constexpr (Code == op::shift_left) {
      out = y == count ? V(Unsigned(x) << Unsigned(count)) : zero;
    } else {
      out = y == count ? x >> count : x >> last_bit >> 1;
    }
  }
}

// clang-format off
template <op Code, class T>
DOTCAST_INLINE constexpr auto compute(op_tag<Code>, T x) {
  if constexpr (Code == op::logical_not) return !x;
  else if constexpr (Code == op::round_to_half) return static_cast<float>(half(x));
  else if constexpr (Code == op::round_to_bfloat16) return static_cast<float>(bfloat16(x));
  else if constexpr (Code == op::negate && std::integral<T>) return static_cast<T>(0 - wrapping(x));
  else if constexpr (Code == op::negate) return -x;
  else if constexpr (std::floating_point<T>) return std::fabs(x);
  else return x > 0 ? x : static_cast<T>(0 - wrapping(x));
}

template <op Code, class T>
DOTCAST_INLINE constexpr auto compute(op_tag<Code>, T x, T y) {
  if constexpr (Code == op::add) return static_cast<T>(wrapping(x) + wrapping(y));
  else if constexpr (Code == op::subtract) return static_cast<T>(wrapping(x) - wrapping(y));
  else if constexpr (Code == op::multiply) return static_cast<T>(wrapping(x) * wrapping(y));
  else if constexpr (Code == op::min) return y < x || y != y ? y : x;
  else if constexpr (Code == op::max) return x < y || y != y ? y : x;
  else if constexpr (Code == op::less) return x < y;
  else if constexpr (Code == op::less_equal) return x <= y;
  else if constexpr (Code == op::equal) return x == y;
  else if constexpr (Code == op::not_equal) return x != y;
  else if constexpr (Code == op::bit_and) return static_cast<T>(x & y);
  else if constexpr (Code == op::bit_or) return static_cast<T>(x | y);
  else if constexpr (Code == op::bit_xor) return static_cast<T>(x ^ y);
  else if constexpr (std::floating_point<T>) return x / y;
  else {
    T out{};
    compute_integer<Code, T, std::make_unsigned_t<T>>(out, x, y);
    return out;
  }
}

/// The third operand is the element's position, which only a message needs.
template <class T>
DOTCAST_INLINE constexpr bool compute(op_tag<op::check_index>, T wanted, T extent, T /*position*/) {
  return wrapping(wanted) < wrapping(extent);
}
// clang-format on

#define DOTCAST_SCALAR_FORM(name, operands, scope, host, device, ...)        \
  template <class T, class... Rest>                                          \
  DOTCAST_INLINE T compute_primitive(op_tag<op::name>, T x, Rest... rest) {  \
    return static_cast<T>(DOTCAST_HOST_OR_DEVICE(host, device)(x, rest...)); \
  }
DOTCAST_PRIMITIVES(DOTCAST_SCALAR_FORM)
#undef DOTCAST_SCALAR_FORM

#ifdef __CUDA_ARCH__
namespace approx {

DOTCAST_KERNEL_PART float sqrt(float x) {
  asm("sqrt.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

DOTCAST_KERNEL_PART float tanh(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

}  // namespace approx

#define DOTCAST_FAST_FORM(name, operands, scope, host, device, fast, ...) \
  template <class... T>                                                   \
  DOTCAST_KERNEL_PART float compute_fast(op_tag<op::name>, T... x) {      \
    return fast(x...);                                                    \
  }
DOTCAST_PRIMITIVES(DOTCAST_FAST_FORM)
DOTCAST_FAST_FORM(divide, 2, own, none, none, __fdividef, )
#undef DOTCAST_FAST_FORM
#endif

/// Applies an operation to operands of one type.
template <op Code, bool Fast = false, class... T>
DOTCAST_INLINE constexpr auto apply_op(T... x) {
  if constexpr (Fast && DOTCAST_HOST_OR_DEVICE(false, true)) {
    return compute_fast(op_tag<Code>{}, x...);
  } else if constexpr (op_has<Code, op_trait::primitive>) {
    return compute_primitive(op_tag<Code>{}, x...);
  } else {
    return compute(op_tag<Code>{}, x...);
  }
}

}  // namespace dotcast::detail
