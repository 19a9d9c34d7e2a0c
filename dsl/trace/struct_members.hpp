// Turns a program's flat struct into the user's own, with tracers as members, and back.
#pragma once

#include <tuple>

#include "dotcast/dsl/trace/structs.hpp"

namespace dotcast::detail {

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t N>
inline constexpr bool is_std_array<std::array<T, N>> = true;

template <class T>
concept tuple_like = requires { std::tuple_size<T>::value; } && !is_vec<T>;

/// Several states, where a std::array is one.
template <class T>
concept tuple_of_states = tuple_like<T> && !is_std_array<T>;

template <std::size_t I, class Tuple>
constexpr const auto& member(const Tuple& whole) {
  if constexpr (is_tuple<Tuple>) {
    return at<I>(whole);
  } else {
    return std::get<I>(whole);
  }
}

/// A dc::tuple of `change` of each member.
template <tuple_like X, class Change>
constexpr auto map_members(const X& x, const Change& change) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return tuple<decltype(change(member<I>(x)))...>(change(member<I>(x))...);
  }(std::make_index_sequence<std::tuple_size_v<X>>{});
}

/// Whether a function is shown something else in place of T.
template <class T>
inline constexpr bool holds_structs = false;
template <class Plain, class Number>
inline constexpr bool holds_structs<traced_struct<Plain, Number>> = true;
template <class... T>
inline constexpr bool holds_structs<tuple<T...>> = (holds_structs<T> || ...);

/// `x` as a user's function sees it.
template <class X>
  requires(!holds_structs<X>)
constexpr X presented(const X& x) {
  return x;
}

template <class Plain, class Number>
constexpr auto presented(const traced_struct<Plain, Number>& flat) {
  using own = typename made_of<Plain>::template with<Number>;
  constexpr std::size_t count = count_initialisers<own>();
  static_assert(count == count_initialisers<Plain>(),
                "dotcast: a traced function takes a struct template whose every number has the "
                "template's type. Declare each member as T, dc::vec<T, N> or an array of those.");
  member_source<Number> source{flat.numbers.begin()};
  return filled<own>(source, std::make_index_sequence<count>{});
}

template <class... T>
  requires holds_structs<tuple<T...>>
constexpr auto presented(const tuple<T...>& whole) {
  return map_members(whole, [](const auto& each) { return presented(each); });
}

template <class X>
using presented_t = decltype(presented(std::declval<X>()));

template <class T, class Number, std::size_t Count = 0>
constexpr std::size_t count_members() {
  if constexpr (requires(member_source<Number> source) {
                  filled_directly<T>(source, std::make_index_sequence<Count + 1>{});
                }) {
    return count_members<T, Number, Count + 1>();
  } else {
    return Count;
  }
}

/// Calls `visit` with all the direct members of an aggregate.
template <std::size_t Count, class T, class Visit>
constexpr void visit_members(const T& whole, const Visit& visit) {
  static_assert(Count <= 16,
                "dotcast: a traced function can give a struct of up to 16 members. Gather some "
                "of them in a dc::vec or a std::array.");
#define DOTCAST_MEMBERS(count, ...)    \
  if constexpr (Count == (count)) {    \
    const auto& [__VA_ARGS__] = whole; \
    visit(__VA_ARGS__);                \
  }
  DOTCAST_MEMBERS(1, a)
  DOTCAST_MEMBERS(2, a, b)
  DOTCAST_MEMBERS(3, a, b, c)
  DOTCAST_MEMBERS(4, a, b, c, d)
  DOTCAST_MEMBERS(5, a, b, c, d, e)
  DOTCAST_MEMBERS(6, a, b, c, d, e, f)
  DOTCAST_MEMBERS(7, a, b, c, d, e, f, g)
  DOTCAST_MEMBERS(8, a, b, c, d, e, f, g, h)
  DOTCAST_MEMBERS(9, a, b, c, d, e, f, g, h, i)
  DOTCAST_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
  DOTCAST_MEMBERS(11, a, b, c, d, e, f, g, h, i, j, k)
  DOTCAST_MEMBERS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  DOTCAST_MEMBERS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  DOTCAST_MEMBERS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  DOTCAST_MEMBERS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  DOTCAST_MEMBERS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
#undef DOTCAST_MEMBERS
}

template <class Number, class X>
constexpr void copy_numbers(const X& x, Number*& to) {
  if constexpr (real_number<X>) {
    *to++ = x;
  } else if constexpr (is_complex<X>) {
    *to++ = x.real();
    *to++ = x.imag();
  } else if constexpr (std::is_array_v<X> || is_std_array<X> || is_vec<X>) {
    for (const auto& each : x) copy_numbers(each, to);
  } else {
    visit_members<count_members<X, Number>()>(
        x, [&](const auto&... members) { (copy_numbers(members, to), ...); });
  }
}

template <struct_of_tracers X>
constexpr auto flat_struct(const X& x) {
  constexpr bool is_flat =
      plain_struct<typename made_of<X>::template with<stored_t<number_in_t<X>>>>;
  static_assert(is_flat,
                "dotcast: a traced function can give a struct of up to 64 numbers of one type, "
                "with no padding. Give a tuple instead, or write it as a DOTCAST_FN.");
  std::conditional_t<is_flat, with_number_t<X, number_in_t<X>>, traced<float>> flat{};
  if constexpr (is_flat) {
    number_in_t<X>* to = flat.numbers.begin();
    copy_numbers(x, to);
  }
  return flat;
}

}  // namespace dotcast::detail
