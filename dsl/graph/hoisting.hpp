// Finds math that a stage would repeat for each element that it is stretched to.
#pragma once

#include "dotcast/dsl/graph/lengths.hpp"
#include "dotcast/dsl/graph/row_schedule.hpp"

namespace dotcast::detail {

/// Marks the costly maps that are stretched, such as the root of each row's variance. One that may
/// be a function of all pairs is too large to store. Among the stages of a row program a stored map
/// would end it, so unless `anywhere`, only maps under a view are marked.
constexpr void mark_stretched_maps(const graph_view& graph, std::span<const node_facts> facts,
                                   bool anywhere, std::span<bool> is_shared) {
  const list<int> order = live_nodes(graph);
  const list<bool> is_costly = costly_maps(graph, facts, order);
  const axis_lengths lengths(graph);
  const shape_classes shapes(graph);
  list<bool> may_be_pairs(graph.size);
  for (const int node : order) {
    const graph_node& own = graph[node];
    if (own.kind == node_kind::reduce) {
      may_be_pairs[node] = graph[graph.operands_of(node)[0]].rank - std::popcount(own.axes) >= 2;
    }
    if (own.kind != node_kind::map && own.kind != node_kind::view) continue;
    for (const int operand : graph.operands_of(node)) may_be_pairs[node] |= may_be_pairs[operand];
    if (own.kind != node_kind::map) continue;
    for (const int operand : graph.operands_of(node)) {
      int below = operand;
      while (graph[below].kind == node_kind::view) below = graph.operands_of(below)[0];
      is_shared[below] |= is_costly[below] && graph[below].rank > 0 &&
                          (anywhere || below != operand) && !may_be_pairs[below] &&
                          (graph[below].rank == 1 || !shapes.is_joint(below)) &&
                          lengths.between(operand, node).shown != 0;
    }
  }
}

}  // namespace dotcast::detail
