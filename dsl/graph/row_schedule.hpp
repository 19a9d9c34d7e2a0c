// Finds the last stages that make a row program, and the values worth keeping between them.
#pragma once

#include "dotcast/dsl/graph/schedule.hpp"

namespace dotcast::detail {

/// The placement at which the row program starts, or the number of placements if there is none. Its
/// reductions keep their axes, take operands that the only result is as large as, and are read
/// through no view.
constexpr std::size_t start_of_rows(const graph_view& graph,
                                    std::span<const placement> placements) {
  const std::size_t none = placements.size();
  if (graph.results.count != 1 || none < 2 ||
      graph[placements.back().node].kind != node_kind::array_result ||
      std::ranges::any_of(placements, &placement::is_nested))
    return none;
  const shape_classes shapes(graph);
  const list<bool> is_viewed = viewed_nodes(graph, live_nodes(graph));
  const axis_set axes = graph[placements[none - 2].node].axes;
  std::size_t start = none;
  for (std::size_t i = none - 1; i-- > 0;) {
    const int node = placements[i].node;
    const bool is_map = graph[node].kind == node_kind::map;
    const bool is_along_lines = graph[node].kind == node_kind::reduce && graph[node].axes == axes &&
                                graph[node].rank == graph[graph.results[0]].rank &&
                                shapes.is_within(graph.operands_of(node)[0], graph.results[0]);
    if (is_viewed[node] || !(is_map || is_along_lines)) break;
    if (i == 0 || placements[i - 1].stage != placements[i].stage) start = i;
  }
  return start;
}

/// Whether each node is a map that calls a math function, or inlines one that does.
constexpr list<bool> costly_maps(const graph_view& graph, std::span<const node_facts> facts,
                                 const list<int>& order) {
  list<bool> is_costly(graph.size);
  for (const int node : order) {
    if (graph[node].kind != node_kind::map) continue;
    for (const int operand : graph.operands_of(node)) is_costly[node] |= is_costly[operand];
    is_costly[node] = is_costly[node] || facts[node].calls_math();
  }
  return is_costly;
}

/// Marks the costly maps that several stages of the row program read, such as softmax's powers. The
/// CPU keeps those in its cache. A GPU computes them again, while it waits for memory.
constexpr void mark_shared_maps(const graph_view& graph, std::span<const node_facts> facts,
                                std::span<bool> is_shared) {
  if (graph.results.count != 1) return;
  const list<placement> placed = place_in_stages(graph, facts);
  const std::span<const placement> placements(placed.begin(), placed.end());
  const std::size_t start = start_of_rows(graph, placements);
  if (start == placements.size()) return;
  const list<int> order = live_nodes(graph);
  const shape_classes shapes(graph);
  const list<bool> is_costly = costly_maps(graph, facts, order);

  constexpr int nobody = -1;
  constexpr int several = -2;
  list<int> readers(is_costly.size(), nobody);
  for (const placement& each : placements.subspan(start)) readers[each.node] = each.stage;
  for (int i = order.size(), next_stage = placed.size(); i-- > 0;) {
    const int node = order[i];
    if (readers[node] == nobody) continue;
    is_shared[node] =
        readers[node] == several && is_costly[node] && shapes.is_within(node, graph.results[0]);
    if (is_shared[node]) readers[node] = next_stage++;
    for (const int operand : graph.operands_of(node)) {
      if (graph[operand].kind != node_kind::map) continue;
      const bool is_only = readers[operand] == nobody || readers[operand] == readers[node];
      readers[operand] = is_only ? readers[node] : several;
    }
  }
}

}  // namespace dotcast::detail
