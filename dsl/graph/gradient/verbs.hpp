// The adjoints of the verbs that are a stage of their own, and of those that adjoints use.
#pragma once

#include "dotcast/dsl/graph/gradient/edges.hpp"
#include "dotcast/dsl/graph/gradient/refusals.hpp"
#include "dotcast/dsl/graph/gradient/views.hpp"

namespace dotcast::detail {
inline namespace DOTCAST_BUILD {

/// Edge `Number` of a `reverse_plan`, where that leads from a verb to an operand of Ts.
template <class Plan, int Number, class T>
struct verb_edge {
  static constexpr slope_edge edge = Plan::edges[Number];
  static constexpr int rank = Plan::nodes[edge.input].rank;
  static constexpr int along = Plan::nodes[edge.node].relation.along;

  graph_recorder& graph;
  int verb, input;
  cotangent given;

  constexpr auto shape() const { return shape_of_node<rank>(graph, input); }
  constexpr auto x() const { return part_of_node<edge.part, T, rank>(graph, input); }
  constexpr auto result() const { return part_of_node<edge.part, T, rank>(graph, verb); }
  constexpr auto outer() const {
    return node_as<T, Plan::nodes[edge.node].rank>(graph, given.node);
  }

  template <class Verb>
  constexpr Verb object() const {
    return object_of<Verb>(graph, verb);
  }

  template <int K>
  constexpr auto operand() const {
    constexpr int traced = Plan::graph().operands_of(edge.node)[K];
    return node_of_type<Plan::nodes[traced].rank>(keyed_type<Plan::nodes[traced].element>, graph,
                                                  graph.view().operands_of(verb)[K]);
  }
};

/// Whether a verb may leave some elements of its operand out.
template <class Verb>
inline constexpr bool selects_elements =
    std::is_same_v<Verb, gather_verb> || std::is_same_v<Verb, take_along_verb> ||
    std::is_same_v<Verb, border_verb>;

template <class T, class Edge>
constexpr auto adjoint_of(const scan_verb<sum_reducer<T>>* /*verb*/, const Edge& at) {
  return dotcast::reverse(dotcast::cumsum(dotcast::reverse(at.outer(), Edge::along), Edge::along),
                          Edge::along);
}

/// The cotangent of a state, from that of the next, its own, and the next one's slopes by it.
template <bool IsMasked>
struct step_back {
  template <class T, int N>
  constexpr vec<T, N> operator()(const vec<T, N>& later,
                                 const tuple<vec<T, N>, vec<T, N * N>>& here) const {
    vec<T, N> total = at<0>(here);
    for (int k = 0; k < N * N; ++k)
      total[k % N] += chain_product<IsMasked>{}(later[k / N], at<1>(here)[k]);
    return total;
  }
};

/// The whole cotangents of a recurrence's states, from their `own` and each one's Jacobian by the
/// state before it. Both are vecs.
template <class Own, class Jacobians>
constexpr Own carried_back(const Own& own, const Jacobians& slopes, int axis, bool is_masked) {
  using state = value_t<Own>;
  const auto pairs = dotcast::reverse(
      broadcast_formula<make_tuple_of>(own, dotcast::shift(slopes, -1, axis, 0)), axis);
  const auto from_zeros =
      broadcast_formula<make_tuple_of>(dotcast::zeros<state>(shape_t<0>{}), pairs);
  const auto run = [&]<class Step>(Step step) {
    return run_recurrence(recurrence_verb<Step, state, value_t<decltype(pairs)>>{step, axis},
                          from_zeros);
  };
  return dotcast::reverse(is_masked ? run(step_back<true>{}) : run(step_back<false>{}), axis);
}

/// Without a division, so that zeros are exact.
template <class T, class Edge>
constexpr auto adjoint_of(const scan_verb<product_reducer<T>>* /*verb*/, const Edge& at) {
  check_real_product<T>();
  constexpr int axis = Edge::along;
  const auto totals = carried_back(dotcast::make_vec(at.outer()), dotcast::make_vec(at.x()), axis,
                                   at.given.is_masked);
  return chained(part_of_node<0, real_t<T>, Edge::rank>(at.graph, access::tree(totals).node),
                 dotcast::shift(at.result(), 1, axis, 1), at.given.is_masked);
}

template <class Reducer, int N, class Numbers, class Edge>
constexpr auto adjoint_of(const scan_verb<component_reducer<Reducer, N, Numbers>>* /*verb*/,
                          const Edge& at) {
  return adjoint_of(static_cast<const scan_verb<Reducer>*>(nullptr), at);
}

/// `e` with the `count` axes from `first` on moved to the front.
template <class E>
constexpr E with_axes_first(const E& e, int first, int count) {
  if (first == 0 || count == 0) return e;
  shape_t<E::rank> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  std::rotate(axes.begin(), axes.begin() + first, axes.begin() + first + count);
  return dotcast::permute(e, axes);
}

template <class Edge>
constexpr auto adjoint_of(const gather_verb* /*verb*/, const Edge& at) {
  const auto indices = at.template operand<1>();
  const auto sums = dotcast::sum_by(indices, with_axes_first(at.outer(), Edge::along, indices.rank),
                                    at.shape()[Edge::along]);
  return with_axes_first(sums, 1, Edge::along);
}

/// The indices go through dc::take_along again, which checks them.
template <class Edge>
constexpr auto adjoint_of(const take_along_verb* /*verb*/, const Edge& at) {
  const auto indices = at.template operand<1>();
  const auto shape = at.shape();
  if constexpr (Edge::edge.selects) {
    const auto positions = positions_on(shape, 1U << Edge::along);
    axis_relation one_of_each_line{.along = Edge::along};
    one_of_each_line.sources[Edge::along] = axis_relation::new_axis;
    const auto chosen =
        related(dotcast::take_along(positions, indices, Edge::along), one_of_each_line);
    const auto wide = dotcast::where(positions == chosen, at.outer(), 0);
    constexpr stretching others{Edge::edge.stretches.shown & ~(1U << Edge::along), true};
    return node_as<value_t<decltype(wide)>, Edge::rank>(
        at.graph, summed_to<Edge::rank, others>(at.input, wide));
  } else {
    const auto labels =
        dotcast::take_along(positions_on(shape, all_axes(Edge::rank)), indices, Edge::along);
    return dotcast::reshape(dotcast::sum_by(labels, at.outer(), size_of(shape)), shape);
  }
}

template <class Edge>
constexpr auto adjoint_of(const sum_by_verb* /*verb*/, const Edge& at) {
  return dotcast::gather(at.outer(), at.template operand<0>());
}

template <class T, class Edge>
constexpr auto adjoint_of(const unstretch_verb<T>* /*verb*/, const Edge& at) {
  return at.outer();
}

template <int Rank, int ViewRank, class Edge>
constexpr auto adjoint_of(const embed_verb<Rank, ViewRank>* /*verb*/, const Edge& at) {
  return access::viewed(at.outer(), at.template object<embed_verb<Rank, ViewRank>>().view);
}

struct only_beyond {
  template <class T>
  constexpr T operator()(const traced<bool>& is_inside, const T& /*inside*/, const T& x) const {
    return where(is_inside, 0, x);
  }
};

template <class Edge>
constexpr auto adjoint_of(const border_verb* /*verb*/, const Edge& at) {
  const borders ends = at.template object<border_verb>().ends;
  const auto placed = in_place_along(Edge::along, ends, at.outer());
  axis_cut cut = std::is_constant_evaluated() ? axis_cut{Edge::along, edge, 0, 1} : ends.cut;
  const auto continued = remapped(tree_of(placed), placed.shape(), cut);
  cut.beyond = boundary::open;
  return cut_or<only_beyond>(placed, cut, continued);
}

template <class Operation, class Identity, class Axes, class Edge>
constexpr auto adjoint_of(const custom_verb<Operation, Identity, Axes>* /*verb*/, const Edge& at) {
  refuse_own_operation<Operation>();
  return at.x();
}

template <int Outer, class T, int Rank, class Edge>
constexpr auto adjoint_of(const spans_verb<Outer, T, Rank>* /*verb*/, const Edge& at) {
  refuse_spans<T>();
  return at.x();
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
