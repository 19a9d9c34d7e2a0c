// Finds the stages that make a row program, and the values worth keeping between them.
#pragma once

#include "dotcast/dsl/graph/schedule.hpp"

namespace dotcast::detail {

/// Marks `node` and the nodes below it.
constexpr void mark_below(const graph_view& graph, int node, list<bool>& marks) {
  const list<int> below = nodes_below(graph, {&node, 1}, [&](int each) { return !marks[each]; });
  for (const int each : below) marks[each] = true;
}

/// Marks the stages that make a row program with the result `placed[last]`, if there are any. Its
/// reductions keep their axes, take operands that the result is as large as, and are read through
/// no view. Only the CPU stores maps among them. `is_needed` grows by what shares their stages.
constexpr bool mark_rows(const graph_view& graph, const shape_classes& shapes,
                         list<bool>& is_needed, bool admits_maps, int last,
                         list<placement>& placed) {
  const int result = placed[last].node;
  const list<bool> is_viewed = viewed_nodes(graph, live_nodes(graph));
  list<bool> comes_first(graph.size);
  int latest_reduction = no_node;
  for (int end = last, start = last; end > 0; end = start) {
    while (start > 0 && placed[start - 1].stage == placed[end - 1].stage) --start;
    const std::span<placement> stage(placed.begin() + start, placed.begin() + end);
    bool is_wanted = false;
    bool fits = true;
    for (const placement& each : stage) {
      const graph_node& node = graph[each.node];
      const bool is_along_lines =
          node.kind == node_kind::reduce && node.rank == graph[result].rank &&
          (latest_reduction == no_node || node.axes == graph[latest_reduction].axes) &&
          shapes.is_within(graph.operands_of(each.node)[0], result);
      const bool is_map = admits_maps && latest_reduction != no_node && node.kind == node_kind::map;
      is_wanted |= is_needed[each.node];
      fits &= (is_along_lines || is_map) && !is_viewed[each.node] && !comes_first[each.node];
    }
    if (!is_wanted) continue;
    for (placement& each : stage) {
      each.is_in_rows = fits;
      mark_below(graph, each.node, is_needed);
      if (!fits) mark_below(graph, each.node, comes_first);
    }
    if (fits && graph[stage[0].node].kind == node_kind::reduce) latest_reduction = stage[0].node;
  }
  placed[last].is_in_rows = latest_reduction != no_node;
  return placed[last].is_in_rows;
}

/// Puts what the row program needs before it, and the other stages after it.
constexpr list<placement> gathered_around_rows(const graph_view& graph, const list<bool>& is_needed,
                                               const list<placement>& placed) {
  enum turn { before, within, after };
  list<turn> turns(placed[placed.size() - 1].stage + 1, after);
  list<bool> is_in_rows(graph.size);
  for (const placement& each : placed) {
    is_in_rows[each.node] = each.is_in_rows;
    if (is_needed[each.node]) turns[each.stage] = each.is_in_rows ? within : before;
  }
  list<int> others;
  for (const int result : graph.results) {
    if (!is_in_rows[result]) others.push(result);
  }
  const list<int> read = nodes_below(graph, {others.begin(), others.size()},
                                     [&](int node) { return !is_in_rows[node]; });

  list<placement> gathered;
  int old_stage = -1;
  int stage = -1;
  for (const turn now : {before, within, after}) {
    for (placement each : placed) {
      if (turns[each.stage] != now) continue;
      each.crosses_next = each.crosses_next && turns[each.stage + 1] == now;
      each.outlives_rows = each.is_in_rows && std::ranges::find(read, each.node) != read.end();
      stage += std::exchange(old_stage, each.stage) == each.stage ? 0 : 1;
      each.stage = stage;
      gathered.push(each);
    }
  }
  return gathered;
}

/// The stages, with a row program for the first result that can have one. The CPU's slabs keep no
/// values for other results.
constexpr list<placement> schedule_with_rows(const graph_view& graph,
                                             std::span<const node_facts> facts, bool has_kernels) {
  list<placement> placed = place_in_stages(graph, facts);
  if ((graph.results.count > 1 && !has_kernels) ||
      std::ranges::any_of(placed, &placement::is_nested))
    return placed;
  const shape_classes shapes(graph);
  for (int i = 1; i < placed.size(); ++i) {
    const bool is_alone = placed[i - 1].stage != placed[i].stage &&
                          (i + 1 == placed.size() || placed[i + 1].stage != placed[i].stage);
    if (graph[placed[i].node].kind != node_kind::array_result || !is_alone) continue;
    list<bool> is_needed(graph.size);
    mark_below(graph, placed[i].node, is_needed);
    if (mark_rows(graph, shapes, is_needed, !has_kernels, i, placed))
      return gathered_around_rows(graph, is_needed, placed);
  }
  return placed;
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
  const list<placement> placed = schedule_with_rows(graph, facts, false);
  if (std::ranges::none_of(placed, &placement::is_in_rows)) return;
  const list<int> order = live_nodes(graph);
  const shape_classes shapes(graph);
  const list<bool> is_costly = costly_maps(graph, facts, order);

  constexpr int nobody = -1;
  constexpr int several = -2;
  list<int> readers(is_costly.size(), nobody);
  for (const placement& each : placed) readers[each.node] = each.is_in_rows ? each.stage : nobody;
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
