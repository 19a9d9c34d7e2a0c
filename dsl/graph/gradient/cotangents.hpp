// Cotangents, and the steps that all adjoints share. Each is a node of real numbers: a vec, a
// struct or a complex number has one for each part.
#pragma once

#include "dotcast/dsl/expression/generators.hpp"
#include "dotcast/dsl/graph/lengths.hpp"
#include "dotcast/dsl/graph/stages.hpp"
#include "dotcast/dsl/graph/verbs.hpp"

namespace dotcast::detail {

/// The derivative of the result by each element of a node, in that node's shape.
struct cotangent {
  int node = no_node;
  /// Whether some elements are 0 because they were not selected.
  bool is_masked = false;
  /// About how many shifted views it inlines.
  int views = 0;
};

/// The number that a part of an element is computed in.
template <int Part, class Traced>
using number_at_part = computed_t<part_t<Part, Traced>>;

template <int Rank>
constexpr shape_t<Rank> shape_of_node(const graph_recorder& graph, int node) {
  return shape_at_run_time<Rank>(
      [&] { return trimmed<Rank>(graph.values->as_recorded()[node].positions).shape; });
}

template <class T, int Rank>
constexpr auto node_as(graph_recorder& graph, int node) {
  return expression_at<traced_t<T>>(graph, node, shape_of_node<Rank>(graph, node));
}

template <int Rank, class Traced>
constexpr auto node_of_type(std::type_identity<Traced> /*element*/, graph_recorder& graph,
                            int node) {
  return expression_at<Traced>(graph, node, shape_of_node<Rank>(graph, node));
}

/// A node's reducer or verb. The compiler has none, and gets one with made-up settings.
template <class Object>
constexpr Object object_of(const graph_recorder& graph, int node) {
  if (std::is_constant_evaluated()) return {};
  return graph.values->as_recorded()[node].template object_as<Object>();
}

struct untyped_operation {
  static constexpr bool calls_math() { return false; }
};

template <int Part>
struct take_part : untyped_operation {
  static constexpr value_ids trace(tape& /*program*/, const value_ids& parts) {
    return value_ids(1, parts[Part]);
  }
};

struct join_parts : untyped_operation {
  static constexpr value_ids trace(tape& /*program*/, const value_ids& parts) {
    value_ids all;
    for (const value_id part : parts) all.push(part);
    return all;
  }
};

template <class T>
struct convert_parts : untyped_operation {
  static constexpr value_ids trace(tape& program, const value_ids& parts) {
    value_ids all;
    for (const value_id part : parts) {
      const bool is_right = program[part].type == dtype_of<T>;
      all.push(is_right ? part : program.emit(op::convert, dtype_of<T>, part));
    }
    return all;
  }
};

template <class T, int Number>
struct give_constant : untyped_operation {
  static constexpr value_ids trace(tape& program, const value_ids& /*parts*/) {
    return ids_of(program, traced<T>(Number));
  }
};

/// A map of `operands`, in the shape of the node `like`.
template <class Traced, class Operation, int Rank, class Operands = std::initializer_list<int>>
constexpr int add_like(graph_recorder& graph, int like, const Operands& operands) {
  list<int> all;
  bool is_uniform = Rank > 0;
  for (const int operand : operands) {
    all.push(operand);
    is_uniform = is_uniform && graph.nodes[operand].is_uniform;
  }
  // The kernels of folds take at least one array, even if they read none.
  if (is_uniform) all.push(node_of(graph, dotcast::zeros<bool>(shape_t<0>{})));
  const int node = graph.add_operation<Traced, Operation>(shape_of_node<Rank>(graph, like), all);
  graph.nodes[node].like = like;
  return node;
}

template <class T, int Number>
constexpr int add_constant(graph_recorder& graph) {
  return graph.add_operation<traced<T>, give_constant<T, Number>>(shape_t<0>{}, {});
}

template <int Part, class T, int Rank>
constexpr auto part_of_node(graph_recorder& graph, int node) {
  const auto shape = shape_of_node<Rank>(graph, node);
  return node_as<T, Rank>(graph, graph.add_operation<traced<T>, take_part<Part>>(shape, {node}));
}

/// A vec of the nodes `parts`, in the shape of the node `like`.
template <class Vec, int Rank, class Parts = std::initializer_list<int>>
constexpr auto joined_as(graph_recorder& graph, int like, const Parts& parts) {
  using convert = convert_parts<typename Vec::value_type>;
  return node_as<Vec, Rank>(graph, add_like<traced_t<Vec>, convert, Rank>(graph, like, parts));
}

/// `e`, stretched to the shape of the node `like`.
template <int Rank, class E>
constexpr int stretched_like(int like, const E& e) {
  return add_like<traced_t<value_t<E>>, join_parts, Rank>(graph_of(e), like,
                                                          {access::tree(e).node});
}

/// A cotangent times a slope. What was not selected stays 0, even if its slope is not finite.
/// Testing the cotangent alone would lose the second derivative wherever the first is 0.
template <bool IsMasked>
struct chain_product {
  template <class T>
  constexpr T operator()(const T& outer, const T& slope) const {
    if constexpr (IsMasked) return outer * where(both(outer == 0, !isfinite(slope)), 0, slope);
    return outer * slope;
  }
};

template <class Outer, class Slope>
constexpr auto chained(const Outer& outer, const Slope& slope, bool is_masked) {
  return is_masked ? broadcast_formula<chain_product<true>>(outer, slope)
                   : broadcast_formula<chain_product<false>>(outer, slope);
}

/// Each element's row-major position on `axes` of a shape.
template <std::size_t Rank>
constexpr auto positions_on(std::array<index, Rank> shape, axis_set axes) {
  for (std::size_t axis = 0; axis != Rank; ++axis) {
    if (!contains(axes, axis)) shape[axis] = 1;
  }
  return generated("grad", position_reader<index>{}, shape);
}

/// The axes of a sum that only a call knows.
struct stretched_axes {
  axis_set axes;

  template <int Rank>
  static constexpr int rank_without = Rank - 1;
  template <int Rank>
  static constexpr int result_rank = Rank;

  template <int Rank>
  axis_set resolve(const char* /*operation*/) const {
    return axes;
  }
};

inline namespace DOTCAST_BUILD {

/// See `graph_node::unstretches`.
template <class T>
struct unstretch_verb : join_parts {
  stretched_axes over;

  auto operator()(const auto& e) const { return run_reduction("grad", sum_reducer<T>{}, e, over); }
};

/// `wide`, summed over the axes along which the node `narrow` was stretched to its shape.
template <int Rank, stretching Stretches, class E>
constexpr int summed_to(int narrow, const E& wide) {
  graph_recorder& graph = graph_of(wide);
  if constexpr (Stretches.shown != 0) {
    return summed_to<Rank, stretching{0, Stretches.may_hide}>(
        narrow, dotcast::sum(wide, kept_axes_of<Stretches.shown>()));
  } else if constexpr (E::rank > Rank) {
    std::array<selector, E::rank> choices{};
    choices.fill(selector_of(0));
    std::fill_n(choices.begin(), Rank, selector_of(all));
    return summed_to<Rank, Stretches>(narrow, selected<Rank>(wide, choices));
  } else if constexpr (Stretches.may_hide) {
    const auto shape = shape_of_node<Rank>(graph, narrow);
    unstretch_verb<value_t<E>> verb{};
    for (std::size_t axis = 0; axis != Rank && !std::is_constant_evaluated(); ++axis)
      verb.over.axes |= shape[axis] == wide.shape()[axis] ? 0 : 1U << axis;
    graph.stretches |= verb.over.axes != 0;
    const int node =
        access::tree(add_verb<value_t<E>, Rank>("sum", verb, [&] { return shape; }, wide)).node;
    graph.nodes[node].unstretches = true;
    graph.nodes[node].like = narrow;
    return node;
  } else {
    return access::tree(wide).node;
  }
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
