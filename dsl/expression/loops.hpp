// dc::while_loop and dc::for_loop: loops on data, in a function of any kind of number.
#pragma once

#include "dotcast/dsl/expression/captured_loops.hpp"
#include "dotcast/dsl/expression/operators.hpp"
#include "dotcast/dsl/trace/loops.hpp"

namespace dotcast {
namespace detail {

template <class Body>
struct next_states {
  template <class... X>
  static std::tuple<state_t<X>...> states_in(const std::tuple<X...>&);

  template <class... State>
  using of = decltype(states_in(
      as_states(std::declval<const Body&>()(std::declval<presented_t<State>>()...))));
};

/// `Flag` is traced<bool> to record the loop, and bool to run it.
template <class Flag, class... First, class Condition, class Body>
constexpr auto run_loop(const std::tuple<First...>& first, const Condition& condition,
                        const Body& body) {
  using types = settled_states_t<Flag, next_states<Body>, state_t<First>...>;
  const auto next = [&](const auto&... state) {
    return settled(types{}, as_states(body(state...)));
  };
  auto states = settled(types{}, first);
  if constexpr (traced_real<Flag>) {
    states = trace_loop(states, condition, next);
  } else {
    while (std::apply(condition, as_states(states))) states = std::apply(next, as_states(states));
  }
  return as_states(presented(states));
}

enum class loop_kind { plain, traced, captured };

template <class... X>
constexpr loop_kind kind_of_values(const std::tuple<X...>* /*values*/) {
  return (array_like<X> || ...)  ? loop_kind::captured
         : (is_traced<X> || ...) ? loop_kind::traced
                                 : loop_kind::plain;
}

/// Where the first states are all plain numbers, what the functions give tells the kind.
template <class Condition, class Body, class... First>
constexpr loop_kind kind_of_loop() {
  constexpr loop_kind own = kind_of_values(static_cast<std::tuple<First...>*>(nullptr));
  if constexpr (own != loop_kind::plain) {
    return own;
  } else {
    using given = decltype(std::tuple_cat(
        as_states(std::declval<const Condition&>()(std::declval<First>()...)),
        as_states(std::declval<const Body&>()(std::declval<First>()...))));
    return kind_of_values(static_cast<given*>(nullptr));
  }
}

template <class... First, class Condition, class Body>
constexpr auto loop_on(const std::tuple<First...>& first, const Condition& condition,
                       const Body& body) {
  constexpr loop_kind kind = kind_of_loop<Condition, Body, First...>();
  if constexpr (kind == loop_kind::captured) {
    return captured_loop<Condition, Body>::run(first, condition, body);
  } else {
    return run_loop<std::conditional_t<kind == loop_kind::traced, traced<bool>, bool>>(
        first, condition, body);
  }
}

/// The final `states` from `Skipped` on, in the form that the first were `Given` in.
template <class Given, std::size_t Skipped, class... X>
constexpr auto final_states(const std::tuple<X...>& states) {
  if constexpr (tuple_of_states<Given>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::make_tuple(std::get<Skipped + I>(states)...);
    }(std::make_index_sequence<sizeof...(X) - Skipped>{});
  } else {
    return std::get<Skipped>(states);
  }
}

template <class Count>
concept loop_count = integer_number<Count> || (integer_array<Count> && rank_of<Count> == 0);

/// A zero of the count's type, on its tape.
template <class Count>
constexpr auto first_step(const Count& count) {
  if constexpr (array_like<Count>) {
    return arithmetic_t<value_t<Count>>{0};
  } else {
    auto zero = +count;
    return zero = 0;
  }
}

// Structs, since nvcc never finishes these as lambdas.
template <class Count>
struct is_before {
  const Count& count;

  template <class Step, class... Parts>
  constexpr auto operator()(const Step& i, const Parts&... /*parts*/) const {
    return i < count;
  }
};

template <class Body>
struct counting_steps {
  const Body& body;

  template <class Step, class... Parts>
  constexpr auto operator()(const Step& i, const Parts&... parts) const {
    return std::tuple_cat(std::make_tuple(i + 1), as_states(body(i, parts...)));
  }
};

}  // namespace detail

/// Replaces `state` by `body(parts...)` while `condition(parts...)` holds, and gives the last one.
/// It is a tuple, or one value. The functions may read values from outside, but not assign to them.
template <class State, class Condition, class Body>
constexpr auto while_loop(const State& state, const Condition& condition, const Body& body) {
  using namespace detail;
  return final_states<State, 0>(loop_on(as_states(state), condition, body));
}

/// The same with `body(i, parts...)`, for i from 0 to `count` - 1.
template <detail::loop_count Count, class State, class Body>
constexpr auto for_loop(const Count& count, const State& state, const Body& body) {
  using namespace detail;
  const auto first = std::tuple_cat(std::make_tuple(first_step(count)), as_states(state));
  return final_states<State, 1>(
      loop_on(first, is_before<Count>{count}, counting_steps<Body>{body}));
}

}  // namespace dotcast
