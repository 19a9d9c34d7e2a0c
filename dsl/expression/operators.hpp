// Operators and math functions on arrays. Each broadcasts the same operation on numbers.
#pragma once

#include "dotcast/dsl/expression/broadcast.hpp"

namespace dotcast {

#define DOTCAST_LAZY_OPERATION(name, ...)            \
  namespace detail {                                 \
  struct name##_operation {                          \
    template <class... X>                            \
    constexpr auto operator()(const X&... x) const { \
      return __VA_ARGS__;                            \
    }                                                \
  };                                                 \
  }

#define DOTCAST_LAZY_UNARY(name, symbol)                                            \
  DOTCAST_LAZY_OPERATION(name, (symbol x, ...))                                     \
  template <array_like X>                                                           \
  constexpr auto operator symbol(X&& x) {                                           \
    return detail::broadcast_formula<detail::name##_operation>(std::forward<X>(x)); \
  }

#define DOTCAST_LAZY_BINARY(name, symbol, ...)                                      \
  DOTCAST_LAZY_OPERATION(name, __VA_ARGS__)                                         \
  template <class X, class Y>                                                       \
    requires detail::lazy_operands<X, Y>                                            \
  constexpr auto operator symbol(X&& x, Y&& y) {                                    \
    return detail::broadcast_formula<detail::name##_operation>(std::forward<X>(x),  \
                                                               std::forward<Y>(y)); \
  }

#define DOTCAST_LAZY_MATH(name, ...)                                        \
  DOTCAST_LAZY_OPERATION(name, dotcast::name(x...))                         \
  template <class X, class... Rest>                                         \
    requires detail::lazy_operands<X, Rest...>                              \
  constexpr auto name(const X& x, const Rest&... rest) {                    \
    return detail::broadcast_formula<detail::name##_operation>(x, rest...); \
  }

// What Julia and NumPy would take for a reduction.
#define DOTCAST_NOT_A_REDUCTION(name)                                                           \
  template <array_like X>                                                                       \
  constexpr auto name(const X& /*x*/) {                                                         \
    static_assert(detail::never<X>, "dotcast: " #name                                           \
                                    " compares two operands, element by element. To reduce an " \
                                    "array, write dc::" #name "imum.");                         \
    return detail::value_t<X>{};                                                                \
  }                                                                                             \
  template <array_like X, class Axes>                                                           \
    requires(!detail::numeric_operand<Axes>)                                                    \
  constexpr auto name(const X& x, const Axes& /*axes*/) {                                       \
    return dotcast::name(x);                                                                    \
  }

namespace detail {

// Selects, so that the right side has no effect where the left one decides.
template <class X, class Y>
constexpr traced<bool> and_then(const X& x, const Y& y) {
  return where(x, traced<bool>(y), false);
}

template <class X, class Y>
constexpr traced<bool> or_else(const X& x, const Y& y) {
  return where(x, true, traced<bool>(y));
}

template <class T>
struct cast_to {
  template <class X>
  constexpr auto operator()(const X& x) const {
    return dotcast::cast<T>(x);
  }
};

template <class T>
struct bit_cast_to {
  template <class X>
  constexpr auto operator()(const X& x) const {
    return dotcast::bit_cast<T>(x);
  }
};

}  // namespace detail

DOTCAST_LAZY_UNARY(positive, +)
DOTCAST_LAZY_UNARY(negative, -)
DOTCAST_LAZY_UNARY(negation, !)
DOTCAST_LAZY_UNARY(complement, ~)
DOTCAST_LAZY_BINARY(sum, +, (... + x))
DOTCAST_LAZY_BINARY(difference, -, (... - x))
DOTCAST_LAZY_BINARY(product, *, (... * x))
DOTCAST_LAZY_BINARY(quotient, /, (... / x))
DOTCAST_LAZY_BINARY(modulo, %, (... % x))
DOTCAST_LAZY_BINARY(bit_and, &, (... & x))
DOTCAST_LAZY_BINARY(bit_or, |, (... | x))
DOTCAST_LAZY_BINARY(bit_xor, ^, (... ^ x))
DOTCAST_LAZY_BINARY(left_shift, <<, (... << x))
DOTCAST_LAZY_BINARY(right_shift, >>, (... >> x))
DOTCAST_LAZY_BINARY(less, <, (... < x))
DOTCAST_LAZY_BINARY(greater, >, (... > x))
DOTCAST_LAZY_BINARY(less_equal, <=, (... <= x))
DOTCAST_LAZY_BINARY(greater_equal, >=, (... >= x))
DOTCAST_LAZY_BINARY(equality, ==, (... == x))
DOTCAST_LAZY_BINARY(inequality, !=, (... != x))
DOTCAST_LAZY_BINARY(conjunction, &&, and_then(x...))
DOTCAST_LAZY_BINARY(disjunction, ||, or_else(x...))
DOTCAST_MATH_FUNCTIONS(DOTCAST_LAZY_MATH)
DOTCAST_GEOMETRY(DOTCAST_LAZY_MATH)
DOTCAST_NOT_A_REDUCTION(min)
DOTCAST_NOT_A_REDUCTION(max)

#undef DOTCAST_NOT_A_REDUCTION
#undef DOTCAST_LAZY_MATH
#undef DOTCAST_LAZY_BINARY
#undef DOTCAST_LAZY_UNARY
#undef DOTCAST_LAZY_OPERATION

template <class T, array_like X>
  requires detail::number<detail::own_t<T>>
constexpr auto cast(X&& x) {
  return detail::broadcast_formula<detail::cast_to<detail::own_t<T>>>(std::forward<X>(x));
}

template <detail::plain_real T, array_like X>
auto bit_cast(const X& x) {
  return detail::broadcast_formula<detail::bit_cast_to<T>>(x);
}

}  // namespace dotcast
