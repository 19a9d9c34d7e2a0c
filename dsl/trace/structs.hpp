// Structs of one kind of number: a std::array, or a user's aggregate template such as
// `body<float>`.
//
// A program sees one as a flat `traced_struct`. Only a traced function is shown a `body<traced>`,
// so a struct that is meant for direct functions need not compile with tracers.
#pragma once

#include <array>
#include <utility>

#include "dotcast/dsl/trace/math/vec.hpp"

namespace dotcast::detail {

/// For what is made of one kind of number: that `number`, and the same form `with` another.
template <class T>
struct made_of {
  using number = void;
};

template <class T>
using number_in_t = typename made_of<T>::number;

template <class T>
concept has_other_numbers =
    requires { std::type_identity<typename made_of<T>::template with<float>>{}; };

template <real_number T>
struct made_of<T> {
  using number = T;
  template <class U>
  using with = U;
};

template <class T>
struct made_of<complex<T>> {
  using number = T;
  template <class U>
  using with = complex<U>;
};

template <class T, int N>
struct made_of<vec<T, N>> {
  using number = T;
  template <class U>
  using with = vec<U, N>;
};

template <has_other_numbers T, std::size_t N>
struct made_of<std::array<T, N>> {
  using number = number_in_t<T>;
  template <class U>
  using with = std::array<typename made_of<T>::template with<U>, N>;
};

template <template <class...> class Struct, real_number T>
  requires(!real_number<Struct<T>>) && std::is_class_v<Struct<T>> && std::is_aggregate_v<Struct<T>>
struct made_of<Struct<T>> {
  using number = T;
  template <class U>
  using with = Struct<U>;
};

template <class T>
concept aggregate_of_numbers = real_number<number_in_t<T>> && std::is_aggregate_v<T>;

/// Initialises one member after another from a row of numbers. Brace elision takes it into nested
/// aggregates. It converts only as an lvalue, so that no constructor takes it for a number.
template <class Number>
struct member_source {
  const Number* next;

  template <class Member>
    requires(std::is_same_v<number_in_t<Member>, Number> && !std::is_aggregate_v<Member>)
  constexpr operator Member() & {
    next += part_count<Member>;
    return read<Member>(next - part_count<Member>, std::make_index_sequence<part_count<Member>>{});
  }

  template <class Member, std::size_t... I>
  static constexpr Member read(const Number* from, std::index_sequence<I...>) {
    return Member{from[I]...};
  }
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
template <class T, class Source, std::size_t... I>
constexpr auto filled(Source& source, std::index_sequence<I...>)
    -> decltype(T{static_cast<same_for<Source&, I>>(source)...}) {
  return T{static_cast<same_for<Source&, I>>(source)...};
}

/// With braces round each initialiser, none is elided, so this takes one for each direct member.
template <class T, class Source, std::size_t... I>
auto filled_directly(Source& source, std::index_sequence<I...>)
    -> decltype(T{{static_cast<same_for<Source&, I>>(source)}...});
#pragma GCC diagnostic pop

template <class T, std::size_t Count = 0>
constexpr std::size_t count_initialisers() {
  if constexpr (requires(member_source<number_in_t<T>> source) {
                  filled<T>(source, std::make_index_sequence<Count + 1>{});
                }) {
    return count_initialisers<T, Count + 1>();
  } else {
    return Count;
  }
}

template <class T>
constexpr std::size_t count_numbers() {
  const number_in_t<T> zeros[max_parts] = {};
  member_source<number_in_t<T>> source{zeros};
  static_cast<void>(filled<T>(source, std::make_index_sequence<count_initialisers<T>()>{}));
  return static_cast<std::size_t>(source.next - zeros);
}

/// A struct whose memory is its numbers, in order, and nothing else.
template <class T, class Number = number_in_t<T>>
concept plain_struct =
    aggregate_of_numbers<T> && plain_real<Number> && std::is_same_v<Number, canonical_t<Number>> &&
    std::is_trivially_copyable_v<T> && sizeof(T) <= max_parts * sizeof(Number) &&
    std::bool_constant<count_numbers<T>() * sizeof(Number) == sizeof(T)>::value;

/// One as a traced function holds it.
template <class T>
concept struct_of_tracers = aggregate_of_numbers<T> && traced_real<number_in_t<T>>;

template <class Plain, class Number>
struct traced_struct {
  using numbers_type = vec<Number, sizeof(Plain) / sizeof(number_in_t<Plain>)>;
  numbers_type numbers;
};

template <class Plain, class Number>
struct made_of<traced_struct<Plain, Number>> {
  using number = Number;
  template <class U>
  using with = typename made_of<Plain>::template with<U>;
};

template <class T, class U, class Same = typename made_of<T>::template with<U>>
struct with_number {
  using type = Same;
};

template <class T, traced_real U, class Same>
  requires(!real_number<T> && !is_complex<T> && !is_vec<T>)
struct with_number<T, U, Same> {
  using type = traced_struct<typename made_of<T>::template with<stored_t<U>>, U>;
};

/// T with numbers of type U, as a program holds it.
template <class T, class U>
using with_number_t = typename with_number<T, U>::type;

/// A number, or a compound of one kind of them.
template <class T>
concept of_one_number = has_other_numbers<T> && (real_number<T> || is_compound<T>);

template <class A, class B>
concept of_one_form = of_one_number<A> && of_one_number<B> &&
                      std::is_same_v<with_number_t<A, float>, with_number_t<B, float>>;

template <plain_struct T>
struct compound<T> {
  using number = number_in_t<T>;
  using numbers = vec<number, sizeof(T) / sizeof(number)>;
  using members = type_list<numbers>;
  template <template <class> class Map>
  using mapped = with_number_t<T, typename Map<number>::type>;

  template <std::size_t I>
  DOTCAST_INLINE static constexpr numbers member(const T& whole) {
    return bits_as<numbers>(whole);
  }

  DOTCAST_INLINE static constexpr T make(const numbers& all) { return bits_as<T>(all); }
};

template <class Plain, class Number>
struct compound<traced_struct<Plain, Number>> {
  using members = type_list<typename traced_struct<Plain, Number>::numbers_type>;
  template <template <class> class Map>
  using mapped = with_number_t<Plain, typename Map<Number>::type>;

  template <std::size_t I>
  DOTCAST_INLINE static constexpr const auto& member(const traced_struct<Plain, Number>& whole) {
    return whole.numbers;
  }
};

}  // namespace dotcast::detail
