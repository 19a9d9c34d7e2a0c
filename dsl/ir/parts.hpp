// A register holds one real number or one struct. A compound value takes one for each of its parts.
#pragma once

#include <cstddef>
#include <utility>

#include "dotcast/runtime/core/dtype.hpp"

namespace dotcast::detail {

template <class... T>
struct type_list {};

/// T, once for each number of a pack. nvcc would see through a plain alias, and lose the pack.
template <class T, std::size_t I>
using same_for = std::conditional_t<I == 0, T, T>;

template <class T, std::size_t... I>
type_list<same_for<T, I>...> repeat_type(std::index_sequence<I...>);

/// A list of `Count` times T.
template <class T, std::size_t Count>
using repeated_t = decltype(repeat_type<T>(std::make_index_sequence<Count>{}));

/// Specialised for each kind of value that is made of others. It is constructed from them in order,
/// unless it has a function to `make` it. All else about parts follows from this.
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

template <class T>
concept has_maker = requires { &compound<T>::make; };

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
    if constexpr (has_maker<T>) {
      return compound<T>::make(
          parts_of<Members>::template assemble<First + parts_before<I, Members...>>(parts)...);
    } else {
      return T{parts_of<Members>::template assemble<First + parts_before<I, Members...>>(parts)...};
    }
  }
};

template <int Part, class T>
using part_t = decltype(part_at<Part>(std::declval<T>()));

/// Puts a T together from a record of its parts.
template <class T, class Parts>
DOTCAST_INLINE constexpr T assemble(const Parts& parts) {
  return parts_of<T>::template assemble<0>(parts);
}

template <class To, class Change, class... From, int... Part>
constexpr To map_each_part(std::integer_sequence<int, Part...>, const Change& change,
                           const From&... from) {
  const auto at_part = [&]<int K>(std::integral_constant<int, K>) {
    return static_cast<part_t<K, To>>(change(part_at<K>(from)...));
  };
  return assemble<To>(
      record<part_t<Part, To>...>{{at_part(std::integral_constant<int, Part>{})}...});
}

/// The `To` whose every part is `change` of that part of each of `from`.
template <class To, class Change, class... From>
constexpr To map_parts(const Change& change, const From&... from) {
  return map_each_part<To>(std::make_integer_sequence<int, part_count<To>>{}, change, from...);
}

}  // namespace dotcast::detail
