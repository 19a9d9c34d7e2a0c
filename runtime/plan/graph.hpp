// A fused function as a graph of array operations, and the stages that it runs in. The compiler
// builds these; shapes and values come at run time.
#pragma once

#include <span>

#include "dotcast/runtime/core/type_keys.hpp"
#include "dotcast/runtime/plan/lines.hpp"

namespace dotcast::detail {

enum class node_kind {
  /// An array or a generator.
  source,
  scalar,
  /// A function of each element.
  map,
  view,
  reduce,
  /// Any other verb. It is a stage of its own.
  verb,
  array_result,
  scalar_result,
};

struct graph_node {
  node_kind kind;
  int rank;
  /// The reader, scalar type, function, reducer or verb.
  type_key operation;
  /// The traced type of an element.
  type_key element;
  axis_set axes = 0;
  int first_operand = 0, operand_count = 0;
  /// A scalar that is compiled in as this constant, unless it is 0.
  int literal = 0;
  bool is_reshape = false;
  /// A map that dc::eval or dc::copy gave. It is stored only if a reshape needs that.
  bool is_evaluated = false;
  /// A view through a boundary, and one of sliding windows.
  bool is_remap = false, slides = false;

  constexpr bool changes_reader() const { return is_remap || slides; }
};

struct graph_view {
  std::span<const graph_node> nodes;
  std::span<const int> operands, results;

  constexpr const graph_node& operator[](int node) const { return nodes[node]; }
  constexpr std::span<const int> operands_of(int node) const {
    return operands.subspan(nodes[node].first_operand, nodes[node].operand_count);
  }
};

inline constexpr int max_nested_views = 16;

/// What a stage reads: a scalar, or a stored node through some views, the outermost first.
struct graph_input {
  int node = 0;
  int view_count = 0;
  int views[max_nested_views] = {};

  constexpr bool operator==(const graph_input&) const = default;
};

/// When a node is computed and stored. The nodes of one stage take one pass.
struct placement {
  int stage, node;
  /// A reduction of pairs that only other reductions and verbs read. They may compute it instead.
  bool is_nested = false;
  /// A reduction of rows, whose stage may share its pass with the next, which reduces the columns.
  bool crosses_next = false;
};

}  // namespace dotcast::detail
