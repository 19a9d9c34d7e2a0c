// Turns a stage of a fused function into an ordinary expression, with one call's arrays as leaves.
#pragma once

#include "dotcast/dsl/codegen/cpu_nested.hpp"
#include "dotcast/dsl/expression/flatten.hpp"
#include "dotcast/dsl/expression/windows.hpp"
#include "dotcast/dsl/graph/stage_program.hpp"

namespace dotcast::detail {

template <class Traced>
std::type_identity<memory_reader<element_t<Traced>>> stored_reader(
    std::type_identity<Traced> /*element*/) {
  return {};
}

template <node_kind Kind, type_key Operation>
concept has_own_reader =
    Kind == node_kind::verb && requires { typename keyed_t<Operation>::reader; };

template <class Verb>
std::type_identity<typename Verb::reader> reader_of_verb(std::type_identity<Verb> /*verb*/) {
  return {};
}

template <class Reader, int Rank>
array_leaf<Reader, Rank> leaf_of_reader(std::type_identity<Reader> /*reader*/,
                                        const graph_value& value, const layout<Rank>& positions) {
  if constexpr (reads_memory<Reader>) {
    return {{}, positions, value.storage, value.version};
  } else if constexpr (is_generator<Reader>) {
    return {value.object_as<Reader>(), positions, nullptr};
  } else {
    return {value.object_as<Reader>(), positions, value.storage, value.version};
  }
}

template <class Plan, int Own, int First, int... Roots>
auto stage_expression(const graph_values& values);

template <class Fused, class Reducer, std::size_t Reads>
nested_reader<Fused, Reducer> nested_reader_of(const graph_values& values,
                                               const flattened<Fused, Reads>& flat,
                                               const Reducer& reducer, shape_view shape,
                                               axis_set axes) {
  nested_reader<Fused, Reducer> reader{flat.code, reducer, {}, {}};
  reader.axes = lay_out_nested(flat.as_producer("fuse", shape), axes, reader.inputs.items);
  values.transpose_for_cpu(flat.reads, reader.axes, reader.inputs.items);
  return reader;
}

template <class Plan, int Node>
auto nested_reader_for(const graph_values& values) {
  const auto e = stage_expression<Plan, Node, Plan::operand(Node)>(values);
  const auto reducer = values[Node].object_as(keyed_type<Plan::nodes[Node].operation>);
  return nested_reader_of(values,
                          flatten_tree<tuple<typename decltype(reducer)::input>>(access::tree(e)),
                          reducer, e.shape(), Plan::nodes[Node].axes);
}

/// Whether a node is read through a `nested_reader`. That has no channel, so one that can fault is
/// stored.
template <class Plan, int Node>
constexpr bool is_nested() {
  if constexpr (Plan::is_marked_nested(Node)) {
    return !decltype(nested_reader_for<Plan, Node>(std::declval<graph_values&>()))::has_effects;
  } else {
    return false;
  }
}

template <class Reader, int Rank>
array_leaf<Reader, Rank> nested_leaf(const Reader& reader, const graph_value& value,
                                     const layout<Rank>& positions) {
  return {reader, positions, value.storage};
}

template <class Plan, int Node, int Rank>
auto leaf_for(const graph_values& values, const graph_input& input) {
  constexpr graph_node node = Plan::nodes[Node];
  if constexpr (node.kind == node_kind::scalar) {
    return tree_of(values[Node].object_as(keyed_type<node.operation>));
  } else if constexpr (is_nested<Plan, Node>()) {
    return nested_leaf(nested_reader_for<Plan, Node>(values), values[Node],
                       trimmed<Rank>(values.layout_of(input)));
  } else if constexpr (node.kind == node_kind::source) {
    return leaf_of_reader(keyed_type<node.operation>, values[Node],
                          trimmed<Rank>(values.layout_of(input)));
  } else if constexpr (has_own_reader<node.kind, node.operation>) {
    return leaf_of_reader(reader_of_verb(keyed_type<node.operation>), values[Node],
                          trimmed<Rank>(values.layout_of(input)));
  } else {
    return leaf_of_reader(stored_reader(keyed_type<node.element>), values[Node],
                          trimmed<Rank>(values.layout_of(input)));
  }
}

/// `leaf` with the reader that the first `Views` of its input call for.
template <class Plan, graph_input Input, int Views = Input.view_count, class Leaf>
auto with_view_readers([[maybe_unused]] const graph_values& values, const Leaf& leaf) {
  if constexpr (Views == 0 || is_scalar_leaf<Leaf>) {
    return leaf;
  } else if constexpr (Plan::nodes[Input.views[Views - 1]].is_remap) {
    if (reads_memory<decltype(leaf.reader)>)
      check_has_memory("view", leaf.storage.get(), values[Input.node].positions.shape);
    return with_view_readers<Plan, Input, Views - 1>(
        values, leaf.read_by(remapped_reader{leaf.reader, values.remap_at(Input, Views - 1)}));
  } else if constexpr (Plan::nodes[Input.views[Views - 1]].slides()) {
    return with_view_readers<Plan, Input, Views - 1>(values, sliding(leaf));
  } else {
    return with_view_readers<Plan, Input, Views - 1>(values, leaf);
  }
}

template <class Leaf>
Leaf as_steady(const Leaf& leaf) {
  return leaf;
}

template <class T, int Rank>
auto as_steady(const array_leaf<memory_reader<T>, Rank>& leaf) {
  return leaf.read_by(steady_reader<T>{});
}

/// `Along` are the axes that a GPU's fragments will lie along, if any are known.
template <class Plan, graph_input Input, int Rank, axis_set Along>
auto input_leaf(const graph_values& values) {
  auto leaf =
      with_view_readers<Plan, Input>(values, leaf_for<Plan, Input.node, Rank>(values, Input));
  if constexpr (Plan::is_steady(Input, Along)) {
    return as_steady(leaf);
  } else {
    return leaf;
  }
}

template <class Function>
Function under_passes(type_list<> /*passes*/) {
  return {};
}

template <class Function, class Pass, class... Outer>
auto under_passes(type_list<Pass, Outer...> /*passes*/) {
  return under_passes<passed_function<Pass, Function>>(type_list<Outer...>{});
}

/// The expression of `Roots`, which have one shape, in the stage that computes the node `Own`.
template <class Plan, int Own, int First, int... Roots>
auto stage_expression(const graph_values& values) {
  using function = stage_function<Plan, Own, First, Roots...>;
  constexpr int rank = Plan::nodes[First].rank;
  constexpr const auto& inputs = frozen_list<function::find_inputs>;
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return make_expression(
        make_node(
            under_passes<function>(typename Plan::passes{}),
            input_leaf<Plan, frozen_list<function::find_inputs>[I], rank, Plan::fragment_axes(Own)>(
                values)...),
        trimmed<rank>(values.layout_of({First})).shape);
  }(std::make_index_sequence<inputs.size()>{});
}

template <class Plan, int Own, int... Roots>
constexpr list<int> find_nested_inputs() {
  const list<graph_input> inputs = stage_function<Plan, Own, Roots...>::find_inputs();
  list<int> nested;
  for (const graph_input& input : inputs) {
    if (Plan::is_marked_nested(input.node)) nested.push(input.node);
  }
  return nested;
}

/// The nodes that such a stage reads and that are marked as nested, once for each view.
template <class Plan, int Own, int... Roots>
constexpr auto nested_inputs() {
  if constexpr (std::ranges::any_of(Plan::placements, &placement::is_nested)) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return std::integer_sequence<int,
                                   frozen_list<find_nested_inputs<Plan, Own, Roots...>>[I]...>{};
    }(std::make_index_sequence<frozen_list<find_nested_inputs<Plan, Own, Roots...>>.size()>{});
  } else {
    return std::integer_sequence<int>{};
  }
}

}  // namespace dotcast::detail
