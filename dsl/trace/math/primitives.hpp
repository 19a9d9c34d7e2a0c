// The math table's primitives, dc::where and dc::cast, on real numbers, plain or traced.
#pragma once

#include "dotcast/dsl/trace/traced_operators.hpp"
#include "dotcast/runtime/math/scalar.hpp"

namespace dotcast {

#define DOTCAST_PRIMITIVE(name, operands, ...)                                             \
  template <detail::real_number X, detail::real_number... Rest>                            \
    requires(sizeof...(Rest) + 1 == (operands))                                            \
  DOTCAST_INLINE constexpr auto name(X x, Rest... rest) {                                  \
    return detail::apply_as<detail::op::name, detail::floating_t<X, Rest...>>(x, rest...); \
  }
DOTCAST_PRIMITIVES(DOTCAST_PRIMITIVE)
#undef DOTCAST_PRIMITIVE

/// `condition ? x : y` without a branch in the trace. In a traced or captured function, the side
/// that is not chosen has no effect.
template <detail::real_number Condition, detail::real_number X, detail::real_number Y>
DOTCAST_INLINE constexpr auto where(Condition condition, X x, Y y) {
  using namespace detail;
  if constexpr (traced_real<Condition> || traced_real<X> || traced_real<Y>) {
    using result = typename traced_promotion<X, Y>::type;
    return record_as<result>(op::select, traced<bool>(condition), result(converted<result>(x)),
                             result(converted<result>(y)));
  } else {
    using result = common_t<X, Y>;
    return condition ? static_cast<result>(x) : static_cast<result>(y);
  }
}

/// The element type behind an argument of a generic function: `float` for a float, traced or not.
/// Type traits need it where plain C++ would use `decltype(x)`.
template <class T>
using number_t = typename detail::element_of<std::remove_cvref_t<T>>::type;

namespace detail {

template <class A, class B>
DOTCAST_INLINE constexpr auto both(A a, B b) {
  return apply_as<op::bit_and, like_t<bool, common_t<A, B>>>(a, b);
}

template <class A, class B>
DOTCAST_INLINE constexpr auto one_of(A a, B b) {
  return apply_as<op::bit_or, like_t<bool, common_t<A, B>>>(a, b);
}

/// `x`, an integer, limited to what `To` holds.
template <class To, class X>
DOTCAST_INLINE constexpr X saturate(X x) {
  using From = stored_t<X>;
  if constexpr (static_cast<std::uint64_t>(highest<To>) <
                static_cast<std::uint64_t>(highest<From>)) {
    x = apply_as<op::min, X>(x, From{highest<To>});
  }
  if constexpr (static_cast<std::int64_t>(lowest<To>) > static_cast<std::int64_t>(lowest<From>)) {
    x = apply_as<op::max, X>(x, From{lowest<To>});
  }
  return x;
}

/// `x` as an array of T stores it: rounded once, or wrapped.
template <class T, class X>
DOTCAST_HOST_DEVICE constexpr auto store_as(X x) {
  if constexpr (short_float<T>) {
    // A double cannot hold every 64-bit integer.
    constexpr bool is_kept = std::is_same_v<computed_t<X>, float> || sizeof(computed_t<X>) == 8;
    using wide = traced<std::conditional_t<is_kept, canonical_t<computed_t<X>>, double>>;
    constexpr op code = std::is_same_v<T, half> ? op::round_to_half : op::round_to_bfloat16;
    return apply_as<code, wide, traced<T>>(x);
  } else {
    return traced<canonical_t<T>>(converted<T>(x));
  }
}

}  // namespace detail

/// Converts to T. Towards an integer type it truncates and saturates, and NaN gives 0.
template <class T, detail::real_number X>
  requires detail::real_number<std::remove_cvref_t<T>>
DOTCAST_INLINE constexpr auto cast(X x) {
  using namespace detail;
  using target = std::remove_cvref_t<T>;
  using To = stored_t<target>;
  if constexpr (traced_real<target> && !traced_real<X>) {
    return target(converted<target>(cast<To>(x)));
  } else if constexpr (number_facts<target>::is_weak) {
    return target(converted<target>(x));
  } else {
    X limited = x;
    if constexpr (integer_number<X> && integer_number<To> && !std::is_same_v<To, bool>) {
      limited = saturate<To>(x);
    }
    if constexpr (traced_real<X>) {
      return store_as<To>(limited);
    } else {
      return convert_number<To>(limited);
    }
  }
}

}  // namespace dotcast
