// The verbs that are a stage of their own within a fused function. Each is called as it would be
// outside, on its operands' stage expressions, so these are not stored.
#pragma once

#include "dotcast/dsl/expression/gather.hpp"
#include "dotcast/dsl/graph/operations.hpp"
#include "dotcast/dsl/verbs/accumulate.hpp"
#include "dotcast/dsl/verbs/counting.hpp"
#include "dotcast/dsl/verbs/slices.hpp"

namespace dotcast {
namespace detail {
inline namespace DOTCAST_BUILD {

/// `verb(x...)` gives an array of T, whose shape `find_shape()` tells beforehand.
template <class T, int Rank, bool IsScalar = false, class Verb, class FindShape, class... X>
constexpr auto add_verb(const char* name, const Verb& verb, const FindShape& find_shape,
                        const X&... x) {
  graph_recorder& graph = graph_of(x...);
  const auto shape = shape_at_run_time<Rank>(find_shape);
  const int node =
      graph.add<traced_t<T>>(node_kind::verb, Rank, keyed<Verb>::key, {node_of(graph, x)...},
                             [&] { return graph_value{name, padded({shape, {}}), boxed(verb)}; });
  return expression_at<traced_t<T>, IsScalar>(graph, node, shape);
}

template <in_graph E>
constexpr E related(const E& e, const axis_relation& to_operand) {
  graph_of(e).nodes[access::tree(e).node].relation = to_operand;
  return e;
}

template <int Rank>
constexpr axis_relation along_lines(const char* name, index axis) {
  auto relation = axis_relation::same_axes(axis_relation::other, Rank);
  relation.along = axis_at_run_time(name, axis, Rank);
  return relation;
}

template <class Reducer>
struct scan_verb {
  const char* name;
  Reducer reducer;
  index axis;
  auto operator()(const auto& e) const { return scan_with(name, reducer, e, axis); }
};

template <class Reducer, in_graph E>
constexpr auto scan_with(const char* name, const Reducer& reducer, const E& e, index axis) {
  return related(add_verb<typename Reducer::result, E::rank>(
                     name, scan_verb<Reducer>{name, reducer, axis}, [&] { return e.shape(); }, e),
                 along_lines<E::rank>(name, axis));
}

template <class F, class State, class X, in_graph E>
constexpr auto run_recurrence(const recurrence_verb<F, State, X>& verb, const E& pairs) {
  const auto states = related(add_verb<State, E::rank>(
                                  "accumulate", verb, [&] { return pairs.shape(); }, pairs),
                              along_lines<E::rank>("accumulate", verb.axis));
  if constexpr (is_tuple<State>) {
    return members_of(states);
  } else {
    return states;
  }
}

/// Its result is a leaf of spans, into an array where that is all its operand is.
template <int Outer, class T, int Rank>
struct spans_verb {
  using reader = span_reader<T, Rank - Outer>;

  template <class E>
  auto operator()(const E& e) const {
    const auto& tree = access::tree(e);
    if constexpr (decltype(flatten_tree(tree).code.function)::is_identity) {
      const auto& leaf = leaf_at<&leaf_counts::arrays, 0>(tree);
      if constexpr (reads_memory<decltype(leaf.reader)>) {
        if (leaf.positions.shape == e.shape())
          return spans_of<Outer>(make_array<T>(leaf.storage, leaf.positions));
      }
    }
    return spans_of<Outer>(dotcast::eval(e));
  }
};

template <int Outer, in_graph E, class Build>
constexpr auto spans_over(const E& e, Build /*build*/) {
  using verb = spans_verb<Outer, value_t<E>, E::rank>;
  return add_verb<typename verb::reader::element, Outer>(
      "eachrow", verb{}, [&] { return folded_shape<Outer>(e.shape(), ~all_axes(Outer)); }, e);
}

/// dc::scan if `Axes` is an index, else dc::reduce.
template <class Operation, class Identity, class Axes>
struct custom_verb {
  Operation operation;
  Identity identity;
  Axes axes;

  auto operator()(const auto& e) const {
    if constexpr (std::is_same_v<Axes, index>) {
      return dotcast::scan(operation, identity, e, axes);
    } else if constexpr (std::is_same_v<Axes, to_host>) {
      return dotcast::reduce(operation, identity, e, on_device);
    } else {
      return dotcast::reduce(operation, identity, e, axes);
    }
  }
};

template <class Operation, class Identity, class E>
using combined_t = value_t<
    decltype(on_pair<computed_value_t<decltype(combined_elements<scalar_t<Identity>, Operation>(
                 array<value_t<E>, 0>{}))>>(std::declval<Operation>()))>;

struct same_element {
  constexpr auto operator()(const auto& element) const { return element; }
};

struct gather_verb {
  index axis;
  auto operator()(const auto& e, const auto& indices) const {
    return dotcast::eval(gathered(e, indices, axis));
  }
};

struct take_along_verb {
  index axis;
  auto operator()(const auto& e, const auto& indices) const {
    return dotcast::eval(taken_along(e, indices, axis));
  }
};

struct sum_by_verb {
  index count;
  auto operator()(const auto& labels, const auto& e) const {
    return dotcast::sum_by(labels, e, count);
  }
};

}  // namespace DOTCAST_BUILD
}  // namespace detail

inline namespace DOTCAST_BUILD {

/// The scheduler decides what is stored.
template <detail::in_graph E>
constexpr auto copy(const E& e) {
  using namespace detail;
  const auto same = broadcast_formula<same_element>(e);
  graph_of(e).nodes[access::tree(same).node].is_evaluated = true;
  return same;
}

template <detail::in_graph E>
constexpr E eval(const E& e) {
  using namespace detail;
  const graph_view graph = graph_of(e).view();
  int below = access::tree(e).node;
  while (graph[below].kind == node_kind::view && !graph[below].changes_reader())
    below = graph.operands_of(below)[0];
  const bool is_lazy = graph[below].kind == node_kind::map || graph[below].changes_reader();
  return is_lazy ? dotcast::copy(e) : e;
}

template <class Operation, detail::scalar Identity, detail::in_graph E,
          detail::axis_choice Axes = detail::to_host>
constexpr auto reduce(const Operation& operation, const Identity& identity, const E& e,
                      const Axes& axes = {}) {
  using namespace detail;
  constexpr int rank = Axes::template result_rank<E::rank>;
  return add_verb<combined_t<Operation, Identity, E>, rank, std::is_same_v<Axes, to_host>>(
      "reduce", custom_verb<Operation, Identity, Axes>{operation, identity, axes},
      [&] { return folded_shape<rank>(e.shape(), axes.template resolve<E::rank>("reduce")); }, e);
}

template <class Operation, detail::scalar Identity, detail::in_graph E>
constexpr auto scan(const Operation& operation, const Identity& identity, const E& e,
                    index axis = 0) {
  using namespace detail;
  return add_verb<combined_t<Operation, Identity, E>, E::rank>(
      "scan", custom_verb<Operation, Identity, index>{operation, identity, axis},
      [&] { return e.shape(); }, e);
}

template <detail::integer_array Labels, detail::numeric_array E>
  requires detail::labels_for<Labels, E> && (detail::in_graph<Labels> || detail::in_graph<E>)
constexpr auto sum_by(const Labels& labels, const E& e, index count) {
  using namespace detail;
  constexpr int rank = E::rank - Labels::rank;
  const auto find_shape = [&] {
    check_label_count("sum_by", count, labels.size());
    return inserted(folded_shape<rank>(e.shape(), all_axes(Labels::rank)), 0, count);
  };
  return add_verb<total_t<computed_value_t<E>>, rank + 1>("sum_by", sum_by_verb{count}, find_shape,
                                                          labels, e);
}

}  // namespace DOTCAST_BUILD

template <array_like E, detail::integer_array Indices>
  requires detail::indices_into<Indices, E> && (detail::in_graph<E> || detail::in_graph<Indices>)
constexpr auto gather(const E& e, const Indices& indices, index axis = 0) {
  using namespace detail;
  return related(add_verb<value_t<E>, E::rank - 1 + Indices::rank>(
                     "gather", gather_verb{axis},
                     [&] {
                       return spliced(e.shape(), resolve_axis("gather", axis, E::rank),
                                      indices.shape());
                     },
                     e, indices),
                 {.along = wrapped_axis(axis, E::rank)});
}

template <array_like E, detail::integer_array Indices>
  requires detail::indices_along<Indices, E> && (detail::in_graph<E> || detail::in_graph<Indices>)
constexpr auto take_along(const E& e, const Indices& indices, detail::axis_of<E> axis = {}) {
  using namespace detail;
  return related(
      add_verb<value_t<E>, E::rank>(
          "take_along", take_along_verb{axis},
          [&] { return shape_taken_along(e.shape(), indices.shape(), axis); }, e, indices),
      {.along = wrapped_axis(axis, E::rank)});
}

}  // namespace dotcast
