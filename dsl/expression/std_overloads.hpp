// Makes `std::exp(x)` work on tracers and arrays, and shapes print. Adding to namespace std is
// formally undefined, so it all stands here, and DOTCAST_NO_STD_OVERLOADS switches it off.
#pragma once

#ifndef DOTCAST_NO_STD_OVERLOADS

#include "dotcast/dsl/expression/operators.hpp"

namespace dotcast::detail {

template <class T>
concept symbolic = is_traced<T> || array_like<T>;

/// A shape has to be converted to this, so a user's own `<<` for std::array is a better match.
struct printed_shape {
  template <std::size_t Rank>
  printed_shape(const std::array<index, Rank>& shape) : lengths(shape) {}
  shape_view lengths;
};

}  // namespace dotcast::detail

// NOLINTBEGIN(cert-dcl58-cpp)
namespace std {

// Wholly variadic, so that dotcast's own overload wins where a call can see both.
#define DOTCAST_OVERLOAD_std(name)                \
  template <class... X>                           \
    requires(dotcast::detail::symbolic<X> || ...) \
  constexpr auto name(const X&... x) {            \
    return dotcast::name(x...);                   \
  }
#define DOTCAST_OVERLOAD_own(name)
#define DOTCAST_OVERLOAD(name, operands, scope, ...) DOTCAST_OVERLOAD_##scope(name)
DOTCAST_MATH_FUNCTIONS(DOTCAST_OVERLOAD)
#undef DOTCAST_OVERLOAD
#undef DOTCAST_OVERLOAD_own
#undef DOTCAST_OVERLOAD_std

template <class T, class... X>
  requires(dotcast::detail::symbolic<X> || ...)
constexpr auto bit_cast(const X&... x) {
  return dotcast::bit_cast<T>(x...);
}

// For operands of one type, the standard's own templates would be chosen, and would branch.

template <class T>
  requires dotcast::detail::symbolic<T>
constexpr auto min(const T& x, const T& y) {
  return dotcast::min(x, y);
}

template <class T>
  requires dotcast::detail::symbolic<T>
constexpr auto max(const T& x, const T& y) {
  return dotcast::max(x, y);
}

template <class T>
  requires dotcast::detail::symbolic<T>
constexpr auto clamp(const T& x, const T& low, const T& high) {
  return dotcast::clamp(x, low, high);
}

inline ostream& operator<<(ostream& out, dotcast::detail::printed_shape shape) {
  dotcast::detail::write_shape(out, shape.lengths);
  return out;
}

}  // namespace std
// NOLINTEND(cert-dcl58-cpp)

#endif
