// Plain aggregates for device code, where std::tuple and std::array cannot be used.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "dotcast/runtime/core/compiler.hpp"

namespace dotcast {
namespace detail {

template <std::size_t I, class T>
struct field {
  T value;
};

template <class Indices, class... T>
struct fields;

template <std::size_t... I, class... T>
struct fields<std::index_sequence<I...>, T...> : field<I, T>... {};

template <std::size_t I, class T>
DOTCAST_INLINE constexpr T& at(field<I, T>& from) {
  return from.value;
}

template <std::size_t I, class T>
DOTCAST_INLINE constexpr const T& at(const field<I, T>& from) {
  return from.value;
}

/// Values of any types, read with `at<I>`. Initialise it as `{{a}, {b}}`.
template <class... T>
using record = fields<std::index_sequence_for<T...>, T...>;

template <std::size_t I, class Record>
using field_t = std::remove_cvref_t<decltype(at<I>(std::declval<Record&>()))>;

template <class Record>
inline constexpr int field_count = 0;
template <class Indices, class... T>
inline constexpr int field_count<fields<Indices, T...>> = sizeof...(T);

template <class T, int N>
struct pack {
  T items[N];
  DOTCAST_INLINE constexpr T& operator[](int i) { return items[i]; }
  DOTCAST_INLINE constexpr const T& operator[](int i) const { return items[i]; }
};

}  // namespace detail

/// Several results of one function. Unlike std::tuple, direct functions can use it.
template <class... T>
struct tuple : detail::record<T...> {
  tuple() = default;

  DOTCAST_INLINE constexpr tuple(const T&... values)
    requires(sizeof...(T) > 0)
      : detail::record<T...>{{values}...} {}

  template <std::size_t I>
  DOTCAST_INLINE constexpr auto& get() {
    return detail::at<I>(*this);
  }

  template <std::size_t I>
  DOTCAST_INLINE constexpr const auto& get() const {
    return detail::at<I>(*this);
  }
};

template <class... T>
tuple(T...) -> tuple<T...>;

namespace detail {
template <class T>
inline constexpr bool is_tuple = false;
template <class... T>
inline constexpr bool is_tuple<tuple<T...>> = true;
}  // namespace detail

}  // namespace dotcast

template <class... T>
struct std::tuple_size<dotcast::tuple<T...>> : std::integral_constant<std::size_t, sizeof...(T)> {};

template <std::size_t I, class... T>
struct std::tuple_element<I, dotcast::tuple<T...>> {
  using type = dotcast::detail::field_t<I, dotcast::tuple<T...>>;
};
