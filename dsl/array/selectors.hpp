// The words that pick parts of an axis: dc::all, dc::range, dc::end and dc::newaxis.
#pragma once

#include <concepts>
#include <type_traits>

#include "dotcast/runtime/core/layout.hpp"

namespace dotcast {
namespace detail {

// Enumerations, because device code cannot name a constant of class type.
enum class all_t {};
enum class newaxis_t {};
/// The value is the distance from the end.
enum class end_t : index {};

DOTCAST_INLINE constexpr end_t operator-(end_t from, index back) {
  return static_cast<end_t>(static_cast<index>(from) - back);
}

template <class T>
concept position = (std::integral<T> && !std::same_as<T, bool>) || std::same_as<T, end_t>;

template <position Position>
DOTCAST_INLINE constexpr bound bound_of(Position at) {
  return {static_cast<index>(at), std::is_same_v<Position, end_t>};
}

}  // namespace detail

inline constexpr detail::all_t all{};
inline constexpr detail::newaxis_t newaxis{};
/// The length of the axis, so `dc::end - 1` is its last index.
inline constexpr detail::end_t end{};

/// From `start` up to, but without, `stop`. A negative step runs down, at most to a stop of -1.
template <detail::position Start, detail::position Stop>
DOTCAST_INLINE constexpr detail::selector range(Start start, Stop stop, index step = 1) {
  return {detail::selector::range, detail::bound_of(start), detail::bound_of(stop), step};
}

namespace detail {

template <class T>
concept axis_selector = position<T> || std::same_as<T, selector> || std::same_as<T, all_t>;

template <class T>
DOTCAST_INLINE constexpr selector selector_of(T choice) {
  if constexpr (position<T>) {
    return {selector::one, bound_of(choice), {}, 1};
  } else if constexpr (std::is_same_v<T, all_t>) {
    return range(0, end_t{});
  } else if constexpr (std::is_same_v<T, newaxis_t>) {
    return {selector::new_axis, {}, {}, 1};
  } else {
    return choice;
  }
}

/// The rank of a selection.
template <class... Selectors>
inline constexpr int kept_axes = (0 + ... + (position<Selectors> ? 0 : 1));

}  // namespace detail
}  // namespace dotcast
