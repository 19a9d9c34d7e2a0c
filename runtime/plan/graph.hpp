// A fused function as a graph of array operations, and the stages that it runs in. The compiler
// builds these; shapes and values come at run time.
#pragma once

#include <span>

#include "dotcast/runtime/core/type_keys.hpp"
#include "dotcast/runtime/plan/axis_relation.hpp"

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
  /// Stands for any node, in a function that is traced by itself for its gradient.
  argument,
};

inline constexpr int no_node = -1;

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
  axis_relation relation = {};
  /// A map that dc::eval or dc::copy gave. It is stored only if a reshape needs that.
  bool is_evaluated = false;
  /// A view through a boundary.
  bool is_remap = false;
  /// A node that has the same shape in every call, although the operands do not show that.
  int like = no_node;
  /// Whether it follows from scalars and constants alone.
  bool is_uniform = false;
  /// A map that is stored if views read it.
  bool is_kept = false;
  /// A verb that sums a cotangent over axes that stretch only in some calls. Others take a schedule
  /// in which it is a map that does nothing.
  bool unstretches = false;

  constexpr bool is_reshape() const { return relation.kind == axis_relation::reshaped; }
  constexpr bool slides() const { return relation.kind == axis_relation::windows; }
  constexpr bool changes_reader() const { return is_remap || slides(); }
};

/// A std::span would cost the compiler several times as much to walk.
struct node_list {
  const int* first;
  int count;

  constexpr const int* begin() const { return first; }
  constexpr const int* end() const { return first + count; }
  constexpr int operator[](int i) const { return first[i]; }
};

struct graph_view {
  const graph_node* nodes;
  int size;
  const int* operands;
  node_list results;

  constexpr const graph_node& operator[](int node) const { return nodes[node]; }
  constexpr node_list operands_of(int node) const {
    return {operands + nodes[node].first_operand, nodes[node].operand_count};
  }
};

/// Whether a call recorded the node that the compiler traced.
bool are_alike(const graph_node& traced, const graph_node& recorded);

/// Finds the node of `recorded` for each node of `traced` below those that have `numbers` already,
/// since the order in which operands are evaluated varies. False if the graphs differ.
constexpr bool match_nodes(const graph_view& traced, const graph_view& recorded,
                           std::span<int> numbers) {
  // A node comes after its operands, so all its users have been seen before it.
  for (int node = traced.size; node-- > 0;) {
    if (numbers[node] == no_node || traced[node].kind == node_kind::argument) continue;
    const graph_node& found = recorded[numbers[node]];
    if (found.operand_count != traced[node].operand_count) return false;
    // Not every compiler can compare the keys of types.
    if (!std::is_constant_evaluated() && !are_alike(traced[node], found)) return false;
    for (int k = 0; k < found.operand_count; ++k) {
      int& number = numbers[traced.operands_of(node)[k]];
      const int operand = recorded.operands_of(numbers[node])[k];
      if (number != no_node && number != operand) return false;
      number = operand;
    }
  }
  return true;
}

[[noreturn]] void refuse_other_steps();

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
  /// A part of the row program, whose placements follow one another and end with its result.
  bool is_in_rows = false;
  /// One whose value other stages read too, or that is returned.
  bool outlives_rows = false;
};

}  // namespace dotcast::detail
