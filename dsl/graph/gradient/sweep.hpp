// Reverse mode. The compiler traces a function by itself, which gives each of its nodes a type. The
// sweep then records their adjoints in the caller's graph, to be scheduled with the rest of it.
#pragma once

#include "dotcast/dsl/graph/gradient/maps.hpp"
#include "dotcast/dsl/graph/gradient/reductions.hpp"
#include "dotcast/dsl/graph/gradient/verbs.hpp"
#include "dotcast/dsl/graph/plan.hpp"

namespace dotcast::detail {

/// Records `F` on `x`, as a function that will be differentiated.
template <class F, class... X>
constexpr auto record_forward(graph_recorder& graph, const X&... x) {
  const bool was_forward = std::exchange(graph.is_differentiated, true);
  const auto result = stateless<F>()(x...);
  graph.is_differentiated = was_forward;
  return result;
}

/// A call whose argument I is node I. Each X is an integer, or an expression in a graph.
template <class F, class... X>
struct isolated_call {
  template <class Argument>
  static constexpr Argument argument(graph_recorder& graph) {
    using tree = tree_t<Argument>;
    const int node = graph.add<typename tree::result>(node_kind::argument, rank_of<Argument>,
                                                      nullptr, {}, [] { return graph_value{}; });
    if constexpr (std::is_integral_v<Argument>) {
      return made_up_integer<Argument>;
    } else {
      return expression_at<typename tree::result, is_scalar_leaf<tree>>(
          graph, node, shape_of_node<Argument::rank>(graph, node));
    }
  }

  static constexpr void record(graph_recorder& graph) {
    const std::tuple<X...> arguments{argument<X>(graph)...};
    const auto result =
        std::apply([&](const X&... x) { return record_forward<F>(graph, x...); }, arguments);
    graph.results.push(node_of(graph, result));
  }
};

/// What the compiler knows of the derivative of a call by its arguments I.
template <class Call, class Passes, int... I>
struct reverse_plan : frozen_graph<Call, true> {
  using passes = Passes;
  using frozen_graph<Call, true>::nodes;
  using frozen_graph<Call, true>::graph;
  using frozen_graph<Call, true>::facts_of_types;

  static constexpr auto find_order() { return live_nodes(graph()); }
  static constexpr auto order = frozen_list<find_order>;

  static constexpr auto is_root = [] {
    std::array<bool, nodes.size()> marks{};
    mark_roots(graph(), order, !std::is_same_v<Passes, type_list<>>, marks);
    return marks;
  }();

  static constexpr region region_of(int root) { return {graph(), is_root.data(), root}; }

  static constexpr auto facts_of_elements() {
    return []<std::size_t... Node>(std::index_sequence<Node...>) {
      return std::array<element_facts, sizeof...(Node)>{
          element_facts{load_parts<keyed_t<nodes[Node].element>>,
                        is_span<element_t<keyed_t<nodes[Node].element>>>}...};
    }(std::make_index_sequence<nodes.size()>{});
  }

  static constexpr auto find_edges() {
    const auto facts = facts_of_types();
    const auto elements = facts_of_elements();
    const int arguments[] = {I...};
    return edge_finder<>(graph(), facts, elements, order, is_root).edges_from(arguments);
  }
  static constexpr auto edges = frozen_list<find_edges>;

  /// Axes that a slope of a region is summed over, or none. They are not all, and include the
  /// first, which is the most likely to leave few sums.
  static constexpr axis_set axes_summed_below(int root) {
    axis_set best = 0;
    for (const slope_edge& edge : edges) {
      const axis_set axes = edge.stretches.shown;
      if (edge.node != root || nodes[root].kind != node_kind::map) continue;
      if (axes != all_axes(nodes[root].rank) && contains(axes, 0)) best = axes;
    }
    return best;
  }

  /// Where each node's parts start among those of all.
  static constexpr auto first_parts = [] {
    const auto facts = facts_of_types();
    std::array<int, nodes.size() + 1> firsts{};
    for (std::size_t node = 0; node < facts.size(); ++node)
      firsts[node + 1] = firsts[node] + facts[node].parts;
    return firsts;
  }();
};

inline namespace DOTCAST_BUILD {

/// It runs a sweep of its own; see recurrences.hpp.
template <class F, class State, class X, int Rank>
constexpr list<cotangent> through_recurrence(graph_recorder& graph, int verb, int axis,
                                             const cotangent* given);

template <class Plan>
class reverse_sweep {
 public:
  /// `result` is the node that the function gave in `graph`.
  constexpr reverse_sweep(graph_recorder& graph, int result)
      : graph_(graph),
        recorded_(Plan::nodes.size(), no_node),
        cotangents_(Plan::first_parts.back(), {}) {
    recorded_[Plan::results[0]] = result;
    if (!match_nodes(Plan::graph(), graph.view(), {recorded_.begin(), recorded_.end()}))
      refuse_other_steps();
    for (const int node : Plan::order) {
      const graph_node& traced = Plan::nodes[node];
      if (traced.kind != node_kind::argument &&
          !traced.relation.covers(graph.nodes[recorded_[node]].relation))
        refuse_other_steps();
    }
    graph.has_gradients = true;
  }

  // Spelled out, or nvcc would not take this for a literal type.
  constexpr ~reverse_sweep() {}

  constexpr cotangent& of_result(int part) { return of(Plan::results[0], part); }
  constexpr cotangent& of(int node, int part) {
    return cotangents_[Plan::first_parts[node] + part];
  }

  /// A total of all elements is found from totals along the axes that a gradient is summed over, so
  /// that both take one pass. Gives the node of the result.
  constexpr int value() const {
    constexpr int result = Plan::results[0];
    if constexpr (Plan::nodes[result].kind == node_kind::reduce) {
      constexpr int terms = Plan::graph().operands_of(result)[0];
      if constexpr (constexpr axis_set axes = Plan::axes_summed_below(terms); axes != 0) {
        return total_by_lines<axes>(
            keyed_type<Plan::nodes[result].operation>,
            node_of_type<Plan::nodes[terms].rank>(keyed_type<Plan::nodes[terms].element>, graph_,
                                                  recorded_[terms]),
            recorded_[result]);
      }
    }
    return recorded_[result];
  }

  constexpr void run() { run(std::make_integer_sequence<int, Plan::edges.size()>{}); }

 private:
  /// A stage has room for the views of a stencil, but not for those of a stencil of stencils.
  static constexpr int most_inlined_views = 24;

  template <int... Number>
  constexpr void run(std::integer_sequence<int, Number...> /*edges*/) {
    // clang nests a fold expression, and stops at 256 terms.
    [[maybe_unused]] const bool done[] = {true, (follow<Number>(), true)...};
  }

  // Types that reach a kernel are spelled out or deduced: an alias would leak into nvcc's stub.
  template <int Number>
  constexpr void follow() {
    constexpr slope_edge edge = Plan::edges[Number];
    if constexpr (edge.part != no_node) {
      using number = number_at_part<edge.part, typename Plan::template traced_at<edge.input>>;
      if constexpr (std::is_same_v<number, float>) {
        add<float, Plan::nodes[edge.input].rank>(of(edge.input, edge.part), term<Number, float>());
      } else {
        add<double, Plan::nodes[edge.input].rank>(of(edge.input, edge.part),
                                                  term<Number, double>());
      }
    }
  }

  template <int Number, class T>
  constexpr cotangent term() {
    constexpr int node = Plan::edges[Number].node;
    if constexpr (Plan::nodes[node].kind == node_kind::map) {
      return through_region<Number, T>(keyed_type<Plan::nodes[node].element>);
    } else if constexpr (Plan::nodes[node].kind == node_kind::view) {
      return through_view<Number, T>();
    } else if constexpr (Plan::nodes[node].kind == node_kind::reduce) {
      return through_reduction<Number, T>(keyed_type<Plan::nodes[node].operation>);
    } else {
      return through_verb<Number, T>(keyed_type<Plan::nodes[node].operation>);
    }
  }

  template <class T, int Rank>
  constexpr void add(cotangent& sum, cotangent term) {
    if (term.node == no_node) return;
    if (sum.node != no_node) {
      const auto both = node_as<T, Rank>(graph_, sum.node) + node_as<T, Rank>(graph_, term.node);
      term = {access::tree(both).node, sum.is_masked || term.is_masked, sum.views + term.views};
    }
    sum = term;
  }

  /// Has a cotangent stored, in place of being inlined under each of several views.
  template <class T, int Rank>
  constexpr void keep(cotangent& shared) {
    shared.node = stretched_like<Rank>(shared.node, node_as<T, Rank>(graph_, shared.node));
    graph_.nodes[shared.node].is_kept = true;
    shared.views = 0;
  }

  template <int Number, class T, class Root>
  constexpr cotangent through_region(std::type_identity<Root> /*element*/) {
    constexpr slope_edge edge = Plan::edges[Number];
    constexpr int rank = Plan::nodes[edge.node].rank;
    const region whole = Plan::region_of(edge.node);
    list<int> operands;
    for (int number = 0; number < whole.inputs.size(); ++number) {
      if (edge.reads(number)) operands.push(recorded_[whole.inputs[number]]);
    }
    cotangent term{no_node, false, edge.slope_views};
    bool has_cotangent = false;
    for (int part = 0; part < part_count<Root>; ++part) {
      cotangent& given = of(edge.node, part);
      if constexpr (of_one_number<Root>) {
        if (given.views > 1 && edge.root_views > 1) keep<number_at_part<0, Root>, rank>(given);
      }
      operands.push(given.node != no_node ? given.node : add_constant<T, 0>(graph_));
      has_cotangent |= given.node != no_node;
      term.is_masked |= given.is_masked;
      term.views += given.views;
    }
    if (!has_cotangent) return {};

    const int root = recorded_[edge.node];
    term.node = term.is_masked ? add_like<traced<T>, slope_operation<Plan, Number, T, true>, rank>(
                                     graph_, root, operands)
                               : add_like<traced<T>, slope_operation<Plan, Number, T, false>, rank>(
                                     graph_, root, operands);
    term.is_masked |= edge.selects;
    if (is_shifted(Plan::graph(), edge.input) && term.views * edge.root_views > most_inlined_views)
      keep<T, rank>(term);
    if (edge.stretches.shown != 0) term.views = 0;
    term.node = summed_to<Plan::nodes[edge.input].rank, edge.stretches>(
        recorded_[edge.input], node_as<T, rank>(graph_, term.node));
    return term;
  }

  template <int Number, class T>
  constexpr cotangent through_view() {
    constexpr slope_edge edge = Plan::edges[Number];
    constexpr axis_relation relation = Plan::nodes[edge.node].relation;
    const cotangent given = of(edge.node, edge.part);
    if (given.node == no_node) return {};
    const int node =
        view_adjoint<Plan::nodes[edge.input].rank, relation.kind, relation.has_steps,
                     edge.stretches>(relation, recorded_[edge.node], recorded_[edge.input],
                                     node_as<T, Plan::nodes[edge.node].rank>(graph_, given.node));
    return {node, given.is_masked || relation.may_leave_out(),
            std::max(given.views, is_shifted(Plan::graph(), edge.node) ? 1 : 0)};
  }

  template <int Number, class T, class Reducer>
  constexpr cotangent through_reduction(std::type_identity<Reducer> /*reducer*/) {
    constexpr slope_edge edge = Plan::edges[Number];
    constexpr int rank = Plan::nodes[edge.input].rank;
    const cotangent given = of(edge.node, result_part<Reducer, edge.part>);
    if (given.node == no_node) return {};
    const int input = recorded_[edge.input];
    const reduced_lines<T, rank, Plan::nodes[edge.node].rank, Plan::nodes[edge.node].axes,
                        edge.part, skips_nans<Reducer>>
        lines{graph_, input, recorded_[edge.node], given};
    const auto adjoint = adjoint_of(object_of<Reducer>(graph_, recorded_[edge.node]), lines);
    return {stretched_like<rank>(input, adjoint), given.is_masked || selects_values<Reducer>,
            given.views};
  }

  template <int Number, class T, class Verb>
  constexpr cotangent through_verb(std::type_identity<Verb> /*verb*/) {
    constexpr slope_edge edge = Plan::edges[Number];
    constexpr int parts = part_count<typename Plan::template traced_at<edge.node>>;
    const cotangent given = of(edge.node, edge.part < parts ? edge.part : 0);
    const int input = recorded_[edge.input];
    if (given.node == no_node) return {};
    const auto adjoint =
        adjoint_of(static_cast<const Verb*>(nullptr),
                   verb_edge<Plan, Number, T>{graph_, recorded_[edge.node], input, given});
    const int node = access::tree(adjoint).node;
    // A verb's result is returned as it is, which saves a copy.
    return {graph_.nodes[node].kind == node_kind::verb
                ? node
                : stretched_like<Plan::nodes[edge.input].rank>(input, adjoint),
            given.is_masked || selects_elements<Verb>};
  }

  /// All parts are found together, for the first of their edges.
  template <int Number, class T, class F, class State, class X>
  constexpr cotangent through_verb(std::type_identity<recurrence_verb<F, State, X>> /*verb*/) {
    constexpr slope_edge edge = Plan::edges[Number];
    if constexpr (Number == 0 || Plan::edges[Number == 0 ? 0 : Number - 1].node != edge.node) {
      of_pairs_ = through_recurrence<F, State, X, Plan::nodes[edge.node].rank>(
          graph_, recorded_[edge.node], Plan::nodes[edge.node].relation.along, &of(edge.node, 0));
    }
    return of_pairs_[edge.part];
  }

  graph_recorder& graph_;
  list<int> recorded_;
  list<cotangent> cotangents_, of_pairs_;
};

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
