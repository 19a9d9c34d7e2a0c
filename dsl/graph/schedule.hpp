// Decides which nodes of a graph are stored, and in which stages.
#pragma once

#include "dotcast/dsl/graph/recorder.hpp"
#include "dotcast/dsl/graph/shape_classes.hpp"
#include "dotcast/dsl/verbs/reducers/components.hpp"

namespace dotcast::detail {

/// What follows from a node's types.
struct node_facts {
  /// Records a map's function on the parts of its operands.
  value_ids (*trace)(tape& program, const value_ids& operands);
  bool (*calls_math)();
  int parts;
  dtype type;
  /// Whether storing its value changes nothing: it is not rounded, and no integer is divided by 0.
  bool is_storable;
  /// The size of a reduction's state.
  std::size_t state_bytes = 0;
  /// Set by `mark_shared_maps`.
  bool is_shared = false;
};

template <node_kind Kind, type_key Operation, type_key Element>
constexpr node_facts facts_of() {
  using element = element_t<keyed_t<Element>>;
  node_facts facts{nullptr, nullptr, part_count<keyed_t<Element>>, dtype_of<element>,
                   std::floating_point<real_t<element>> || std::is_same_v<element, bool>};
  if constexpr (Kind == node_kind::reduce)
    facts.state_bytes = sizeof(typename keyed_t<Operation>::state);
  if constexpr (Kind == node_kind::map) {
    facts.trace = keyed_t<Operation>::trace;
    facts.calls_math = keyed_t<Operation>::calls_math;
  }
  return facts;
}

/// Which nodes are stored: reductions, verbs, shared maps, what is evaluated for a reshape, and a
/// stencil under a stencil, whose reads would otherwise multiply.
constexpr list<bool> stored_nodes(const graph_view& graph, std::span<const node_facts> facts,
                                  const list<int>& order) {
  const auto count = graph.size;
  list<int> view_count(count);
  for (const int node : order) {
    if (graph[node].kind == node_kind::view) ++view_count[graph.operands_of(node)[0]];
  }
  list<bool> is_stored(count);
  list<bool> is_stencil(count);
  list<bool> is_exact(count, true);
  const list<bool> is_reshaped = reshaped_nodes(graph, order);
  const list<bool> is_viewed = viewed_nodes(graph, order);
  for (const int node : order) {
    const node_kind kind = graph[node].kind;
    is_stored[node] = kind == node_kind::reduce || kind == node_kind::verb;
    if (kind != node_kind::map && kind != node_kind::view) continue;
    is_exact[node] = facts[node].is_storable;
    for (const int operand : graph.operands_of(node)) {
      is_stencil[node] |= (is_stencil[operand] && !is_stored[operand]) ||
                          (kind == node_kind::view && view_count[operand] > 1);
      is_exact[node] &= is_exact[operand];
    }
    const bool is_reused = facts[node].is_shared || (view_count[node] > 1 && is_stencil[node]);
    is_stored[node] = (kind == node_kind::map && is_reused && is_exact[node]) ||
                      (graph[node].is_evaluated && is_reshaped[node]) ||
                      (graph[node].is_kept && is_viewed[node]);
  }
  return is_stored;
}

constexpr bool is_result(node_kind kind) {
  return kind == node_kind::array_result || kind == node_kind::scalar_result;
}

/// Whether one pass can compute two nodes, neither of which needs the other.
constexpr bool are_siblings(const graph_view& graph, const shape_classes& shapes, int a, int b) {
  if (graph[a].kind != graph[b].kind || graph[a].axes != graph[b].axes) return false;
  if (graph[a].kind != node_kind::reduce && !is_result(graph[a].kind)) return false;
  return shapes.are_same(graph.operands_of(a)[0], graph.operands_of(b)[0]);
}

/// Whether `rows` folds the last axes of a shape, and `columns` all the others.
constexpr bool are_crossed(const graph_view& graph, const shape_classes& shapes, int rows,
                           int columns) {
  if (graph[rows].kind != node_kind::reduce || graph[columns].kind != node_kind::reduce)
    return false;
  const int matrix = graph.operands_of(rows)[0];
  const axis_set first = graph[columns].axes;
  return first != 0 && first == all_axes(std::popcount(first)) && graph[rows].axes != 0 &&
         graph[rows].axes == all_axes(graph[matrix].rank) - first &&
         shapes.are_same(matrix, graph.operands_of(columns)[0]);
}

/// Marks the reductions that need not be stored. Each is alone in its stage, keeps two axes of a
/// joint shape, and is read only by reductions and verbs that are not nested themselves.
constexpr void mark_nested(const graph_view& graph, const shape_classes& shapes,
                           const list<int>& order, const list<bool>& is_stored,
                           const list<bool>& is_alone, list<placement>& placed) {
  const auto is_inlined = [&](int node) {
    return !is_stored[node] && !is_result(graph[node].kind);
  };
  list<bool> is_mapped(is_stored.size());
  for (int i = order.size(); i-- > 0;) {
    const int node = order[i];
    const bool maps =
        is_inlined(node) ? is_mapped[node] : !is_stored[node] || graph[node].kind == node_kind::map;
    for (const int operand : graph.operands_of(node)) is_mapped[operand] |= maps;
  }
  list<bool> has_nested(is_stored.size());
  for (const int node : order) {
    bool reads_nested = false;
    for (const int operand : graph.operands_of(node)) reads_nested |= has_nested[operand];
    has_nested[node] = reads_nested && is_inlined(node);
    if (graph[node].kind != node_kind::reduce) continue;
    const int pairs = graph.operands_of(node)[0];
    const int folded = std::popcount(graph[node].axes);
    has_nested[node] = is_alone[node] && !is_mapped[node] && !reads_nested &&
                       shapes.is_joint(pairs) && folded > 0 && graph[pairs].rank - folded >= 2;
  }
  for (placement& each : placed) each.is_nested = has_nested[each.node];
}

/// A gradient's sum that only results read waits for a later pass that it can share.
constexpr void delay_last_sums(const graph_view& graph, const shape_classes& shapes,
                               const list<int>& order, const list<bool>& is_stored,
                               list<int>& levels) {
  list<bool> is_awaited(graph.size);
  list<int> reductions;
  for (int i = order.size(); i-- > 0;) {
    for (const int operand : graph.operands_of(order[i]))
      is_awaited[operand] |= is_awaited[order[i]] || is_stored[order[i]];
    if (graph[order[i]].kind == node_kind::reduce) reductions.push(order[i]);
  }
  for (const int sum : reductions) {
    if (is_awaited[sum] || graph[graph.operands_of(sum)[0]].like == no_node) continue;
    for (const int other : reductions) {
      if (levels[other] > levels[sum] && are_siblings(graph, shapes, sum, other))
        levels[sum] = levels[other];
    }
  }
}

/// The stored nodes and the results, in the order of their stages. Each runs as early as it can. An
/// array that has memory of its own already is returned as it is, and needs no stage.
constexpr list<placement> place_in_stages(const graph_view& graph,
                                          std::span<const node_facts> facts) {
  const list<int> order = live_nodes(graph);
  const list<bool> is_stored = stored_nodes(graph, facts, order);
  const shape_classes shapes(graph);
  list<int> levels(is_stored.size());
  int last_level = 0;
  for (const int node : order) {
    for (const int operand : graph.operands_of(node))
      levels[node] = std::max(levels[node], levels[operand] + (is_stored[operand] ? 1 : 0));
    last_level = std::max(last_level, levels[node]);
  }
  for (const int result : graph.results) levels[result] = last_level + 1;
  delay_last_sums(graph, shapes, order, is_stored, levels);

  list<placement> placed;
  list<bool> is_placed(is_stored.size());
  list<bool> is_alone(is_stored.size());
  list<int> computed;
  for (const int node : order) {
    if (is_stored[node] || is_result(graph[node].kind)) computed.push(node);
  }
  const auto is_due = [&](int node, int level) {
    if (levels[node] != level || is_placed[node]) return false;
    return graph[node].kind != node_kind::array_result || !is_alone[graph.operands_of(node)[0]];
  };
  int stage = 0;
  const auto add_stage = [&](int first, int level, bool crosses_next) {
    const int before = placed.size();
    std::size_t state_bytes = facts[first].state_bytes;
    for (const int node : computed) {
      if (!is_due(node, level) || (node != first && !are_siblings(graph, shapes, first, node)))
        continue;
      if (node != first) state_bytes += facts[node].state_bytes;
      if (node != first && state_bytes > max_vec_state) continue;
      placed.push({stage, node, false, crosses_next});
      is_placed[node] = true;
    }
    is_alone[first] = placed.size() == before + 1;
    ++stage;
  };
  for (int level = 0; level <= last_level + 1; ++level) {
    // A map that is stored for a view must not come between the stages of a row program.
    for (const int map : computed) {
      if (graph[map].kind == node_kind::map && is_due(map, level)) add_stage(map, level, false);
    }
    for (const int rows : computed) {
      if (graph[rows].kind != node_kind::reduce || levels[rows] != level) continue;
      for (const int columns : computed) {
        if (!is_due(rows, level) || !is_due(columns, level) ||
            !are_crossed(graph, shapes, rows, columns))
          continue;
        add_stage(rows, level, true);
        add_stage(columns, level, false);
      }
    }
    for (const int first : computed) {
      if (is_due(first, level)) add_stage(first, level, false);
    }
  }
  mark_nested(graph, shapes, order, is_stored, is_alone, placed);
  return placed;
}

}  // namespace dotcast::detail
