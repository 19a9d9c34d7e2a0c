// Takes traced values of any shape apart into registers, and puts them together again.
#pragma once

#include <tuple>
#include <utility>

#include "dotcast/dsl/ir/parts.hpp"
#include "dotcast/dsl/trace/math/math.hpp"
#include "dotcast/dsl/trace/struct_members.hpp"

namespace dotcast::detail {

/// Any other struct in a program. Only direct functions can look inside.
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

/// Whether any part of a value is traced.
template <class T, class Members = typename compound<T>::members>
inline constexpr bool is_traced = traced_real<T> || is_opaque<T> || struct_of_tracers<T>;
template <class T, class... Members>
inline constexpr bool is_traced<T, type_list<Members...>> = (is_traced<Members> || ...);

/// A value as a program holds it: literals traced, structs flat, and any tuple a dc::tuple.
template <class X>
constexpr auto as_traced(const X& x) {
  if constexpr (plain_real<X>) {
    return traced_t<X>(converted<X>(static_cast<computed_t<X>>(x)));
  } else if constexpr (struct_of_tracers<X>) {
    return flat_struct(x);
  } else if constexpr (is_traced<X> && !is_tuple<X>) {
    return x;
  } else if constexpr (is_complex<own_t<X>>) {
    return make_complex(as_traced(x.real()), as_traced(x.imag()));
  } else if constexpr (of_one_number<X>) {
    return map_parts<traced_t<X>>([](const auto& part) { return as_traced(part); }, x);
  } else if constexpr (tuple_like<X>) {
    return map_members(x, [](const auto& each) { return as_traced(each); });
  } else {
    static_assert(never<X>,
                  "dotcast: a traced function returns a number, a vec, a struct template of one "
                  "number type, or a tuple of those. For another struct, write a DOTCAST_FN.");
    return traced<float>();
  }
}

/// The same for a function's result, where a std::array is a tuple too.
template <class X>
constexpr auto as_result(const X& x) {
  if constexpr (tuple_like<X>) {
    return map_members(x, [](const auto& each) { return as_result(each); });
  } else {
    return as_traced(x);
  }
}

/// `x` with its numbers converted, as C++ would, to those of a `To` of the same form.
template <class To, class X>
constexpr To converted_to(const X& x) {
  if constexpr (std::is_same_v<To, X>) {
    return x;
  } else if constexpr (number<To> && number<X>) {
    return To(x);
  } else if constexpr (of_one_form<To, X>) {
    return map_parts<To>([](const auto& part) { return part; }, x);
  } else {
    return {};  // A static_assert has refused it.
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

namespace dotcast {

/// For two structs of one template.
template <detail::real_number Condition, detail::aggregate_of_numbers X,
          detail::aggregate_of_numbers Y>
  requires detail::traced_real<Condition>
constexpr auto where(const Condition& condition, const X& x, const Y& y) {
  using namespace detail;
  constexpr bool agree = of_one_form<decltype(as_traced(x)), decltype(as_traced(y))>;
  static_assert(agree,
                "dotcast: where chooses between two structs of one template. Convert one of them, "
                "or choose member by member.");
  if constexpr (agree) {
    using chosen = decltype(where(condition, number_in_t<X>(), number_in_t<Y>()));
    const auto choose = [&](const auto& a, const auto& b) { return where(condition, a, b); };
    return presented(map_parts<with_number_t<X, chosen>>(choose, as_traced(x), as_traced(y)));
  } else {
    return x;
  }
}

template <detail::plain_real Condition, detail::aggregate_of_numbers X>
DOTCAST_INLINE constexpr X where(Condition condition, const X& x, const X& y) {
  return condition ? x : y;
}

}  // namespace dotcast
