// Records what a stage computes: its roots, with every map and view below them inlined, down to the
// nodes that are stored.
#pragma once

#include "dotcast/dsl/graph/schedule.hpp"

namespace dotcast::detail {

/// What all the stages of a graph need to know of a node.
struct node_place {
  /// Among the live nodes.
  int position;
  bool is_stored;
};

constexpr void find_places(const graph_view& graph, std::span<const node_facts> facts,
                           std::span<node_place> places) {
  const list<int> order = live_nodes(graph);
  const list<bool> is_stored = stored_nodes(graph, facts, order);
  for (int i = 0; i < order.size(); ++i) places[order[i]] = {i, is_stored[order[i]]};
}

class stage_inliner {
 public:
  /// Without a `program`, it only finds the inputs. With one, `parts` holds their values in order.
  constexpr stage_inliner(const graph_view& graph, const node_place* places, int own_node,
                          const node_facts* facts = nullptr, tape* program = nullptr,
                          const value_id* parts = nullptr)
      : graph_(graph),
        places_(places),
        own_node_(own_node),
        facts_(facts),
        scalars_(graph.size),
        values_(1, no_value),
        program_(program),
        next_part_(parts) {}

  // Spelled out, or nvcc would not take this for a literal type.
  constexpr ~stage_inliner() {}

  list<graph_input> inputs;

  /// The parts of `roots`, seen through the views of `path`. Each node is inlined once.
  constexpr value_ids inline_nodes(node_list roots, graph_input path = {}) {
    const list<int> needed =
        nodes_below(graph_, roots, [this](int node) { return is_inlined(node, node_kind::map); });
    // All stages take their inputs in one order. These are nearly in it already.
    for (int i = 1; i < needed.size(); ++i) {
      for (int k = i; k > 0 && precedes(needed[k], needed[k - 1]); --k)
        std::swap(needed[k], needed[k - 1]);
    }
    list<int> firsts(graph_.size);
    for (const int node : needed) firsts[node] = inline_node(node, firsts, path);
    return parts_of_nodes(roots, firsts);
  }

 private:
  /// No node's parts start here.
  static constexpr int absent = 0;

  constexpr bool precedes(int a, int b) const { return places_[b].position > places_[a].position; }

  constexpr bool is_inlined(int node, node_kind kind) const {
    return graph_[node].kind == kind && (!places_[node].is_stored || node == own_node_);
  }

  constexpr value_ids parts_of_nodes(node_list nodes, const list<int>& firsts) const {
    value_ids parts;
    for (const int node : nodes) {
      for (int part = 0; program_ != nullptr && part < facts_[node].parts; ++part)
        parts.push(values_[firsts[node] + part]);
    }
    return parts;
  }

  /// Gives the place of the node's first part in `values_`.
  constexpr int inline_node(int node, const list<int>& firsts, const graph_input& path) {
    value_ids parts;
    if (is_inlined(node, node_kind::map)) {
      if (program_ != nullptr)
        parts = facts_[node].trace(*program_, parts_of_nodes(graph_.operands_of(node), firsts));
    } else if (is_inlined(node, node_kind::view)) {
      graph_input longer = path;
      longer.views[longer.view_count++] = node;
      // A kernel has no room for more, and the rest could take exponential time.
      if (arrays_ < max_operands) parts = inline_nodes(graph_.operands_of(node), longer);
    } else if (graph_[node].literal != 0) {
      const constant number = constant_of(graph_[node].literal);
      if (program_ != nullptr)
        parts.push(value::literal(fold_conversion(facts_[node].type, number)).id_on(*program_));
    } else {
      const bool is_scalar = graph_[node].kind == node_kind::scalar;
      if (is_scalar && scalars_[node] != absent) return scalars_[node];
      if (is_scalar) scalars_[node] = values_.size();
      arrays_ += is_scalar ? 0 : 1;
      inputs.push(path);
      inputs[inputs.size() - 1].node = node;
      for (int part = 0; program_ != nullptr && part < facts_[node].parts; ++part)
        parts.push(*next_part_++);
    }
    const int first = values_.size();
    for (const value_id part : parts) values_.push(part);
    return first;
  }

  graph_view graph_;
  const node_place* places_;
  int own_node_;
  const node_facts* facts_;
  /// A scalar is the same under any view, so it is one input.
  list<int> scalars_;
  value_ids values_;
  tape* program_;
  const value_id* next_part_;
  int arrays_ = 0;
};

template <auto Make>
constexpr std::size_t size_of_list() {
  return Make().size();
}

/// A list that constant evaluation made, as an array that outlives it.
template <auto Make>
inline constexpr auto frozen_list = [] {
  std::array<std::remove_cvref_t<decltype(Make()[0])>, size_of_list<Make>()> items{};
  const auto made = Make();
  std::copy(made.begin(), made.end(), items.begin());
  return items;
}();

/// The function of a stage that computes the node `Own`, as a part of an expression tree. It gives
/// its only root, or a tuple of them.
template <class Plan, int Own, int... Roots>
struct stage_function : no_leaves {
  static constexpr int roots[] = {Roots...};

  static constexpr auto find_inputs() {
    stage_inliner inliner(Plan::graph(), Plan::places.data(), Own);
    inliner.inline_nodes({roots, sizeof...(Roots)});
    return std::move(inliner.inputs);
  }

  template <class...>
  using result =
      decltype(unwrap(std::declval<tuple<typename Plan::template traced_at<Roots>...>>()));

  template <class... X>
  static constexpr result<> trace(lowering place, const X&... x) {
    const value_ids parts = ids_of(*place.program, x...);
    const auto facts = Plan::facts_of_types();
    stage_inliner inliner(Plan::graph(), Plan::places.data(), Own, facts.data(), place.program,
                          parts.begin());
    return from_ids<result<>>(*place.program,
                              inliner.inline_nodes({roots, sizeof...(Roots)}).begin());
  }
};

}  // namespace dotcast::detail
