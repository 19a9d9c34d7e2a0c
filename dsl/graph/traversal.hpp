// Walks over a graph, in an order that every compiler agrees on.
#pragma once

#include "dotcast/dsl/ir/list.hpp"
#include "dotcast/runtime/plan/graph.hpp"

namespace dotcast::detail {

/// `roots` and the nodes below them, each after its operands. It looks below a node if
/// `is_open(node)`. The order follows from the data flow alone, so the host and device compilers
/// agree on it. `for_shapes` adds the nodes that these are like.
template <class IsOpen>
constexpr list<int> nodes_below(const graph_view& graph, node_list roots, const IsOpen& is_open,
                                bool for_shapes = false) {
  list<int> order;
  list<int> next_operand(graph.size);
  list<bool> is_seen(graph.size);
  list<int> pending;
  const auto visit = [&](int node) {
    if (is_seen[node]) return false;
    is_seen[node] = true;
    (is_open(node) ? pending : order).push(node);
    return true;
  };
  for (const int root : roots) {
    for (visit(root); pending.size() > 0;) {
      const int node = pending[pending.size() - 1];
      const graph_node& own = graph[node];
      if (for_shapes && own.like != no_node && visit(own.like)) continue;
      if (next_operand[node] == own.operand_count) {
        order.push(pending.pop());
      } else {
        visit(graph.operands[own.first_operand + next_operand[node]++]);
      }
    }
  }
  return order;
}

/// The nodes that the results need.
constexpr list<int> live_nodes(const graph_view& graph, bool for_shapes = false) {
  return nodes_below(graph, graph.results, [](int /*node*/) { return true; }, for_shapes);
}

/// Which nodes a reshape is applied to, through maps and views.
constexpr list<bool> reshaped_nodes(const graph_view& graph, const list<int>& order) {
  list<bool> is_reshaped(graph.size);
  for (int i = order.size(); i-- > 0;) {
    const graph_node& node = graph[order[i]];
    const bool is_lazy =
        node.kind == node_kind::view || (node.kind == node_kind::map && !node.is_evaluated);
    for (const int operand : graph.operands_of(order[i]))
      is_reshaped[operand] |= node.is_reshape() || (is_lazy && is_reshaped[order[i]]);
  }
  return is_reshaped;
}

/// Which nodes a view reads, through maps.
constexpr list<bool> viewed_nodes(const graph_view& graph, const list<int>& order) {
  list<bool> is_viewed(graph.size);
  for (int i = order.size(); i-- > 0;) {
    const node_kind kind = graph[order[i]].kind;
    for (const int operand : graph.operands_of(order[i]))
      is_viewed[operand] |=
          kind == node_kind::view || (kind == node_kind::map && is_viewed[order[i]]);
  }
  return is_viewed;
}

}  // namespace dotcast::detail
