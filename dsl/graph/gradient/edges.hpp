// Finds the edges of a graph that carry a derivative from the arguments to the result.
#pragma once

#include "dotcast/dsl/graph/gradient/regions.hpp"

namespace dotcast::detail {

/// What reverse mode needs of a node's element.
struct element_facts {
  /// Records a load of each part.
  value_ids (*load)(tape& program, int leaf);
  /// A span points at numbers that may have slopes, though it has none.
  bool is_span;
};

template <class Traced>
constexpr value_ids load_parts(tape& program, int leaf) {
  return ids_of(program, from_parts<Traced>(source_reader{&program, op::load, leaf}));
}

/// A way along which the cotangent of `node` adds to that of one part of `input`.
struct slope_edge {
  int node = 0, input = 0, part = 0;
  stretching stretches = {};
  /// Whether the slope is left out for some elements.
  bool selects = false;

  // The rest is for the root of a region.
  /// A bit for each input that the slope does not read.
  std::uint64_t unread = 0;
  /// How many shifted views the root reads, and how many its slope does.
  int root_views = 0, slope_views = 0;
  /// With a loop, all slopes are traced together, so that they share it.
  bool has_loop = false;

  constexpr bool reads(int number) const { return number >= 64 || (unread >> number & 1) == 0; }
};

/// A template, so that files without a gradient do not instantiate the rules.
template <class = void>
class edge_finder {
 public:
  constexpr edge_finder(const graph_view& graph, std::span<const node_facts> facts,
                        std::span<const element_facts> elements, std::span<const int> order,
                        std::span<const bool> is_root)
      : graph_(graph),
        facts_(facts),
        elements_(elements),
        order_(order),
        is_root_(is_root),
        lengths_(graph),
        views_(shifted_views_of(graph, order)),
        varies_(graph.size) {}

  // Spelled out, or nvcc would not take this for a literal type.
  constexpr ~edge_finder() {}

  /// In the order of the reverse sweep.
  constexpr list<slope_edge> edges_from(std::span<const int> arguments) {
    for (const int argument : arguments) varies_[argument] = true;
    for (const int node : order_) {
      if (graph_[node].kind != node_kind::map) {
        add_operands(node);
      } else if (is_root_[node]) {
        add_region(node);
      }
    }
    list<slope_edge> needed;
    list<bool> is_needed(varies_.size());
    is_needed[order_.back()] = true;
    for (int i = edges_.size(); i-- > 0;) {
      if (!is_needed[edges_[i].node]) continue;
      is_needed[edges_[i].input] = true;
      needed.push(edges_[i]);
    }
    return needed;
  }

 private:
  constexpr void add(const slope_edge& edge) {
    varies_[edge.node] = true;
    edges_.push(edge);
  }

  constexpr list<int> floating_parts(int node) const {
    tape program;
    const value_ids parts = elements_[node].load(program, 0);
    list<int> floating;
    for (int part = 0; part < parts.size(); ++part) {
      if (is_floating(program[parts[part]].type)) floating.push(part);
    }
    return floating;
  }

  constexpr bool may_vary(int node) const {
    return elements_[node].is_span || floating_parts(node).size() > 0;
  }

  constexpr void add_operands(int node) {
    for (const int operand : graph_.operands_of(node)) {
      if (!varies_[operand] || !may_vary(node)) continue;
      if (elements_[operand].is_span) add({node, operand, no_node});
      slope_edge edge{node, operand, 0, lengths_.between(operand, node)};
      // Indices that name one element of each line select it.
      if (graph_[node].operand_count == 2)
        edge.selects = lengths_.is_one(graph_.operands_of(node)[1], graph_[node].relation.along);
      const list<int> parts = floating_parts(operand);
      for (const int part : parts) {
        edge.part = part;
        add(edge);
      }
    }
  }

  constexpr void add_region(int root) {
    if (!may_vary(root)) return;
    const region whole(graph_, is_root_.data(), root);
    tape program;
    value_ids loads;
    list<int> directions;
    list<slope_edge> candidates;
    for (int number = 0; number < whole.inputs.size(); ++number) {
      const int input = whole.inputs[number];
      if (varies_[input] && elements_[input].is_span) add({root, input, no_node});
      const value_ids parts = elements_[input].load(program, number);
      for (int part = 0; part < parts.size(); ++part) {
        if (varies_[input] && is_floating(program[parts[part]].type)) {
          directions.push(loads.size());
          candidates.push({root, input, part, lengths_.between(input, root)});
        }
        loads.push(parts[part]);
      }
    }
    if (directions.size() == 0) return;
    const list<tangent> tangents = tangents_of(
        type_list<>{}, program, loads, directions,
        [&](const value_ids& given) { return whole.trace(program, graph_, facts_.data(), given); });
    for (int d = 0; d < directions.size(); ++d) {
      value_ids slopes;
      for (int i = d; i < tangents.size(); i += directions.size()) {
        if (tangents[i].slope != no_value) slopes.push(tangents[i].slope);
        if (tangents[i].is_live != no_value) slopes.push(tangents[i].is_live);
        candidates[d].selects |= tangents[i].is_live != no_value;
      }
      // The stage that traces such a region again names the obstacle.
      if (program.problem != obstacle::none) {
        add(candidates[d]);
      } else if (slopes.size() > 0) {
        add(with_reads(candidates[d], whole, program, slopes));
      }
    }
  }

  /// A slope that does not wait for an input can run sooner, and leaves a nested reduction nested.
  constexpr slope_edge with_reads(slope_edge edge, const region& whole, const tape& program,
                                  const value_ids& slopes) const {
    list<bool> is_read(whole.inputs.size());
    const value_ids steps = post_order(program, slopes);
    for (const value_id step : steps) {
      if (program[step].code == op::load) is_read[leaf_of(program[step].bits)] = true;
      edge.has_loop |= program[step].code == op::loop;
    }
    std::uint64_t views = 0;
    for (int number = 0; number < whole.inputs.size() && number < 64; ++number) {
      const int input = whole.inputs[number];
      if (is_read[number]) views |= views_[input];
      if (!is_read[number] && graph_[input].kind != node_kind::scalar)
        edge.unread |= std::uint64_t{1} << number;
    }
    edge.root_views = std::popcount(views_[edge.node]);
    edge.slope_views = std::popcount(views);
    return edge;
  }

  graph_view graph_;
  std::span<const node_facts> facts_;
  std::span<const element_facts> elements_;
  std::span<const int> order_;
  std::span<const bool> is_root_;
  axis_lengths lengths_;
  list<std::uint64_t> views_;
  list<bool> varies_;
  list<slope_edge> edges_;
};

}  // namespace dotcast::detail
