// Calls a fused function on its arguments' nodes, and holds what the compiler learns from that.
#pragma once

#include "dotcast/dsl/graph/frozen_graph.hpp"
#include "dotcast/dsl/graph/hoisting.hpp"
#include "dotcast/dsl/graph/operations.hpp"
#include "dotcast/dsl/graph/stage_program.hpp"

namespace dotcast::detail {

template <class Integer>
inline constexpr Integer made_up_integer = static_cast<Integer>(5);

/// What the function sees of an argument, which in the compiler is null. An integer stays a number,
/// so that views can take it.
template <class X>
constexpr auto argument_in(graph_recorder& graph, const X* x) {
  if constexpr (std::is_integral_v<X>) {
    return x == nullptr ? made_up_integer<X> : *x;
  } else {
    using tree = tree_t<const X&>;
    const auto shape = shape_at_run_time<rank_of<X>>([&] { return combined_shape(*x); });
    const int node = x == nullptr ? import_tree(graph, static_cast<const tree*>(nullptr), shape)
                                  : node_of(graph, *x);
    return expression_at<typename tree::result, is_scalar_leaf<tree>>(graph, node, shape);
  }
}

/// `result` with `change(part)` in place of each part that is no tuple.
template <class Result, class Change>
constexpr auto for_each_result(const Result& result, const Change& change) {
  if constexpr (tuple_like<Result>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple<decltype(for_each_result(member<I>(result), change))...>(
          for_each_result(member<I>(result), change)...);
    }(std::make_index_sequence<std::tuple_size_v<Result>>{});
  } else {
    return change(result);
  }
}

/// A result is row-major, so reshaping it takes no stage.
constexpr int without_free_reshape(const graph_view& graph, int node) {
  if (!graph[node].is_reshape()) return node;
  const int below = graph.operands_of(node)[0];
  return graph[below].is_evaluated ? below : node;
}

/// Marks an array or a scalar as a result.
struct mark_result {
  graph_recorder& graph;

  template <class E>
  constexpr auto operator()(const E& e) const {
    if constexpr (!array_like<E>) {
      return e;
    } else if constexpr (is_tuple<value_t<E>>) {
      return for_each_result(members_of(e), *this);
    } else {
      using tree = tree_t<const E&>;
      constexpr node_kind kind =
          is_scalar_leaf<tree> ? node_kind::scalar_result : node_kind::array_result;
      const int given = node_of(graph, e);
      const int source = without_free_reshape(graph.view(), given);
      const int node =
          graph.add<typename tree::result>(kind, graph.nodes[source].rank, nullptr, {source}, [&] {
            if (source == given) return graph_value{"eval", padded({e.shape(), {}})};
            return graph_value{"eval", graph.values->as_recorded()[source].positions};
          });
      return expression_at<typename tree::result, is_scalar_leaf<tree>>(graph, node, e.shape());
    }
  }
};

/// Lists the results from left to right, whatever order they were recorded in.
template <class Result>
constexpr void list_results(graph_recorder& graph, const Result& result) {
  if constexpr (tuple_like<Result>) {
    std::apply([&](const auto&... each) { (list_results(graph, each), ...); }, result);
  } else if constexpr (in_graph<Result>) {
    graph.results.push(access::tree(result).node);
  }
}

template <class F, class... X>
constexpr auto record_call(graph_recorder& graph, const X*... x) {
  const auto results =
      for_each_result(stateless<F>()(argument_in(graph, x)...), mark_result{graph});
  list_results(graph, results);
  return results;
}

template <class F, bool FoldsLiterals, class... X>
struct traced_call {
  static constexpr void record(graph_recorder& graph) {
    graph.folds_literals = FoldsLiterals;
    static_cast<void>(record_call<F>(graph, static_cast<const X*>(nullptr)...));
  }
};

/// `Stretches` tells whether axes stretch that the graph does not show to; see `unstretches`.
template <class Call, class Passes, bool HasKernels, bool Stretches = false>
struct graph_plan : frozen_graph<Call, Stretches> {
  using passes = Passes;
  using frozen_graph<Call, Stretches>::nodes;
  using frozen_graph<Call, Stretches>::graph;
  using frozen_graph<Call, Stretches>::facts_of_types;

  /// A stored map would hide its steps from a pass. A GPU computes math again while it waits for
  /// memory, except in the many passes of a gradient.
  static constexpr auto shared_maps = [] {
    std::array<bool, nodes.size()> is_shared{};
    if constexpr (std::is_same_v<Passes, type_list<>>) {
      const auto facts = facts_of_types();
      if (!HasKernels) {
        mark_shared_maps(graph(), facts, is_shared);
        const bool has_one_array = graph().results.count == 1 && nodes[graph().results[0]].rank > 0;
        mark_stretched_maps(graph(), facts, !has_one_array, is_shared);
      } else if (traced_graph<Call>::all.has_gradients) {
        const list<placement> placed = schedule_with_rows(graph(), facts, true);
        mark_stretched_maps(graph(), facts, std::ranges::none_of(placed, &placement::is_in_rows),
                            is_shared);
      }
    }
    return is_shared;
  }();

  static constexpr auto facts() {
    auto all = facts_of_types();
    for (std::size_t node = 0; node < all.size(); ++node) all[node].is_shared = shared_maps[node];
    return all;
  }

  static constexpr auto places = [] {
    std::array<node_place, nodes.size()> all{};
    find_places(graph(), facts(), all);
    return all;
  }();

  static constexpr int operand(int node, int k = 0) { return graph().operands_of(node)[k]; }
  static constexpr auto make_schedule() { return schedule_with_rows(graph(), facts(), HasKernels); }
  static constexpr auto placements = frozen_list<make_schedule>;

  /// The placements of the row program, or an empty range at the end.
  static constexpr std::size_t rows_start =
      std::ranges::find_if(placements, &placement::is_in_rows) - placements.begin();
  static constexpr std::size_t rows_end =
      rows_start + std::ranges::count_if(placements, &placement::is_in_rows);

  /// For each node, the axes on which its length is 1 in every call. Only kernels gain by them.
  static constexpr auto unit_axes = [] {
    std::array<axis_set, nodes.size()> all{};
    if constexpr (HasKernels) {
      const axis_lengths lengths(graph());
      for (int node = 0; node < graph().size; ++node) all[node] = lengths.unit_axes(node);
    }
    return all;
  }();

  /// The axes that threads run along in the stage of a node, or none if that is not known.
  static constexpr axis_set fragment_axes(int node) {
    if (nodes[node].kind == node_kind::reduce) return is_marked_nested(node) ? 0 : nodes[node].axes;
    const bool is_map = nodes[node].kind != node_kind::verb && nodes[node].rank > 0;
    return is_map ? 1U << (nodes[node].rank - 1) : 0;
  }

  static constexpr bool is_steady(const graph_input& input, axis_set along) {
    const int seen = input.view_count > 0 ? input.views[0] : input.node;
    return along != 0 && (along & ~unit_axes[seen]) == 0;
  }

  static constexpr bool is_marked_nested(int node) {
    for (const placement& each : placements) {
      if (each.node == node) return each.is_nested;
    }
    return false;
  }
};

}  // namespace dotcast::detail
