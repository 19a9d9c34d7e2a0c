// A loop within a lambda that has captures. Its functions are called at run time, on placeholders
// for the states, and become parts of the tree.
#pragma once

#include <algorithm>
#include <span>

#include "dotcast/dsl/expression/functions.hpp"
#include "dotcast/dsl/expression/operands.hpp"
#include "dotcast/dsl/ir/loops.hpp"
#include "dotcast/dsl/trace/loop_states.hpp"
#include "dotcast/runtime/core/error.hpp"

namespace dotcast::detail {

/// `First` and `Next` give tuples of the states.
template <class Owner, class First, class Condition, class Next>
struct loop_node {
  record<First, Condition, Next> children;

  using result = typename First::result;
  static constexpr leaf_counts counts =
      First::counts + Condition::counts + Next::counts + leaf_counts{.loops = 1};
  static constexpr bool has_placeholders = true;

  template <class Scope>
  static constexpr result lower(lowering place, Scope scope) {
    tape& program = *place.program;
    open_loop opened(program, ids_of(program, First::lower(place, scope)));
    const scope_of<Owner, Scope> inside{opened.states.begin(), scope};
    place.next = place.next + First::counts;
    const traced<bool> goes_on(Condition::lower(place, inside));
    place.next = place.next + Condition::counts;
    const value_id loop = opened.close(ids_of(program, goes_on, Next::lower(place, inside)));
    return from_ids<result>(program, outcomes_of(program, loop).begin());
  }
};

/// Has the bodies of loops called once more, to see whether that leaves anything behind.
inline thread_local bool repeats_loop_bodies = false;

template <class Condition, class Body>
struct captured_loop {
  template <class... State, class F, std::size_t... I>
  static auto call(const F& f, std::index_sequence<I...>) {
    return f(make_expression(placeholder<captured_loop, parts_before<I, State...>, State>{},
                             shape_t<0>{})...);
  }

  /// What an expression computes; a literal stays one.
  template <class X>
  static auto state_in(const X& x) {
    if constexpr (array_like<X>) {
      return typename tree_t<X>::result{};
    } else {
      return as_state(x);
    }
  }

  template <class... X>
  static std::tuple<decltype(state_in(std::declval<X>()))...> states_in(const std::tuple<X...>&);

  template <class... State>
  using of = decltype(states_in(
      as_states(call<State...>(std::declval<Body>(), std::index_sequence_for<State...>{}))));

  template <class States, class... X>
  static auto tree_of_states(const std::tuple<X...>& states) {
    static_assert(((rank_of<X> == 0) && ...),
                  "dotcast: a loop runs on one element. Write it in a function, and broadcast that "
                  "over the arrays.");
    return std::apply(
        [](const X&... x) {
          return make_node(formula_function<settle_as<States>>{}, tree_of(x)...);
        },
        states);
  }

  template <class... State, class First, std::size_t... I>
  static auto build(type_list<State...> types, const First& first, const Condition& condition,
                    const Body& body, std::index_sequence<I...> numbers) {
    if (repeats_loop_bodies) static_cast<void>(call<State...>(body, numbers));
    auto start = tree_of_states<decltype(types)>(first);
    auto goes_on = tree_of(call<State...>(condition, numbers));
    auto next = tree_of_states<decltype(types)>(as_states(call<State...>(body, numbers)));
    const loop_node<captured_loop, decltype(start), decltype(goes_on), decltype(next)> loop{
        {{std::move(start)}, {std::move(goes_on)}, {std::move(next)}}};
    return std::tuple(
        make_expression(make_node(formula_function<take_member<I>>{}, loop), shape_t<0>{})...);
  }

  /// A std::tuple of expressions for the final states.
  template <class... First>
  static auto run(const std::tuple<First...>& first, const Condition& condition, const Body& body) {
    using states =
        settled_states_t<traced<bool>, captured_loop, decltype(state_in(std::declval<First>()))...>;
    return build(states{}, first, condition, body, std::index_sequence_for<First...>{});
  }
};

/// Refuses a captured function whose loops change a variable outside them. That would show in the
/// scalars of `tree`, which `make()` gave.
template <class Tree, class Make>
void check_loop_bodies(const Tree& tree, const Make& make) {
  struct repeating {
    bool outer = std::exchange(repeats_loop_bodies, true);
    ~repeating() { repeats_loop_bodies = outer; }
  } const scope;
  const Tree again = make();
  const auto is_same = [](const auto& a, const auto& b) {
    // By their bytes, since a NaN must equal itself.
    return !of_one_number<decltype(a.scalar)> ||
           std::ranges::equal(std::as_bytes(std::span(&a.scalar, 1)),
                              std::as_bytes(std::span(&b.scalar, 1)));
  };
  const bool are_same = [&]<int... K>(std::integer_sequence<int, K...>) {
    return (is_same(leaf_at<&leaf_counts::scalars, K>(tree),
                    leaf_at<&leaf_counts::scalars, K>(again)) &&
            ...);
  }(std::make_integer_sequence<int, Tree::counts.scalars>{});
  if (!are_same) {
    throw domain_error(
        "dotcast::broadcast: the body of a loop assigns to a variable outside it. Make that "
        "variable a part of the loop's state.");
  }
}

}  // namespace dotcast::detail
