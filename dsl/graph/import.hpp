// Brings arrays, scalars, generators and whole expressions into a graph.
//
// In the compiler, an argument has only a type, and its `tree` is null.
#pragma once

#include "dotcast/dsl/graph/recorder.hpp"
#include "dotcast/runtime/plan/ghosts.hpp"

namespace dotcast::detail {

/// False for a tree whose functions hold values of their own, or that has tables.
template <class Tree>
inline constexpr bool is_importable = Tree::counts.callees == 0;
template <class Function, class... Arguments>
inline constexpr bool is_importable<node<Function, Arguments...>> =
    Function::counts.callees + Function::counts.scalars == 0 && (is_importable<Arguments> && ...);

template <class Traced, bool IsScalar>
constexpr int import_tree(graph_recorder& /*graph*/, const graph_leaf<Traced, IsScalar>* tree,
                          const auto& /*shape*/) {
  return tree->node;
}

template <class T>
constexpr int import_tree(graph_recorder& graph, const scalar_leaf<T>* tree,
                          const auto& /*shape*/) {
  const int node = graph.add<traced_t<T>>(node_kind::scalar, 0, keyed<T>::key, {}, [&] {
    return graph_value{"eval", padded({}), boxed(tree->scalar)};
  });
  if constexpr (std::is_arithmetic_v<T>) {
    for (const int literal : {-1, 1, 2}) {
      if (graph.folds_literals && tree != nullptr && static_cast<double>(tree->scalar) == literal)
        graph.nodes[node].literal = literal;
    }
  }
  return node;
}

template <class Reader, int Rank>
constexpr int import_tree(graph_recorder& graph, const array_leaf<Reader, Rank>* tree,
                          const auto& /*shape*/) {
  return graph.add<traced_t<typename Reader::element>>(
      node_kind::source, Rank, keyed<Reader>::key, {}, [&] {
        graph_value value{"eval", padded(tree->positions)};
        // Stages may run on other threads than the one that may call MPI.
        if (ghost_cells* const ghosts = ghosts_of(tree->reader)) ghosts->arrive();
        if constexpr (!reads_memory<Reader>) value.object = boxed(tree->reader);
        if constexpr (!is_generator<Reader>) value.storage = tree->storage;
        value.version = tree->version;
        return value;
      });
}

template <class Function, class... Arguments, class Shape>
constexpr int import_tree(graph_recorder& graph, const node<Function, Arguments...>* tree,
                          const Shape& shape) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return graph.add_map<Function, Arguments...>(
        shape,
        {import_tree(graph, tree == nullptr ? nullptr : &at<I + 1>(tree->children), shape)...});
  }(std::index_sequence_for<Arguments...>{});
}

/// The node of an operand within a fused function.
template <class X>
constexpr int node_of(graph_recorder& graph, const X& x) {
  const auto tree = tree_of(x);
  if constexpr (array_like<X>) {
    return import_tree(graph, &tree, x.shape());
  } else {
    return import_tree(graph, &tree, shape_t<0>{});
  }
}

template <class First, class... Rest>
constexpr graph_recorder& graph_of(const First& first, const Rest&... rest) {
  if constexpr (in_graph<First>) {
    return *access::tree(first).graph;
  } else {
    return graph_of(rest...);
  }
}

}  // namespace dotcast::detail
