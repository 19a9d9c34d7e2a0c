// The adjoint of dc::accumulate: a linear recurrence, which runs the other way.
#pragma once

#include "dotcast/dsl/graph/gradient/sweep.hpp"

namespace dotcast::detail {
inline namespace DOTCAST_BUILD {

/// One step, for each pair of a state and a value.
template <class F>
struct each_step {
  constexpr auto operator()(const auto& pairs) const {
    return dotcast::broadcast(stateless<F>(), broadcast_formula<take_member<0>>(pairs),
                              broadcast_formula<take_member<1>>(pairs));
  }
};

template <class F, class State, class X, int Rank>
class recurrence_adjoint {
 public:
  constexpr recurrence_adjoint(graph_recorder& graph, int verb, int axis)
      : graph_(graph), verb_(verb), axis_(axis) {
    const auto given = node_as<tuple<State, X>, Rank>(graph, graph.view().operands_of(verb)[0]);
    const auto states = node_as<State, Rank>(graph, verb);
    const auto before =
        cut_or<choose_present>(states, {axis, boundary::open, -1, states.shape()[axis]},
                               broadcast_formula<take_member<0>>(given));
    const auto pairs =
        broadcast_formula<make_tuple_of>(before, broadcast_formula<take_member<1>>(given));
    steps_ = access::tree(record_forward<each_step<F>>(graph, pairs)).node;
  }

  /// The cotangents of the parts of the operand, from those of the states.
  constexpr list<cotangent> operator()(const cotangent* given) const {
    return pull_back(given, std::make_integer_sequence<int, size>{});
  }

 private:
  static constexpr int size = part_count<State>;
  using pair_type = decltype(node_as<tuple<State, X>, Rank>(std::declval<graph_recorder&>(), 0));
  using plan = reverse_plan<isolated_call<each_step<F>, pair_type>, type_list<>, 0>;
  using next_type = typename plan::template traced_at<plan::results[0]>;

  /// Integers take no part, but hold their places.
  template <int Part, class Of = next_type>
  using slope_t =
      std::conditional_t<floating_number<part_t<Part, Of>>, number_at_part<Part, Of>, float>;

  template <int... Part>
  constexpr list<cotangent> pull_back(const cotangent* given,
                                      std::integer_sequence<int, Part...> /*parts*/) const {
    using T = std::common_type_t<slope_t<Part>...>;
    const auto or_zero = [&](const cotangent& each) {
      return each.node != no_node ? each.node : add_constant<T, 0>(graph_);
    };
    bool is_masked = (given[Part].is_masked || ...);
    list<int> slopes;
    const auto add_row = [&](int part, int one) {
      reverse_sweep<plan> sweep(graph_, steps_);
      sweep.of_result(part).node = one;
      sweep.run();
      (slopes.push(or_zero(sweep.of(0, Part))), ...);
      is_masked = (is_masked || ... || sweep.of(0, Part).is_masked);
    };
    (add_row(Part, add_constant<slope_t<Part>, 1>(graph_)), ...);
    const auto totals =
        carried_back(joined_as<vec<T, size>, Rank>(graph_, verb_, {or_zero(given[Part])...}),
                     joined_as<vec<T, size * size>, Rank>(graph_, verb_, slopes), axis_, is_masked);

    reverse_sweep<plan> sweep(graph_, steps_);
    const auto seed = [&]<int K>(std::integral_constant<int, K> /*part*/) {
      const auto total = part_of_node<K, T, Rank>(graph_, access::tree(totals).node);
      sweep.of_result(K) = {access::tree(dotcast::cast<slope_t<K>>(total)).node, is_masked};
    };
    (seed(std::integral_constant<int, Part>{}), ...);
    sweep.run();
    list<cotangent> found;
    (found.push(at_first_step<slope_t<Part, traced_t<State>>>(sweep.of(0, Part))), ...);
    for (int part = size; part < size + part_count<X>; ++part) found.push(sweep.of(0, part));
    return found;
  }

  /// Each value comes with the first state, but only one of them uses it.
  template <class T>
  constexpr cotangent at_first_step(const cotangent& all) const {
    if (all.node == no_node) return {};
    const auto e = node_as<T, Rank>(graph_, all.node);
    return {stretched_like<Rank>(verb_,
                                 dotcast::where(positions_on(e.shape(), 1U << axis_) == 0, e, 0)),
            true};
  }

  graph_recorder& graph_;
  int verb_, axis_, steps_ = no_node;
};

template <class F, class State, class X, int Rank>
constexpr list<cotangent> through_recurrence(graph_recorder& graph, int verb, int axis,
                                             const cotangent* given) {
  constexpr bool is_traced = kind_of<F> == function_kind::traced;
  static_assert(
      is_traced && part_count<State> <= 8,
      "dotcast: dc::grad goes through dc::accumulate of a lambda without captures, whose "
      "state has up to 8 numbers. Pass parameters along with the values, by dc::make_vec.");
  if constexpr (is_traced && part_count<State> <= 8) {
    return recurrence_adjoint<F, State, X, Rank>(graph, verb, axis)(given);
  } else {
    return list<cotangent>(part_count<tuple<State, X>>, {});
  }
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
