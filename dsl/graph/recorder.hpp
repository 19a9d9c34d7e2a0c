// Records a fused function's graph.
//
// The function runs twice over. The compiler runs it for the graph's structure, on made-up shapes
// and integers. Each call runs it again, for the real ones and with their usual checks.
#pragma once

#include <initializer_list>

#include "dotcast/dsl/expression/functions.hpp"
#include "dotcast/dsl/expression/operands.hpp"
#include "dotcast/runtime/engines/graph_values.hpp"

namespace dotcast::detail {

/// A map's function with its argument types settled.
template <class Function, class... Arguments>
struct map_operation {
  using result = typename Function::template result<Arguments...>;

  static constexpr value_ids trace(tape& program, const value_ids& operands) {
    return trace_parts(program, operands.begin(), std::index_sequence_for<Arguments...>{});
  }

  static constexpr bool calls_math() {
    tape program;
    trace(program, ids_of(program, from_parts<Arguments>(source_reader{&program, op::load, 0})...));
    for (value_id i = 0; i < program.size(); ++i) {
      if (has(program[i].code, op_trait::primitive | op_trait::composite)) return true;
      if (program[i].code == op::loop) return true;
    }
    return false;
  }

  template <std::size_t... I>
  static constexpr value_ids trace_parts(tape& program, [[maybe_unused]] const value_id* parts,
                                         std::index_sequence<I...>) {
    return ids_of(program, Function::trace({&program, {}},
                                           from_ids<Arguments>(
                                               program, parts + parts_before<I, Arguments...>)...));
  }
};

template <class T>
std::shared_ptr<const void> boxed(const T& object) {
  return std::make_shared<const T>(object);
}

struct graph_recorder {
  /// Null in the compiler.
  graph_values* values = nullptr;
  /// Scalars are parameters, as outside, unless a pass must see the 1 in `1 + exp(x)`.
  bool folds_literals = false;
  /// Whether any function has been differentiated, and whether the one being recorded will be.
  bool has_gradients = false, is_differentiated = false;
  /// Whether a node that `unstretches` has something to do in this call.
  bool stretches = false;
  list<graph_node> nodes;
  list<int> operands, results;

  /// Only a call evaluates `make_value()`.
  template <class Traced, class MakeValue, class Operands = std::initializer_list<int>>
  constexpr int add(node_kind kind, int rank, type_key operation, const Operands& from,
                    const MakeValue& make_value, axis_set axes = 0) {
    nodes.push({kind, rank, operation, keyed<Traced>::key, axes, operands.size(),
                static_cast<int>(from.size())});
    bool is_uniform =
        kind == node_kind::scalar || kind == node_kind::map || kind == node_kind::view;
    for (const int operand : from) {
      operands.push(operand);
      is_uniform = is_uniform && nodes[operand].is_uniform;
    }
    nodes[nodes.size() - 1].is_uniform = is_uniform;
    if (!std::is_constant_evaluated()) values->push(make_value());
    return nodes.size() - 1;
  }

  template <class Function, class... Trees, std::size_t Rank>
  constexpr int add_map(const std::array<index, Rank>& shape, std::initializer_list<int> from) {
    using operation = map_operation<Function, argument_t<Trees, Trees...>...>;
    return add_operation<typename operation::result, operation>(shape, from);
  }

  /// A map. Its shape may be larger than those of its operands.
  template <class Traced, class Operation, std::size_t Rank,
            class Operands = std::initializer_list<int>>
  constexpr int add_operation(const std::array<index, Rank>& shape, const Operands& from) {
    return add<Traced>(node_kind::map, Rank, keyed<Operation>::key, from,
                       [&] { return graph_value{"eval", padded({shape, {}})}; });
  }

  constexpr graph_view view() const {
    return {nodes.begin(), nodes.size(), operands.begin(), {results.begin(), results.size()}};
  }
};

/// The whole tree of an expression within a fused function. So its type stays small, however often
/// values are reused. `IsScalar` marks what would be a host scalar outside.
template <class Traced, bool IsScalar = false>
struct graph_leaf : no_leaves {
  graph_recorder* graph;
  int node;

  using result = Traced;
  static constexpr bool has_placeholders = false;

  /// Lets a verb that cannot be fused compile, so that one message refuses the function.
  template <class Scope>
  static constexpr result lower(lowering /*place*/, Scope /*scope*/) {
    return {};
  }
};

template <class Traced>
inline constexpr bool is_scalar_leaf<graph_leaf<Traced, true>> = true;

template <class Traced, class... Siblings>
struct argument_type<graph_leaf<Traced, true>, Siblings...>
    : argument_type<scalar_leaf<element_t<Traced>>, Siblings...> {};

template <class X>
inline constexpr bool is_in_graph = false;
template <class Sealed, int Rank>
inline constexpr bool is_in_graph<expression<Sealed, Rank>> =
    requires(typename Sealed::tree leaf) { leaf.graph; };

template <class X>
concept in_graph = array_like<X> && is_in_graph<std::remove_cvref_t<X>>;

template <class Traced, bool IsScalar = false, std::size_t Rank>
constexpr auto expression_at(graph_recorder& graph, int node,
                             const std::array<index, Rank>& shape) {
  return make_expression(graph_leaf<Traced, IsScalar>{{}, &graph, node}, shape);
}

}  // namespace dotcast::detail
