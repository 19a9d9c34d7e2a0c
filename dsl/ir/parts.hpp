// A register holds one real number or one struct. A complex number or a tuple takes several.
#pragma once

#include <cstddef>
#include <utility>

#include "dotcast/runtime/core/dtype.hpp"

namespace dotcast::detail {

template <class T>
inline constexpr int part_count = 1;
template <class T>
inline constexpr int part_count<complex<T>> = 2;
template <class... T>
inline constexpr int part_count<tuple<T...>> = (0 + ... + part_count<T>);

/// The number of parts in the first `Count` of T.
template <std::size_t Count, class... T>
inline constexpr int parts_before = [] {
  const int counts[] = {part_count<T>..., 0};
  int total = 0;
  for (std::size_t i = 0; i != Count; ++i) total += counts[i];
  return total;
}();

/// Which of T holds a part.
template <int Part, class... T>
inline constexpr std::size_t holder_of_part = [] {
  const int counts[] = {part_count<T>...};
  std::size_t holder = 0;
  for (int left = Part; left >= counts[holder]; ++holder) left -= counts[holder];
  return holder;
}();

template <int Part, class T>
DOTCAST_INLINE constexpr auto part_at(const T& whole) {
  if constexpr (is_complex<T>) {
    return Part == 0 ? whole.real() : whole.imag();
  } else {
    return whole;
  }
}

template <int Part, class... T>
DOTCAST_INLINE constexpr auto part_at(const tuple<T...>& whole) {
  constexpr std::size_t holder = holder_of_part<Part, T...>;
  return part_at<Part - parts_before<holder, T...>>(at<holder>(whole));
}

template <class T, int First>
struct assembly {
  template <class Parts>
  DOTCAST_INLINE static constexpr T from(const Parts& parts) {
    if constexpr (is_complex<T>) {
      return {at<First>(parts), at<First + 1>(parts)};
    } else {
      return static_cast<T>(at<First>(parts));
    }
  }
};

template <class... T, int First>
struct assembly<tuple<T...>, First> {
  template <class Parts, std::size_t... I>
  DOTCAST_INLINE static constexpr tuple<T...> from(const Parts& parts, std::index_sequence<I...>) {
    return tuple<T...>(assembly<T, First + parts_before<I, T...>>::from(parts)...);
  }

  template <class Parts>
  DOTCAST_INLINE static constexpr tuple<T...> from(const Parts& parts) {
    return from(parts, std::index_sequence_for<T...>{});
  }
};

/// Puts a T together from a record of its parts.
template <class T, class Parts>
DOTCAST_INLINE constexpr T assemble(const Parts& parts) {
  return assembly<T, 0>::from(parts);
}

}  // namespace dotcast::detail
