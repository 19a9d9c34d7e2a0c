// Runs the stages of a fused function. Each is an ordinary expression, handed to an ordinary verb.
#pragma once

#include "dotcast/dsl/graph/stage_program.hpp"
#include "dotcast/dsl/verbs/reductions.hpp"

namespace dotcast::detail {

template <int Rank>
layout<Rank> trimmed(const any_layout& positions) {
  layout<Rank> own{.offset = positions.offset};
  std::copy_n(positions.shape.begin(), Rank, own.shape.begin());
  std::copy_n(positions.strides.begin(), Rank, own.strides.begin());
  return own;
}

template <class Traced>
std::type_identity<memory_reader<element_t<Traced>>> stored_reader(
    std::type_identity<Traced> /*element*/) {
  return {};
}

template <class Reader, int Rank>
array_leaf<Reader, Rank> leaf_of_reader(std::type_identity<Reader> /*reader*/,
                                        const graph_value& value, const layout<Rank>& positions) {
  if constexpr (reads_memory<Reader>) {
    return {{}, positions, value.storage, value.version};
  } else {
    return {value.object_as<Reader>(), positions, nullptr};
  }
}

template <class Plan, int Node, int Rank>
auto leaf_for(const graph_values& values, const graph_input& input) {
  constexpr graph_node node = Plan::nodes[Node];
  if constexpr (node.kind == node_kind::scalar) {
    return tree_of(values[Node].object_as(keyed_type<node.operation>));
  } else if constexpr (node.kind == node_kind::source) {
    return leaf_of_reader(keyed_type<node.operation>, values[Node],
                          trimmed<Rank>(values.layout_of(input)));
  } else {
    return leaf_of_reader(stored_reader(keyed_type<node.element>), values[Node],
                          trimmed<Rank>(values.layout_of(input)));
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
        make_node(under_passes<function>(typename Plan::passes{}),
                  leaf_for<Plan, frozen_list<function::find_inputs>[I].node, rank>(
                      values, frozen_list<function::find_inputs>[I])...),
        trimmed<rank>(values[First].positions).shape);
  }(std::make_index_sequence<inputs.size()>{});
}

/// Notes where each member of an array of tuples lies.
template <int... Nodes, class... T, int Rank>
void store_members(graph_values& values, const array<tuple<T...>, Rank>& all) {
  const tuple<T...> example{};
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    const auto offset_of = [&](const auto& member) {
      return reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&example);
    };
    (values[Nodes].store(access::storage(all), offset_of(at<I>(example)) / index{sizeof(T)},
                         sizeof(example) / sizeof(T)),
     ...);
  }(std::index_sequence_for<T...>{});
}

template <int Node, class T, int Rank>
  requires(!is_tuple<T>)
void store_members(graph_values& values, const array<T, Rank>& only) {
  values[Node].store(access::storage(only));
}

template <axis_set Axes>
constexpr auto kept_axes_of() {
  axis_list<std::popcount(Axes), true> named{};
  for (int axis = 0, next = 0; axis < max_rank; ++axis) {
    if (contains(Axes, axis)) named.axes[next++] = axis;
  }
  return named;
}

template <class Reducer>
Reducer joined_reducers(const Reducer& only) {
  return only;
}

template <class... Reducers>
sibling_reducers<std::index_sequence_for<Reducers...>, Reducers...> joined_reducers(
    const Reducers&... reducers) {
  return {{{reducers}...}};
}

template <class Plan, int... Nodes>
auto reducer_of(const graph_values& values) {
  return joined_reducers(values[Nodes].object_as(keyed_type<Plan::nodes[Nodes].operation>)...);
}

/// Calls `use` with the nodes of the stage that starts at the placement `Start`.
template <class Plan, std::size_t Start, class Use>
auto with_stage(const Use& use) {
  constexpr auto count =
      std::ranges::count(Plan::placements, Plan::placements[Start].stage, &placement::stage);
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return use(std::integer_sequence<int, Plan::placements[Start + I].node...>{});
  }(std::make_index_sequence<count>{});
}

inline namespace DOTCAST_BUILD {

template <class Plan, int First, int... Nodes>
void run_reductions(graph_values& values) {
  const auto e =
      stage_expression<Plan, First, Plan::operand(First), Plan::operand(Nodes)...>(values);
  const auto reducer = reducer_of<Plan, First, Nodes...>(values);
  store_members<First, Nodes...>(values, run_reduction(values[First].name, reducer, e,
                                                       kept_axes_of<Plan::nodes[First].axes>()));
}

template <class Plan, int Node>
void run_verb(graph_values& values) {
  [&]<int... K>(std::integer_sequence<int, K...>) {
    const auto& verb = values[Node].object_as(keyed_type<Plan::nodes[Node].operation>);
    store_members<Node>(values,
                        verb(stage_expression<Plan, Node, Plan::operand(Node, K)>(values)...));
  }(std::make_integer_sequence<int, Plan::nodes[Node].operand_count>{});
}

template <class Plan, int First, int... Nodes>
void run_array_results(graph_values& values) {
  const auto arrays = dotcast::copy(
      stage_expression<Plan, First, Plan::operand(First), Plan::operand(Nodes)...>(values));
  if constexpr (sizeof...(Nodes) == 0) {
    store_members<First>(values, arrays);
  } else {
    std::apply(
        [&](const auto& first, const auto&... rest) {
          (store_members<First>(values, first), ..., store_members<Nodes>(values, rest));
        },
        arrays);
  }
}

/// All come to the host in one tuple, so there is one wait.
template <class Plan, int... Nodes>
void run_scalar_results(graph_values& values) {
  constexpr int nodes[] = {Nodes...};
  const auto e = broadcast_formula<make_tuple_of>(
      stage_expression<Plan, nodes[0], Plan::operand(Nodes)...>(values));
  const auto scalars = std::get<0>(dotcast::copy(e)).at();
  if constexpr (sizeof...(Nodes) == 1) {
    values[nodes[0]].object = boxed(scalars);
  } else {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((values[Nodes].object = boxed(at<I>(scalars))), ...);
    }(std::make_index_sequence<sizeof...(Nodes)>{});
  }
}

template <class Plan, int First, int... Nodes>
void run_stage(graph_values& values) {
  constexpr node_kind kind = Plan::nodes[First].kind;
  if constexpr (kind == node_kind::reduce) {
    run_reductions<Plan, First, Nodes...>(values);
  } else if constexpr (kind == node_kind::verb) {
    run_verb<Plan, First>(values);
  } else if constexpr (kind == node_kind::array_result) {
    run_array_results<Plan, First, Nodes...>(values);
  } else if constexpr (kind == node_kind::scalar_result) {
    run_scalar_results<Plan, First, Nodes...>(values);
  } else {
    store_members<First>(values, dotcast::copy(stage_expression<Plan, First, First>(values)));
  }
}

/// Runs the stages of the placements from `Start` up to `End`.
template <class Plan, std::size_t Start, std::size_t End>
void run_stages([[maybe_unused]] graph_values& values) {
  if constexpr (Start < End) {
    with_stage<Plan, Start>([&]<int... Nodes>(std::integer_sequence<int, Nodes...>) {
      run_stage<Plan, Nodes...>(values);
      run_stages<Plan, Start + sizeof...(Nodes), End>(values);
    });
  }
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
