// A register holds one real number or one struct. A compound value takes one for each of its parts.
#pragma once

#include <cstddef>
#include <utility>

#include "dotcast/runtime/core/dtype.hpp"

namespace dotcast::detail {

template <class... T>
struct type_list {};

/// Specialised for each kind of value that is made of others, and constructed from them in order.
/// All else about parts follows from this.
template <class T>
struct compound {
  using members = void;
};

template <class T>
struct compound<complex<T>> {
  using members = type_list<T, T>;
  template <template <class> class Map>
  using mapped = complex<typename Map<T>::type>;

  template <std::size_t I>
  DOTCAST_INLINE static constexpr T member(const complex<T>& z) {
    return I == 0 ? z.real() : z.imag();
  }
};

template <class... T>
struct compound<tuple<T...>> {
  using members = type_list<T...>;
  template <template <class> class Map>
  using mapped = tuple<typename Map<T>::type...>;

  template <std::size_t I>
  DOTCAST_INLINE static constexpr const auto& member(const tuple<T...>& whole) {
    return at<I>(whole);
  }
};

template <class T>
concept is_compound = !std::is_void_v<typename compound<T>::members>;

/// A value's members, and where their parts lie among its own.
template <class T, class Members = typename compound<T>::members>
struct parts_of {
  static constexpr int count = 1;

  template <int Part>
  DOTCAST_INLINE static constexpr T get(const T& whole) {
    return whole;
  }

  template <int First, class Parts>
  DOTCAST_INLINE static constexpr T assemble(const Parts& parts) {
    return static_cast<T>(at<First>(parts));
  }
};

template <class T>
inline constexpr int part_count = parts_of<T>::count;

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
  return parts_of<T>::template get<Part>(whole);
}

template <class T, class... Members>
struct parts_of<T, type_list<Members...>> {
  static constexpr int count = (0 + ... + part_count<Members>);

  template <int Part>
  DOTCAST_INLINE static constexpr auto get(const T& whole) {
    constexpr std::size_t holder = holder_of_part<Part, Members...>;
    return part_at<Part - parts_before<holder, Members...>>(
        compound<T>::template member<holder>(whole));
  }

  template <int First, class Parts>
  DOTCAST_INLINE static constexpr T assemble(const Parts& parts) {
    return assemble<First>(parts, std::index_sequence_for<Members...>{});
  }

  template <int First, class Parts, std::size_t... I>
  DOTCAST_INLINE static constexpr T assemble(const Parts& parts, std::index_sequence<I...>) {
    return T{parts_of<Members>::template assemble<First + parts_before<I, Members...>>(parts)...};
  }
};

template <int Part, class T>
using part_t = decltype(part_at<Part>(std::declval<T>()));

/// Puts a T together from a record of its parts.
template <class T, class Parts>
DOTCAST_INLINE constexpr T assemble(const Parts& parts) {
  return parts_of<T>::template assemble<0>(parts);
}

}  // namespace dotcast::detail
