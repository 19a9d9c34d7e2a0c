// The graph that `Call::record(graph)` gives in the compiler, as constants that outlive it.
#pragma once

#include "dotcast/dsl/graph/schedule.hpp"

namespace dotcast::detail {

struct graph_sizes {
  int nodes, operands, results;
};

template <class Call>
constexpr graph_sizes measure_graph() {
  graph_recorder graph;
  Call::record(graph);
  return {graph.nodes.size(), graph.operands.size(), graph.results.size()};
}

template <class Call, graph_sizes Sizes>
struct recorded_graph {
  std::array<graph_node, Sizes.nodes> nodes{};
  int operands[Sizes.operands + 1] = {};
  int results[Sizes.results + 1] = {};
  bool has_gradients = false;

  constexpr recorded_graph() {
    graph_recorder graph;
    Call::record(graph);
    has_gradients = graph.has_gradients;
    std::copy(graph.nodes.begin(), graph.nodes.end(), nodes.begin());
    std::copy(graph.operands.begin(), graph.operands.end(), operands);
    std::copy(graph.results.begin(), graph.results.end(), results);
  }

  constexpr graph_view view(const graph_node* own_nodes) const {
    return {own_nodes, Sizes.nodes, operands, {results, Sizes.results}};
  }
};

/// Fails quietly if the call is not a constant expression.
template <class Call>
concept is_traceable = requires { typename recorded_graph<Call, measure_graph<Call>()>; };

template <class Call>
struct traced_graph {
  static constexpr recorded_graph<Call, measure_graph<Call>()> all{};

  static constexpr graph_view graph() { return all.view(all.nodes.data()); }
  static constexpr bool may_stretch = std::ranges::any_of(all.nodes, &graph_node::unstretches);
};

template <class Call, bool Stretches>
struct frozen_graph {
  static constexpr auto nodes = [] {
    auto all = traced_graph<Call>::all.nodes;
    for (graph_node& node : all) {
      if (!Stretches && node.unstretches) node.kind = node_kind::map;
    }
    return all;
  }();
  static constexpr node_list results = traced_graph<Call>::graph().results;

  static constexpr graph_view graph() { return traced_graph<Call>::all.view(nodes.data()); }

  /// A function, because an unoptimised build would emit a variable, and with it the tracers.
  static constexpr auto facts_of_types() {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return std::array<node_facts, sizeof...(I)>{
          facts_of<nodes[I].kind, nodes[I].operation, nodes[I].element>()...};
    }(std::make_index_sequence<nodes.size()>{});
  }

  template <int Node>
  using traced_at = keyed_t<nodes[Node].element>;
  template <int Node>
  using element_at = element_t<traced_at<Node>>;
};

}  // namespace dotcast::detail
