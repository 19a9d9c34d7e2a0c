// Cuts the maps of a graph into regions, each of which is differentiated as one scalar function.
// So branches, loops and dc::stable work as they do under dc::grad, and only the root of a region
// has a cotangent.
#pragma once

#include "dotcast/dsl/graph/lengths.hpp"
#include "dotcast/dsl/graph/schedule.hpp"
#include "dotcast/dsl/transform/grad.hpp"

namespace dotcast::detail {

/// A root, the maps that it inlines, and the other nodes that those read. Both lists are in order.
struct region {
  list<int> maps, inputs;

  constexpr region(const graph_view& graph, const bool* is_root, int root) {
    const auto is_inside = [&](int node) {
      return node == root || (graph[node].kind == node_kind::map && !is_root[node]);
    };
    const list<int> all = nodes_below(graph, {&root, 1}, is_inside);
    for (const int node : all) (is_inside(node) ? maps : inputs).push(node);
  }

  // Spelled out, or nvcc would not take this for a literal type.
  constexpr ~region() {}

  /// The parts of the root, from those of the inputs.
  constexpr value_ids trace(tape& program, const graph_view& graph, const node_facts* facts,
                            const value_ids& given) const {
    list<int> firsts(graph.size);
    value_ids all;
    for (const int input : inputs) {
      firsts[input] = all.size();
      for (int part = 0; part < facts[input].parts; ++part) all.push(given[all.size()]);
    }
    value_ids parts;
    for (const int map : maps) {
      value_ids operands;
      for (const int operand : graph.operands_of(map)) {
        for (int part = 0; part < facts[operand].parts; ++part)
          operands.push(all[firsts[operand] + part]);
      }
      parts = facts[map].trace(program, operands);
      firsts[map] = all.size();
      for (const value_id part : parts) all.push(part);
    }
    return parts;
  }
};

/// Whether a view reads its operand's neighbours, as those of a stencil do.
constexpr bool is_shifted(const graph_view& graph, int node) {
  return graph[node].kind == node_kind::view &&
         graph[node].rank == graph[graph.operands_of(node)[0]].rank &&
         (graph[node].is_remap || graph[node].relation.cut != 0);
}

/// For each of `nodes`, a bit for each shifted view that it reads through the maps among them.
constexpr list<std::uint64_t> shifted_views_of(const graph_view& graph,
                                               std::span<const int> nodes) {
  list<std::uint64_t> views(graph.size);
  std::uint64_t next = 1;
  for (const int node : nodes) {
    if (graph[node].kind != node_kind::map) continue;
    for (const int operand : graph.operands_of(node)) {
      if (views[operand] == 0 && is_shifted(graph, operand))
        views[operand] = next = std::rotl(next, 1);
      views[node] |= views[operand];
    }
  }
  return views;
}

/// A map is a root if anything but a map reads it. So is one that a map stretches, whose cotangent
/// is then summed first, and the top of a stencil, whose cotangent all its views then share. Those
/// two kinds would hide steps from a pass.
constexpr void mark_roots(const graph_view& graph, std::span<const int> order, bool has_passes,
                          std::span<bool> is_root) {
  const axis_lengths lengths(graph);
  is_root[order.back()] = true;
  for (const int node : order) {
    for (const int operand : graph.operands_of(node)) {
      const bool stretches = graph[operand].rank > 0 && lengths.between(operand, node).shown != 0;
      is_root[operand] |= graph[node].kind != node_kind::map || (stretches && !has_passes);
    }
  }
  for (const int root : order) {
    if (has_passes || !is_root[root] || graph[root].kind != node_kind::map) continue;
    const region whole(graph, is_root.data(), root);
    const auto views = shifted_views_of(graph, {whole.maps.begin(), whole.maps.end()});
    if (std::popcount(views[root]) < 2) continue;
    is_root[*std::find_if(whole.maps.begin(), whole.maps.end(),
                          [&](int map) { return views[map] == views[root]; })] = true;
  }
}

/// The tangents of a function's results, each by all of the parts `directions` of its inputs in
/// turn. `trace(inputs)` records it.
template <class... Passes, class Trace>
constexpr list<tangent> tangents_of(type_list<Passes...> /*passes*/, tape& program,
                                    const value_ids& inputs, const list<int>& directions,
                                    const Trace& trace) {
  // The other inputs get no mark, which would hide a literal from a pass.
  value_ids varied;
  list<int> marks;
  for (const int part : directions) {
    marks.push(varied.size());
    varied.push(inputs[part]);
  }
  ++program.derivative_order;
  marked_trace traced(std::move(varied), program, [&](const value_ids& marked) {
    value_ids all;
    for (const value_id input : inputs) all.push(input);
    for (const int mark : marks) all[directions[mark]] = marked[mark];
    return trace(all);
  });
  (Passes::template rewrite<Trace>(program, traced), ...);
  --program.derivative_order;

  forward_mode<rules_for<Trace>> forward(program, marks.size());
  const list<int> duals = sweep_from(forward, program, traced, marks);
  traced.results = {};
  for (const int dual : duals) {
    for (const int mark : marks) {
      traced.results.push(forward.tangent_of(dual, mark).slope);
      traced.results.push(forward.tangent_of(dual, mark).is_live);
    }
  }
  traced.unmark();
  list<tangent> tangents;
  for (int i = 0; i < traced.results.size(); i += 2)
    tangents.push({traced.results[i], traced.results[i + 1]});
  return tangents;
}

}  // namespace dotcast::detail
