// Records what a stage computes: its roots, with every map and view below them inlined, down to the
// nodes that are stored.
#pragma once

#include "dotcast/dsl/graph/schedule.hpp"

namespace dotcast::detail {

class stage_inliner {
 public:
  /// Without a `program`, it only finds the inputs. With one, `parts` holds their values in order.
  constexpr stage_inliner(const graph_view& graph, std::span<const node_facts> facts, int own_node,
                          tape* program = nullptr, const value_id* parts = nullptr)
      : graph_(graph),
        facts_(facts),
        order_(live_nodes(graph)),
        is_stored_(stored_nodes(graph, facts, order_)),
        scalars_(is_stored_.size(), absent),
        program_(program),
        next_part_(parts) {
    is_stored_[own_node] = false;
  }

  // Spelled out, or nvcc would not take this for a literal type.
  constexpr ~stage_inliner() {}

  list<graph_input> inputs;

  /// The parts of `roots`, seen through the views of `path`. Each node is inlined once.
  constexpr value_ids inline_nodes(std::span<const int> roots, graph_input path = {}) {
    list<bool> is_needed(is_stored_.size(), false);
    for (const int root : roots) is_needed[root] = true;
    for (int i = order_.size(); i-- > 0;) {
      if (!is_needed[order_[i]] || !is_inlined(order_[i], node_kind::map)) continue;
      for (const int operand : graph_.operands_of(order_[i])) is_needed[operand] = true;
    }
    list<int> firsts(is_stored_.size(), absent);
    for (const int node : order_) {
      if (is_needed[node]) firsts[node] = inline_node(node, firsts, path);
    }
    return parts_of_nodes(roots, firsts);
  }

 private:
  static constexpr int absent = -1;

  constexpr bool is_inlined(int node, node_kind kind) const {
    return graph_[node].kind == kind && !is_stored_[node];
  }

  constexpr value_ids parts_of_nodes(std::span<const int> nodes, const list<int>& firsts) const {
    value_ids parts;
    for (const int node : nodes) {
      for (int part = 0; part < facts_[node].parts && program_ != nullptr; ++part)
        parts.push(values_[firsts[node] + part]);
    }
    return parts;
  }

  /// Gives the place of the node's first part in `values_`.
  constexpr int inline_node(int node, const list<int>& firsts, graph_input path) {
    value_ids parts;
    if (is_inlined(node, node_kind::map)) {
      if (program_ != nullptr)
        parts = facts_[node].trace(*program_, parts_of_nodes(graph_.operands_of(node), firsts));
    } else if (is_inlined(node, node_kind::view)) {
      path.views[path.view_count++] = node;
      // A kernel has no room for more, and the rest could take exponential time.
      if (arrays_ < max_operands) parts = inline_nodes(graph_.operands_of(node), path);
    } else if (graph_[node].literal != 0) {
      const constant number = fold_conversion(facts_[node].type, constant_of(graph_[node].literal));
      if (program_ != nullptr) parts.push(value::literal(number).id_on(*program_));
    } else {
      const bool is_scalar = graph_[node].kind == node_kind::scalar;
      if (is_scalar && scalars_[node] != absent) return scalars_[node];
      if (is_scalar) scalars_[node] = values_.size();
      arrays_ += is_scalar ? 0 : 1;
      path.node = node;
      inputs.push(path);
      for (int part = 0; part < facts_[node].parts && program_ != nullptr; ++part)
        parts.push(*next_part_++);
    }
    const int first = values_.size();
    for (const value_id part : parts) values_.push(part);
    return first;
  }

  graph_view graph_;
  std::span<const node_facts> facts_;
  list<int> order_;
  list<bool> is_stored_;
  /// A scalar is the same under any view, so it is one input.
  list<int> scalars_;
  tape* program_;
  const value_id* next_part_;
  value_ids values_;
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
  static constexpr std::array<int, sizeof...(Roots)> roots{Roots...};

  static constexpr auto find_inputs() {
    const auto facts = Plan::facts();
    stage_inliner inliner(Plan::graph(), facts, Own);
    inliner.inline_nodes(roots);
    return std::move(inliner.inputs);
  }

  template <class...>
  using result =
      decltype(unwrap(std::declval<tuple<typename Plan::template traced_at<Roots>...>>()));

  template <class... X>
  static constexpr result<> trace(lowering place, const X&... x) {
    const value_ids parts = ids_of(*place.program, x...);
    const auto facts = Plan::facts();
    stage_inliner inliner(Plan::graph(), facts, Own, place.program, parts.begin());
    return from_ids<result<>>(*place.program, inliner.inline_nodes(roots).begin());
  }
};

}  // namespace dotcast::detail
