// Runs the stages of a fused function. Each is an ordinary expression, handed to an ordinary verb.
#pragma once

#include "dotcast/dsl/graph/stage_expression.hpp"
#include "dotcast/dsl/verbs/reductions.hpp"
#include "dotcast/runtime/engines/crossed.hpp"
#include "dotcast/runtime/engines/tiles.hpp"

namespace dotcast::detail {

/// What a verb gives: an array, or a leaf with a reader of its own.
template <class E>
void store_result(graph_value& value, const E& result) {
  if constexpr (is_array<E>) {
    value.store(access::storage(result));
  } else {
    const auto& leaf = access::tree(result);
    value = {value.name, padded(leaf.positions), boxed(leaf.reader),
             nullptr,    leaf.storage,           leaf.version};
  }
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

/// The nodes of the stage that starts at the placement `Start`.
template <class Plan, std::size_t Start>
constexpr auto stage_at() {
  constexpr auto count =
      std::ranges::count(Plan::placements, Plan::placements[Start].stage, &placement::stage);
  return []<std::size_t... I>(std::index_sequence<I...>) {
    return std::integer_sequence<int, Plan::placements[Start + I].node...>{};
  }(std::make_index_sequence<count>{});
}

template <class Plan, std::size_t Start, class Use>
auto with_stage(const Use& use) {
  return use(stage_at<Plan, Start>());
}

inline namespace DOTCAST_BUILD {

/// Notes where a member of an array of tuples lies. Strides count whole elements, so one that is
/// larger than its alignment, as a vec is, gets an array of its own.
template <std::size_t Member, class Tuple, int Rank>
void store_member(graph_value& value, const array<Tuple, Rank>& all) {
  using T = field_t<Member, Tuple>;
  if constexpr (sizeof(T) == alignof(T)) {
    const Tuple example{};
    const index offset = reinterpret_cast<const char*>(&at<Member>(example)) -
                         reinterpret_cast<const char*>(&example);
    value.store(access::storage(all), offset / index{sizeof(T)}, sizeof(Tuple) / sizeof(T));
  } else {
    value.store(access::storage(dotcast::copy(broadcast_formula<take_member<Member>>(all))));
  }
}

template <int... Nodes, class T, int Rank>
void store_members(graph_values& values, const array<T, Rank>& all) {
  if constexpr (is_tuple<T>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (store_member<I>(values[Nodes], all), ...);
    }(std::make_index_sequence<sizeof...(Nodes)>{});
  } else {
    (values[Nodes].store(access::storage(all)), ...);
  }
}

template <class Plan, int First, int... Nodes>
void run_reductions(graph_values& values);

/// Stores the nested reductions that a stage reads, where that is the better choice.
template <class Plan, int Own, int... Roots>
void store_nested_inputs([[maybe_unused]] graph_values& values) {
  [&]<int... Nested>(std::integer_sequence<int, Nested...>) {
    ((std::exchange(values[Nested].is_better_stored, false) ? run_reductions<Plan, Nested>(values)
                                                            : void()),
     ...);
  }(nested_inputs<Plan, Own, Roots...>());
}

/// Reduces in tiles of the only nested input, unless that is stored or tiles do not apply.
template <int... Nodes, int Nested, class Reducer, class E>
bool try_tiles(graph_values& values, const char* name, const Reducer& reducer, const E& e,
               axis_set axes, std::integer_sequence<int, Nested> /*nested*/) {
  using input_type = fold_input<typename Reducer::input, E>;
  using code = std::remove_cvref_t<decltype(std::declval<input_type>().code())>;
  if constexpr (this_build::has_kernels && can_tile<code, Reducer>) {
    const input_type input(name, e);
    if (!input.where().is_gpu() || values[Nested].storage->data() != nullptr) return false;
    using result = typename Reducer::result;
    const auto target = row_major(folded_shape<E::rank>(e.shape(), axes));
    const std::shared_ptr<buffer> results =
        try_run(make_tile_job(input.code(), reducer),
                make_reduce_job<false>(input.code(), input.source(false), reducer, axes,
                                       {element_type_of<result>, target}),
                input.where());
    if (results == nullptr) return false;
    // A stored copy would round otherwise than the tiles did.
    values[Nested].is_better_stored = false;
    store_members<Nodes...>(values, make_array<result>(results, target));
    return true;
  }
  return false;
}

template <class Plan, int First, int... Nodes>
void run_reductions(graph_values& values) {
  const auto pass = [&] {
    return stage_expression<Plan, First, Plan::operand(First), Plan::operand(Nodes)...>(values);
  };
  const char* const name = values[First].name;
  const auto reducer = reducer_of<Plan, First, Nodes...>(values);
  constexpr axis_set axes = Plan::nodes[First].axes;
  constexpr auto nested =
      nested_inputs<Plan, First, Plan::operand(First), Plan::operand(Nodes)...>();
  if constexpr (nested.size() == 1) {
    if (try_tiles<First, Nodes...>(values, name, reducer, pass(), axes, nested)) return;
  }
  store_nested_inputs<Plan, First, Plan::operand(First), Plan::operand(Nodes)...>(values);
  store_members<First, Nodes...>(values,
                                 run_reduction(name, reducer, pass(), kept_axes_of<axes>()));
}

/// The reducers and the expression come as arguments, so that no alias names the user's lambda.
template <int... Rows, int... Columns, class RowReducer, class ColumnReducer, class Both, class E>
bool try_crossed(graph_values& values, std::integer_sequence<int, Rows...> /*rows*/,
                 std::integer_sequence<int, Columns...> /*columns*/, const RowReducer& of_rows,
                 const ColumnReducer& of_columns, const Both& /*both*/, const E& e, axis_set axes) {
  using input_type = fold_input<typename Both::input, E>;
  using code = std::remove_cvref_t<decltype(std::declval<input_type>().code())>;
  if constexpr (can_cross<code, RowReducer, ColumnReducer>) {
    using row_result = typename RowReducer::result;
    using column_result = typename ColumnReducer::result;
    const input_type input("fuse", e);
    const auto rows = row_major(folded_shape<E::rank>(e.shape(), axes));
    const auto columns = row_major(folded_shape<E::rank>(e.shape(), ~axes));
    const auto results =
        try_run(make_crossed_job(input.code(), input.source(false), of_rows, of_columns,
                                 {line_set{axes, {element_type_of<row_result>, rows}},
                                  line_set{~axes, {element_type_of<column_result>, columns}}}),
                input.where());
    if (results[0] == nullptr) return false;
    store_members<Rows...>(values, make_array<row_result>(results[0], rows));
    store_members<Columns...>(values, make_array<column_result>(results[1], columns));
    return true;
  }
  return false;
}

/// Runs a stage that reduces rows and one that reduces columns as one pass, if that applies.
template <class Plan, int First, int... Rows, int... Columns>
bool try_crossed(graph_values& values, std::integer_sequence<int, First, Rows...> rows,
                 std::integer_sequence<int, Columns...> columns) {
  constexpr auto nested = nested_inputs<Plan, First, Plan::operand(First), Plan::operand(Rows)...,
                                        Plan::operand(Columns)...>();
  if constexpr (nested.size() > 0 ||
                (Plan::is_marked_nested(First) || ... || Plan::is_marked_nested(Columns))) {
    return false;
  } else {
    return try_crossed(values, rows, columns, reducer_of<Plan, First, Rows...>(values),
                       reducer_of<Plan, Columns...>(values),
                       reducer_of<Plan, First, Rows..., Columns...>(values),
                       stage_expression<Plan, First, Plan::operand(First), Plan::operand(Rows)...,
                                        Plan::operand(Columns)...>(values),
                       Plan::nodes[First].axes);
  }
}

/// Leaves a nested reduction to the stages that read it, unless they would read it many times over.
template <class Plan, int Node>
void defer_reduction(graph_values& values) {
  const auto e = stage_expression<Plan, Node, Plan::operand(Node)>(values);
  const auto reducer = reducer_of<Plan, Node>(values);
  const fold_input<typename decltype(reducer)::input, std::remove_const_t<decltype(e)>> input(
      values[Node].name, e);
  if (!values.try_defer(Plan::graph(), Node, sizeof(typename decltype(reducer)::result),
                        input.source(false), input.where()))
    run_reductions<Plan, Node>(values);
}

template <class Plan, int Node>
void run_verb(graph_values& values) {
  [&]<int... K>(std::integer_sequence<int, K...>) {
    (store_nested_inputs<Plan, Node, Plan::operand(Node, K)>(values), ...);
    const auto& verb = values[Node].object_as(keyed_type<Plan::nodes[Node].operation>);
    store_result(values[Node],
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
  const fold_input<value_t<decltype(e)>, std::remove_const_t<decltype(e)>> input("eval", e);
  field_t<0, value_t<decltype(e)>> scalars{};
  run_to_host(make_map_job(input.code(), input.source(false), {}), input.where(), &scalars);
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
  if constexpr (is_nested<Plan, First>()) {
    defer_reduction<Plan, First>(values);
  } else if constexpr (kind == node_kind::reduce) {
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
    with_stage<Plan, Start>([&]<int... Nodes>(
                                [[maybe_unused]] std::integer_sequence<int, Nodes...> nodes) {
      constexpr std::size_t next = Start + sizeof...(Nodes);
      if constexpr (this_build::has_kernels && Plan::placements[Start].crosses_next && next < End) {
        constexpr auto columns = stage_at<Plan, next>();
        if (try_crossed<Plan>(values, nodes, columns))
          return run_stages<Plan, next + columns.size(), End>(values);
      }
      run_stage<Plan, Nodes...>(values);
      run_stages<Plan, next, End>(values);
    });
  }
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
