// The formulas behind the math table's composites. None overflows or cancels.
#pragma once

#include "dotcast/dsl/trace/math/formulas.hpp"

namespace dotcast {
namespace detail {

template <class T>
DOTCAST_INLINE constexpr T formula(op_tag<op::sigmoid>, const T& x) {
  const T small = exp(-abs(x));
  return where(x < 0, small, 1) / (1 + small);
}

template <class T>
DOTCAST_INLINE constexpr T formula(op_tag<op::softplus>, const T& x) {
  return max(x, 0) + log1p(exp(-abs(x)));
}

template <class T>
DOTCAST_INLINE constexpr T formula(op_tag<op::logaddexp>, const T& x, const T& y) {
  // Equal infinities have no difference.
  return max(x, y) + log1p(exp(where(x == y, 0, -abs(x - y))));
}

template <class T>
DOTCAST_INLINE constexpr T formula(op_tag<op::xlogy>, const T& x, const T& y) {
  return where(both(x == 0, !isnan(y)), 0, x * log(y));
}

}  // namespace detail

#define DOTCAST_COMPOSITE(name, operands, ...)                                      \
  template <detail::real_number X, detail::real_number... Rest>                     \
    requires(sizeof...(Rest) + 1 == (operands))                                     \
  DOTCAST_INLINE constexpr auto name(X x, Rest... rest) {                           \
    using T = detail::floating_t<X, Rest...>;                                       \
    if constexpr (detail::traced_real<T>) {                                         \
      return detail::apply_as<detail::op::name, T>(x, rest...);                     \
    } else {                                                                        \
      return detail::formula(detail::op_tag<detail::op::name>{}, T(x), T(rest)...); \
    }                                                                               \
  }
DOTCAST_COMPOSITES(DOTCAST_COMPOSITE)
#undef DOTCAST_COMPOSITE

}  // namespace dotcast
