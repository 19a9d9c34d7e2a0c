// dc::accumulate: recurrences, in order along one axis and in parallel over the others.
#pragma once

#include "dotcast/dsl/expression/operators.hpp"
#include "dotcast/dsl/verbs/folding.hpp"
#include "dotcast/runtime/engines/recurrence.hpp"

namespace dotcast {
namespace detail {

/// `Function` gives the next state from a state and an X. The first state comes with every value.
template <class State, class X, class Function>
struct recurrence_reducer {
  static constexpr bool has_effects = Function::has_effects;
  static constexpr int cost = Function::cost;
  using input = tuple<State, X>;
  using result = State;
  struct state {
    State latest;
    bool has_started;
  };

  Function step;

  DOTCAST_INLINE state identity() const { return {}; }
  DOTCAST_INLINE result finish(const state& so_far, index) const { return so_far.latest; }

  DOTCAST_INLINE State next(const State& before, const X& x) const {
    return State(unwrap(step({{before}, {x}})));
  }

  state fold(const state& so_far, const pack<input, 1>& pair, index, index) const {
    return {next(so_far.has_started ? so_far.latest : at<0>(pair[0]), at<1>(pair[0])), true};
  }
};

/// The types of the states, as for a loop whose body is `F` on a value of type X. A scalar among
/// the first states counts as a literal.
template <class F, class X, bool IsTuple>
struct recurrence_states {
  template <class... State>
  using whole = decltype(unwrap(
      std::declval<std::conditional_t<IsTuple, tuple<tuple<State...>>, tuple<State...>>>()));

  template <class State>
  using next = typename decltype(detail::bind<State, traced_t<X>>(
      std::declval<const F&>()))::template result<State, traced_t<X>>;

  template <class... State>
  using of = decltype(as_states(std::declval<next<whole<State...>>>()));

  template <class... First>
  static auto starting_from(const std::tuple<First...>& /*first*/) {
    return settled_states_t<
        traced<bool>, recurrence_states,
        std::conditional_t<is_scalar_leaf<tree_t<First>>, element_t<typename tree_t<First>::result>,
                           typename tree_t<First>::result>...>{};
  }
};

/// `first` with a new axis in place of the one that `e` runs along.
template <class First, class E>
constexpr auto beside(const First& first, const E& e, index axis) {
  if constexpr (rank_of<First> == 0) {
    return first;
  } else {
    static_assert(First::rank == E::rank - 1,
                  "dotcast: accumulate starts from a scalar, or from an array that lacks only the "
                  "axis that it runs along.");
    const int along = axis_at_run_time("accumulate", axis, E::rank);
    if (!std::is_constant_evaluated())
      check_fits("accumulate", first.shape(), folded_shape<E::rank - 1>(e.shape(), 1U << along));
    return with_axis_at(first, along);
  }
}

inline namespace DOTCAST_BUILD {

/// Runs `f` along pairs of a first state and a value.
template <class F, class State, class X>
struct recurrence_verb {
  F f;
  index axis;

  template <class Function>
  static recurrence_reducer<State, X, Function> reducer_of(const Function& step) {
    return {step};
  }

  /// An array whose elements may be tuples.
  template <class E>
  auto operator()(const E& pairs) const {
    return std::get<0>(run_into<State>(pairs, pairs.shape()));
  }

  /// An array for each of `Stored`: the whole state, or on a GPU, its members.
  template <class... Stored, class E, std::size_t Rank>
  std::tuple<array<Stored, Rank>...> run_into(const E& pairs,
                                              const std::array<index, Rank>& shape) const {
    const auto step = dotcast::broadcast(f, array<State, 0>{}, array<X, 0>{});
    const auto reducer = reducer_of(
        flatten_tree<typename outputs_of<State>::type>(access::tree(step)).code.function);
    const axis_set axes = 1U << resolve_axis("accumulate", axis, E::rank);
    const fold_input<tuple<State, X>, E> input("accumulate", pairs);
    std::tuple<array<Stored, Rank>...> results{
        allocate_array<Stored>("accumulate", shape, input.where())...};
    const auto targets =
        std::apply([](const auto&... each) { return std::array{operand_of(each)...}; }, results);
    run(make_recurrence_job(input.code(), input.source(reducer.has_effects), reducer, axes,
                            targets),
        input.where());
    return results;
  }
};

/// A GPU writes each member of a tuple straight to an array of its own.
template <class F, class... Member, class X, class E>
auto states_of(const recurrence_verb<F, tuple<Member...>, X>& verb, const E& pairs) {
  if (device_of(pairs).is_gpu()) return verb.template run_into<Member...>(pairs, pairs.shape());
  return as_returned(verb(pairs));
}

template <class F, class State, class X, array_like E>
auto run_recurrence(const recurrence_verb<F, State, X>& verb, const E& pairs) {
  if constexpr (is_tuple<State> && this_build::has_kernels) {
    return states_of(verb, pairs);
  } else {
    return as_returned(verb(pairs));
  }
}

}  // namespace DOTCAST_BUILD
}  // namespace detail

inline namespace DOTCAST_BUILD {

/// Every state of `s = f(s, x)`, for each x along `axis`. `first` is the state before the first x:
/// a scalar, or an array without that axis. Tuples of states give a std::tuple of arrays.
template <class F, class First, array_like E>
  requires(E::rank > 0) && (detail::broadcastable<First> || detail::tuple_like<First>)
constexpr auto accumulate(const F& f, const First& first, const E& e, index axis = 0) {
  using namespace detail;
  using X = computed_t<value_t<E>>;
  using types =
      decltype(recurrence_states<F, X, tuple_of_states<First>>::starting_from(as_states(first)));
  const auto start = [&](const auto&... each) {
    auto all = broadcast_formula<settle_as<types>>(beside(each, e, axis)...);
    if constexpr (tuple_of_states<First>) {
      return all;
    } else {
      return broadcast_formula<take_member<0>>(all);
    }
  };
  const auto firsts = std::apply(start, as_states(first));
  return run_recurrence(recurrence_verb<F, value_t<decltype(firsts)>, X>{f, axis},
                        broadcast_formula<make_tuple_of>(firsts, e));
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
