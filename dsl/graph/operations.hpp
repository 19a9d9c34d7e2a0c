// What broadcasts, views and reductions do within a fused function. These overloads stand in for
// those that build trees and run kernels, so every operator and reduction keeps its types and its
// errors.
#pragma once

#include "dotcast/dsl/expression/boundaries.hpp"
#include "dotcast/dsl/graph/import.hpp"
#include "dotcast/dsl/verbs/reducers/split_logsumexp.hpp"
#include "dotcast/dsl/verbs/reductions.hpp"

namespace dotcast::detail {

template <class Function, class... X>
  requires(in_graph<X> || ...)
constexpr auto broadcasted(Function /*function*/, X&&... x) {
  using result = typename map_operation<Function, argument_t<tree_t<X>, tree_t<X>...>...>::result;
  graph_recorder& graph = graph_of(x...);
  const auto shape =
      shape_at_run_time<std::max({rank_of<X>...})>([&] { return combined_shape(x...); });
  const int node = graph.add_map<Function, tree_t<X>...>(shape, {node_of(graph, x)...});
  return expression_at<result, (is_scalar_leaf<tree_t<X>> && ...)>(graph, node, shape);
}

/// A view, to be applied to each array below it.
template <std::size_t Rank, class Change>
struct pending_view {
  std::array<index, Rank> shape;
  Change change;

  static any_layout apply(const void* view, const layout_view& from) {
    const auto& [shape, change] = *static_cast<const pending_view*>(view);
    return padded(change(stretch(from, shape)));
  }
};

template <class Traced, bool IsScalar, std::size_t Rank, class Change>
constexpr auto view_of(const graph_leaf<Traced, IsScalar>& leaf,
                       const std::array<index, Rank>& shape, const Change& change) {
  constexpr int rank = std::tuple_size_v<decltype(change(layout<Rank>{}).shape)>;
  using view = pending_view<Rank, Change>;
  const auto new_shape = shape_at_run_time<rank>([&] { return change(layout<Rank>{shape}).shape; });
  const int node =
      leaf.graph->template add<Traced>(node_kind::view, rank, nullptr, {leaf.node}, [&] {
        return graph_value{"view", padded({new_shape, {}}), boxed(view{shape, change}),
                           view::apply};
      });
  if constexpr (requires { change.relation(); })
    leaf.graph->nodes[node].relation = change.relation();
  return expression_at<Traced>(*leaf.graph, node, new_shape);
}

template <class Traced, bool IsScalar, std::size_t Rank>
constexpr auto remapped(const graph_leaf<Traced, IsScalar>& leaf,
                        const std::array<index, Rank>& shape, const axis_cut& cut) {
  const auto new_shape = shape_at_run_time<Rank>([&] { return shape_after(shape, cut); });
  const int node = leaf.graph->template add<Traced>(node_kind::view, Rank, nullptr, {leaf.node},
                                                    [&] { return remap_value(shape, cut); });
  leaf.graph->nodes[node].is_remap = true;
  leaf.graph->nodes[node].relation = relation_of(cut, shape);
  return expression_at<Traced>(*leaf.graph, node, new_shape);
}

/// A std::tuple of expressions, from one of tuples.
template <class E>
constexpr auto members_of(const E& e) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::tuple(broadcast_formula<take_member<I>>(e)...);
  }(std::make_index_sequence<std::tuple_size_v<value_t<E>>>{});
}

/// The axes that `choice` names, unchecked: only a call can throw.
template <int Rank, class Axes>
constexpr axis_set named_axes(const Axes& choice) {
  if constexpr (requires { choice.axes; }) {
    axis_set axes = 0;
    for (const index axis : choice.axes) axes |= 1U << wrapped_axis(axis, Rank);
    return axes;
  } else {
    return all_axes(Rank);
  }
}

inline namespace DOTCAST_BUILD {

template <class Reducer, in_graph E, class Axes>
constexpr auto reduce_with(const char* name, const Reducer& reducer, const E& e,
                           const Axes& choice) {
  if constexpr (is_tuple<value_t<E>>) {
    // The scheduler joins these again.
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple(reduce_with(name, at<I>(reducer.siblings),
                                    broadcast_formula<take_member<I>>(e), choice)...);
    }(std::make_index_sequence<std::tuple_size_v<value_t<E>>>{});
  } else {
    using result = traced_t<typename Reducer::result>;
    constexpr int rank = Axes::template result_rank<E::rank>;
    const auto shape = shape_at_run_time<rank>([&] {
      const axis_set axes = choice.template resolve<E::rank>(name);
      if constexpr (Reducer::needs_elements) check_has_elements(name, e.shape(), axes);
      return folded_shape<rank>(e.shape(), axes);
    });
    graph_recorder& graph = graph_of(e);
    if constexpr (std::is_same_v<Reducer, logsumexp_reducer<typename Reducer::input>>) {
      using split = split_logsumexp_reducer<typename Reducer::input>;
      if (graph.is_differentiated)
        return broadcast_formula<add_terms>(reduce_with(name, split{}, e, choice));
    }
    const int node = graph.add<result>(
        node_kind::reduce, rank, keyed<Reducer>::key, {node_of(graph, e)},
        [&] { return graph_value{name, padded({shape, {}}), boxed(reducer)}; },
        named_axes<E::rank>(choice));
    return expression_at<result, std::is_same_v<Axes, to_host>>(graph, node, shape);
  }
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
