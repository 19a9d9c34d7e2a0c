// What a graph shows of its axes' lengths, and so of the axes that a cotangent is summed over.
#pragma once

#include <cstdint>

#include "dotcast/dsl/graph/traversal.hpp"

namespace dotcast::detail {

/// How a node stretches to the shape of one that reads it.
struct stretching {
  /// The axes that have length 1 in every call, where the reader's may not.
  axis_set shown = 0;
  /// Whether others have in some calls.
  bool may_hide = false;
};

/// A length is the broadcast of some others, which come from outside or from a view, and have a bit
/// each. Without any, it is 1.
class axis_lengths {
 public:
  constexpr explicit axis_lengths(const graph_view& graph) : origins_(graph.size * max_rank) {
    const list<int> order = live_nodes(graph, true);
    for (const int node : order) {
      for (int axis = 0; axis < graph[node].rank; ++axis) of(node, axis) = find(graph, node, axis);
    }
  }

  // Spelled out, or nvcc would not take this for a literal type.
  constexpr ~axis_lengths() {}

  constexpr bool is_one(int node, int axis) const { return of(node, axis) == 0; }

  constexpr axis_set unit_axes(int node) const {
    axis_set found = 0;
    for (int axis = 0; axis < max_rank; ++axis) found |= is_one(node, axis) ? 1U << axis : 0;
    return found;
  }

  constexpr stretching between(int node, int reader) const {
    stretching found;
    for (int axis = 0; axis < max_rank; ++axis) {
      if (is_one(reader, axis)) continue;
      if (is_one(node, axis)) {
        found.shown |= 1U << axis;
      } else if (of(node, axis) != of(reader, axis) || of(node, axis) >= unknown) {
        found.may_hide = true;
      }
    }
    return found;
  }

 private:
  static constexpr std::uint64_t unknown = std::uint64_t{1} << 63;

  constexpr std::uint64_t& of(int node, int axis) const { return origins_[node * max_rank + axis]; }

  constexpr std::uint64_t new_origin() {
    return next_ == unknown ? unknown : std::exchange(next_, 2 * next_);
  }

  constexpr std::uint64_t find(const graph_view& graph, int node, int axis) {
    const graph_node& own = graph[node];
    if (own.like != no_node) return of(own.like, axis);
    if (own.kind == node_kind::map) {
      std::uint64_t all = 0;
      for (const int operand : graph.operands_of(node)) all |= of(operand, axis);
      return all;
    }
    const int source =
        own.kind == node_kind::reduce ? kept_axis(graph, node, axis) : own.relation.sources[axis];
    if (source == axis_relation::new_axis) return 0;
    if (source == axis_relation::unrelated || contains(own.relation.cut, source))
      return new_origin();
    return of(graph.operands_of(node)[0], source);
  }

  static constexpr int kept_axis(const graph_view& graph, int reduction, int axis) {
    const axis_set folded = graph[reduction].axes;
    if (graph[reduction].rank == graph[graph.operands_of(reduction)[0]].rank)
      return contains(folded, axis) ? axis_relation::new_axis : axis;
    for (int source = 0; source <= axis; ++source) axis += contains(folded, source) ? 1 : 0;
    return axis;
  }

  list<std::uint64_t> origins_;
  std::uint64_t next_ = 1;
};

}  // namespace dotcast::detail
