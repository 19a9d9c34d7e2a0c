// What a graph shows of its nodes' shapes, and so of the nodes that can share a pass.
#pragma once

#include <bit>
#include <cstdint>

#include "dotcast/dsl/graph/traversal.hpp"

namespace dotcast::detail {

/// Which nodes have one shape in every call. A node's shape is the broadcast of some others', which
/// come from outside or from a change of shape, and have a bit each.
class shape_classes {
 public:
  constexpr explicit shape_classes(const graph_view& graph) : graph_(graph), origins_(graph.size) {
    const list<int> order = live_nodes(graph, true);
    for (const int node : order) {
      const node_kind kind = graph[node].kind;
      std::uint64_t below = 0;
      for (const int operand : graph.operands_of(node)) below |= origins_[operand];
      if (graph[node].rank == 0) continue;
      if (graph[node].like != no_node) {
        origins_[node] = origins_[graph[node].like];
      } else if (kind == node_kind::map || kind == node_kind::array_result) {
        origins_[node] = without_implied(below);
      } else {
        const bool keeps_axes =
            kind == node_kind::reduce && graph[node].rank == graph[graph.operands_of(node)[0]].rank;
        origins_[node] = new_origin(keeps_axes ? below : 0);
      }
    }
    bool has_news = false;
    for (const int node : order) {
      if (!graph[node].unstretches || graph[node].kind != node_kind::map) continue;
      note_same_shape(origins_[graph.operands_of(node)[0]], origins_[node]);
      has_news = true;
    }
    for (int i = 0; i < order.size() && has_news; ++i)
      origins_[order[i]] = without_implied(origins_[order[i]]);
  }

  constexpr bool are_same(int a, int b) const {
    return graph_[a].rank == graph_[b].rank && origins_[a] == origins_[b] &&
           (a == b || origins_[a] < unknown);
  }

  /// Whether `b` is `a`, broadcast with others.
  constexpr bool is_within(int a, int b) const {
    return graph_[a].rank == graph_[b].rank && (origins_[a] & ~origins_[b]) == 0;
  }

  /// Whether it may be larger than each array below it.
  constexpr bool is_joint(int node) const { return std::popcount(origins_[node]) > 1; }

 private:
  static constexpr int max_origins = 63;
  static constexpr std::uint64_t unknown = std::uint64_t{1} << max_origins;

  constexpr std::uint64_t new_origin(std::uint64_t stretches_to) {
    if (stretches_to_.size() == max_origins) return unknown;
    stretches_to_.push(stretches_to);
    return std::uint64_t{1} << (stretches_to_.size() - 1);
  }

  /// A schedule may take for granted that a cotangent is no larger than its node.
  constexpr void note_same_shape(std::uint64_t wide, std::uint64_t narrow) {
    for (int bit = 0; bit < stretches_to_.size(); ++bit) {
      if (((wide & ~narrow) >> bit & 1) != 0 && stretches_to_[bit] == 0)
        stretches_to_[bit] = narrow;
    }
  }

  /// A reduction that keeps its axes adds nothing to the shape of its operand.
  constexpr std::uint64_t without_implied(std::uint64_t origins) const {
    for (int bit = stretches_to_.size(); bit-- > 0;) {
      const std::uint64_t larger = stretches_to_[bit];
      if (larger != 0 && larger < unknown && (larger & ~origins) == 0)
        origins &= ~(std::uint64_t{1} << bit);
    }
    return origins;
  }

  graph_view graph_;
  list<std::uint64_t> origins_, stretches_to_;
};

}  // namespace dotcast::detail
