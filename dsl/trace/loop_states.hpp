// The types of a loop's states: the narrowest that hold both the first values and the body's.
#pragma once

#include <tuple>

#include "dotcast/dsl/trace/traced_parts.hpp"

namespace dotcast::detail {

/// A std::tuple of the members of a tuple, or of any other value alone.
template <class X>
constexpr auto as_states(const X& x) {
  if constexpr (tuple_of_states<X>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple<std::remove_cvref_t<decltype(member<I>(x))>...>(member<I>(x)...);
    }(std::make_index_sequence<std::tuple_size_v<X>>{});
  } else {
    return std::tuple<X>(x);
  }
}

/// `x` as a program holds it, except that a literal stays one, since it takes the other's type.
template <class X>
constexpr auto as_state(const X& x) {
  if constexpr (struct_of_tracers<X>) {
    return as_traced(x);
  } else {
    return own_t<X>(x);
  }
}

template <class X>
using state_t = decltype(as_state(std::declval<X>()));

/// The type of `flag ? a : b`, for values of any one form.
template <class Flag, class A, class B>
constexpr auto common_state() {
  if constexpr (number<A> && number<B>) {
    return std::type_identity<decltype(where(Flag(), A(), B()))>{};
  } else if constexpr (of_one_form<A, B>) {
    using each = decltype(where(Flag(), number_in_t<A>(), number_in_t<B>()));
    return std::type_identity<with_number_t<A, each>>{};
  } else {
    static_assert(std::is_same_v<A, B> && !is_opaque<A>,
                  "dotcast: a loop's body must give a number for each number of the state, a vec "
                  "for each vec, and so on. Start a sum of vecs from dc::vec(0, 0, 0), not 0.");
    return std::type_identity<A>{};
  }
}

template <class Flag, class A, class B>
using common_state_t = typename decltype(common_state<Flag, A, B>())::type;

/// Widens the states until the body gives nothing wider. `Next::of<State...>` is a std::tuple of
/// what it gives. `Flag` is traced if the states are.
template <class Flag, class Next, class... State, class... Given>
constexpr auto settle_states(type_list<State...>, const std::tuple<Given...>* /*given*/) {
  static_assert(sizeof...(Given) == sizeof...(State),
                "dotcast: a loop's body must return a tuple with one value for each part of the "
                "state.");
  if constexpr (sizeof...(Given) != sizeof...(State)) {
    return type_list<State...>{};
  } else {
    using wider = type_list<common_state_t<Flag, State, Given>...>;
    if constexpr (std::is_same_v<wider, type_list<State...>>) {
      return wider{};
    } else {
      using next = typename Next::template of<common_state_t<Flag, State, Given>...>;
      return settle_states<Flag, Next>(wider{}, static_cast<const next*>(nullptr));
    }
  }
}

template <class Flag, class Next, class... First>
using widened_t = decltype(settle_states<Flag, Next>(
    type_list<common_state_t<Flag, First, First>...>{},
    static_cast<const typename Next::template of<common_state_t<Flag, First, First>...>*>(
        nullptr)));

/// A literal 0 that turns floating stands for 0.0. As an integer, it would make `0.5 * s` a double.
template <class First, class Widened>
constexpr auto literal_for() {
  if constexpr (of_one_number<First> && std::is_integral_v<number_in_t<First>> &&
                floating_number<number_in_t<Widened>>) {
    return std::type_identity<with_number_t<First, double>>{};
  } else {
    return std::type_identity<First>{};
  }
}

template <class Flag, class Next, class... First, class... Widened>
constexpr auto settle_literals(type_list<First...>, type_list<Widened...> widened) {
  if constexpr (traced_real<Flag>) {
    return widened_t<Flag, Next, typename decltype(literal_for<First, Widened>())::type...>{};
  } else {
    return widened;
  }
}

template <class Flag, class Next, class... First>
using settled_states_t =
    decltype(settle_literals<Flag, Next>(type_list<First...>{}, widened_t<Flag, Next, First...>{}));

/// `given`, a tuple of states, in their settled types.
template <class... State, class Tuple>
constexpr tuple<State...> settled(type_list<State...>, const Tuple& given) {
  if constexpr (std::tuple_size_v<Tuple> == sizeof...(State)) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return tuple<State...>(
          converted_to<field_t<I, record<State...>>>(as_state(member<I>(given)))...);
    }(std::index_sequence_for<State...>{});
  } else {
    return {};
  }
}

/// The same as a function of the states.
template <class States>
struct settle_as {
  template <class... X>
  constexpr auto operator()(const X&... x) const {
    return settled(States{}, tuple<X...>(x...));
  }
};

}  // namespace dotcast::detail
