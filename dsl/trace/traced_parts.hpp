// Takes traced values of any shape apart into registers, and puts them together again.
#pragma once

#include <tuple>
#include <utility>

#include "dotcast/dsl/ir/parts.hpp"
#include "dotcast/dsl/trace/math/math.hpp"

namespace dotcast::detail {

/// A struct in a program. Only direct functions can look inside.
template <class T>
struct opaque {
  value recorded;
};

template <class T>
struct element_of<opaque<T>> {
  using type = T;
};

template <class Traced>
using element_t = typename element_of<Traced>::type;

template <class T>
struct traced_of {
  using type = opaque<T>;
};
template <plain_real T>
struct traced_of<T> {
  using type = traced<canonical_t<T>>;
};
template <is_compound T>
struct traced_of<T> {
  using type = typename compound<T>::template mapped<detail::traced_of>;
};

/// What stands in for an element of type T.
template <class T>
using traced_t = typename traced_of<T>::type;

template <class T>
inline constexpr bool is_opaque = false;
template <class T>
inline constexpr bool is_opaque<opaque<T>> = true;

template <class T>
concept tuple_like = requires { std::tuple_size<T>::value; };

/// Whether any part of a value is traced.
template <class T, class Members = typename compound<T>::members>
inline constexpr bool is_traced = traced_real<T> || is_opaque<T>;
template <class T, class... Members>
inline constexpr bool is_traced<T, type_list<Members...>> = (is_traced<Members> || ...);

template <std::size_t I, class Tuple>
constexpr const auto& member(const Tuple& whole) {
  if constexpr (is_tuple<Tuple>) {
    return at<I>(whole);
  } else {
    return std::get<I>(whole);
  }
}

/// A function's result in its usual form: literals traced, and any tuple a dc::tuple.
template <class X>
constexpr auto as_traced(const X& x) {
  if constexpr (traced_real<X> || is_opaque<X>) {
    return x;
  } else if constexpr (plain_real<X>) {
    return traced_t<X>(converted<X>(static_cast<computed_t<X>>(x)));
  } else if constexpr (is_complex<own_t<X>>) {
    return make_complex(as_traced(x.real()), as_traced(x.imag()));
  } else {
    static_assert(tuple_like<X>,
                  "dotcast: a traced function returns a number or a tuple of numbers. To return a "
                  "struct, write it as a DOTCAST_FN.");
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return tuple<decltype(as_traced(member<I>(x)))...>(as_traced(member<I>(x))...);
    }(std::make_index_sequence<std::tuple_size_v<X>>{});
  }
}

template <class X>
constexpr void append_ids(value_ids& to, tape& program, const X& x) {
  [&]<int... Part>(std::integer_sequence<int, Part...>) {
    (to.push(part_at<Part>(x).recorded.id_on(program)), ...);
  }(std::make_integer_sequence<int, part_count<X>>{});
}

template <class... X>
constexpr value_ids ids_of(tape& program, const X&... x) {
  value_ids all;
  (append_ids(all, program, x), ...);
  return all;
}

struct id_reader {
  tape* program;
  const value_id* positions;

  constexpr value operator()(int part, dtype /*type*/) const {
    return value::at(*program, positions[part]);
  }
};

/// Emits an instruction for each part of a leaf.
struct source_reader {
  tape* program;
  op code;
  int leaf;
  value_id first = no_value, second = no_value;

  constexpr value operator()(int part, dtype type) const {
    const instruction step{code, type, {first, second, no_value}, no_value, source(leaf, part)};
    return value::at(*program, program->emit(step));
  }
};

/// `read(part, type)` gives each part's value.
template <class X, int Number = 0, class Read>
constexpr X from_parts(const Read& read) {
  if constexpr (is_compound<X>) {
    return [&]<int... Part>(std::integer_sequence<int, Part...>) {
      return assemble<X>(record<part_t<Part, X>...>{{from_parts<part_t<Part, X>, Part>(read)}...});
    }(std::make_integer_sequence<int, part_count<X>>{});
  } else {
    return X{read(Number, is_opaque<X> ? dtype::object : dtype_of<computed_t<X>>)};
  }
}

template <class X>
constexpr X from_ids(tape& program, const value_id* positions) {
  return from_parts<X>(id_reader{&program, positions});
}

}  // namespace dotcast::detail
