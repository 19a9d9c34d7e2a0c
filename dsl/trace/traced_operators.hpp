// C++'s operators on traced values. `&&` and `||` are left to the language: they branch.
#pragma once

#include "dotcast/dsl/trace/traced.hpp"

namespace dotcast {
namespace detail {

template <class X, class Y>
concept traced_pair = real_number<X> && real_number<Y> && (traced_real<X> || traced_real<Y>);

template <op Code, class X, class Y>
DOTCAST_HOST_DEVICE constexpr auto traced_arithmetic(X x, Y y) {
  constexpr bool is_shift = Code == op::shift_left || Code == op::shift_right;

  static_assert(!op_has<Code, op_trait::integers_only> || (integer_number<X> && integer_number<Y>),
                "dotcast: %, &, |, ^, << and >> take integers. For a floating remainder, write "
                "fmod(x, y) or dc::mod(x, y).");
  if constexpr (is_shift) {
    // The type is the left operand's, and a count too large for it must stay too large.
    using result = arithmetic_t<like_t<stored_t<X>, traced<int>>>;
    if constexpr (sizeof(stored_t<Y>) > sizeof(stored_t<result>)) {
      return apply_as<Code, result>(x, apply_as<op::min, traced<std::uint64_t>>(y, 64));
    } else {
      return apply_as<Code, result>(x, y);
    }
  } else {
    return apply_as<Code, arithmetic_t<X, Y>>(x, y);
  }
}

template <class Target>
DOTCAST_HOST_DEVICE constexpr void require_traced_target() {
  static_assert(traced_real<Target>,
                "dotcast: a plain variable cannot hold a traced value. Declare it as "
                "`decltype(x) total = 0;`.");
}

}  // namespace detail

#define DOTCAST_TRACED_ARITHMETIC(symbol, code)                             \
  template <class X, class Y>                                               \
    requires detail::traced_pair<X, Y>                                      \
  DOTCAST_HOST_DEVICE constexpr auto operator symbol(X x, Y y) {            \
    return detail::traced_arithmetic<detail::op::code>(x, y);               \
  }                                                                         \
  template <class X, class Y>                                               \
    requires detail::traced_pair<X, Y> &&                                   \
             (detail::traced_real<X> || !std::is_same_v<Y, traced<bool>>)   \
  DOTCAST_HOST_DEVICE constexpr X& operator symbol##=(X & x, const Y & y) { \
    detail::require_traced_target<X>();                                     \
    if constexpr (detail::traced_real<X>) x = x symbol y;                   \
    return x;                                                               \
  }
DOTCAST_TRACED_ARITHMETIC(+, add)
DOTCAST_TRACED_ARITHMETIC(-, subtract)
DOTCAST_TRACED_ARITHMETIC(*, multiply)
DOTCAST_TRACED_ARITHMETIC(/, divide)
DOTCAST_TRACED_ARITHMETIC(%, modulo)
DOTCAST_TRACED_ARITHMETIC(&, bit_and)
DOTCAST_TRACED_ARITHMETIC(|, bit_or)
DOTCAST_TRACED_ARITHMETIC(^, bit_xor)
DOTCAST_TRACED_ARITHMETIC(<<, shift_left)
DOTCAST_TRACED_ARITHMETIC(>>, shift_right)
#undef DOTCAST_TRACED_ARITHMETIC

#define DOTCAST_TRACED_COMPARISON(symbol, code, ...)                                     \
  template <class X, class Y>                                                            \
    requires detail::traced_pair<X, Y>                                                   \
  DOTCAST_HOST_DEVICE constexpr traced<bool> operator symbol(X x, Y y) {                 \
    return detail::apply_as<detail::op::code, detail::arithmetic_t<X, Y>, traced<bool>>( \
        __VA_ARGS__);                                                                    \
  }
DOTCAST_TRACED_COMPARISON(<, less, x, y)
DOTCAST_TRACED_COMPARISON(>, less, y, x)
DOTCAST_TRACED_COMPARISON(<=, less_equal, x, y)
DOTCAST_TRACED_COMPARISON(>=, less_equal, y, x)
DOTCAST_TRACED_COMPARISON(==, equal, x, y)
DOTCAST_TRACED_COMPARISON(!=, not_equal, x, y)
#undef DOTCAST_TRACED_COMPARISON

template <detail::traced_real X>
DOTCAST_HOST_DEVICE constexpr auto operator+(X x) {
  return detail::arithmetic_t<X>(x);
}

template <detail::traced_real X>
DOTCAST_HOST_DEVICE constexpr auto operator-(X x) {
  return detail::apply_as<detail::op::negate, detail::arithmetic_t<X>>(x);
}

template <detail::traced_real X>
DOTCAST_HOST_DEVICE constexpr auto operator!(X x) {
  return detail::apply_as<detail::op::logical_not, traced<bool>>(x);
}

template <detail::traced_real X>
DOTCAST_HOST_DEVICE constexpr auto operator~(X x) {
  static_assert(!std::is_same_v<X, traced<bool>>,
                "dotcast: ~ of a bool is never 0, as in C++. To negate a mask, write !mask.");
  return x ^ -1;
}

template <detail::traced_real X>
constexpr X& operator++(X& x) {
  return x += 1;
}

template <detail::traced_real X>
constexpr X& operator--(X& x) {
  return x -= 1;
}

template <detail::traced_real X>
constexpr X operator++(X& x, int) {
  return std::exchange(x, x + 1);
}

template <detail::traced_real X>
constexpr X operator--(X& x, int) {
  return std::exchange(x, x - 1);
}

}  // namespace dotcast
