// dc::fuse: a whole function of arrays, traced and scheduled at compile time.
#pragma once

#include "dotcast/dsl/expression/lifted.hpp"
#include "dotcast/dsl/graph/plan.hpp"
#include "dotcast/dsl/graph/rows.hpp"
#include "dotcast/dsl/graph/verbs.hpp"
#include "dotcast/runtime/io/report.hpp"

namespace dotcast {
namespace detail {

/// A result of one call, once its stages have run.
struct collect_result {
  const graph_values& values;
  graph_view recorded;

  template <class E>
  auto operator()(const E& e) const {
    if constexpr (!in_graph<E>) {
      return e;
    } else {
      const int node = access::tree(e).node;
      const graph_value& own = values.as_recorded()[node];
      if constexpr (is_scalar_leaf<tree_t<const E&>>) {
        return own.object_as<value_t<E>>();
      } else {
        const graph_value& holder =
            own.storage ? own : values.as_recorded()[recorded.operands_of(node)[0]];
        return make_array<value_t<E>>(holder.storage, row_major(e.shape()));
      }
    }
  }
};

template <class Call>
constexpr void refuse_to_fuse() {
  static_assert(
      never<Call>,
      "dotcast: this function cannot be fused. It may use operators, math, lambdas "
      "without captures, views, generators, reductions, scans, accumulate, gather and sum_by. "
      "Hold its values in `auto` variables. Write to arrays, read elements and call "
      "other functions outside it. The compiler's other message names the place.");
  [[maybe_unused]] constexpr graph_sizes shows_the_cause = measure_graph<Call>();
}

inline namespace DOTCAST_BUILD {

/// An expression joins the graph, unless it holds what a graph cannot; then it is evaluated first.
template <class X>
decltype(auto) as_fusable(const X& x) {
  if constexpr (is_importable<tree_t<const X&>>) {
    return x;
  } else {
    return dotcast::eval(x);
  }
}

/// Records a call, and gives `use(plan, values, results)`. `results()` works once the stages have
/// run.
template <class F, class Passes, class Use, class... X>
auto with_graph(const Use& use, const X&... x) {
  constexpr bool has_passes = !std::is_same_v<Passes, type_list<>>;
  using call = traced_call<F, has_passes, X...>;
  graph_values values;
  graph_recorder graph;
  graph.values = &values;
  graph.folds_literals = has_passes;
  const auto results = record_call<F>(graph, &x...);
  const auto collect = [&] {
    return for_each_result(results, collect_result{values, graph.view()});
  };
  if constexpr (is_traceable<call>) {
    values.match(graph.view(), traced_graph<call>::graph());
    // A gradient belongs beside its argument, even where it is a constant.
    const default_device_scope beside(graph.has_gradients ? values.device_of_arrays()
                                                          : std::nullopt);
    if constexpr (traced_graph<call>::may_stretch) {
      if (graph.stretches)
        return use(graph_plan<call, Passes, this_build::has_kernels, true>{}, values, collect);
    }
    return use(graph_plan<call, Passes, this_build::has_kernels>{}, values, collect);
  } else {
    refuse_to_fuse<call>();
    return collect();
  }
}

template <class F, class... Passes>
struct fused_function {
  template <class... X>
  constexpr auto operator()(const X&... x) const {
    if constexpr ((in_graph<X> || ...)) {
      static_assert(sizeof...(Passes) == 0,
                    "dotcast: apply dc::stable or dc::fast to the outermost fused function, not to "
                    "one that another calls.");
      return stateless<F>()(x...);
    } else if constexpr (!(broadcastable<X> && ...)) {
      static_assert(never<X...>,
                    "dotcast: a fused function takes arrays, expressions and scalars. Make an "
                    "array from a container with dc::from(v).");
    } else {
      const auto run = []<class Plan>(Plan, graph_values& values, const auto& results) {
        run_graph<Plan>(values);
        return results();
      };
      return with_graph<F, type_list<Passes...>>(run, as_fusable(x)...);
    }
  }
};

}  // namespace DOTCAST_BUILD

template <class F, class... Passes>
inline constexpr function_kind kind_of<fused_function<F, Passes...>> = function_kind::refused;

}  // namespace detail

inline namespace DOTCAST_BUILD {

/// A function that gives what `f` gives, evaluated, in as few passes over memory as it can.
template <class F>
  requires std::is_class_v<F>
constexpr detail::fused_function<F> fuse(const F& /*f*/) {
  static_assert(detail::kind_of<F> == detail::function_kind::traced,
                "dotcast: dc::fuse takes a generic lambda without captures. Pass values as "
                "arguments, and declare a helper lambda `static constexpr`.");
  return {};
}

template <class F, class... Passes>
constexpr detail::fused_function<F, Passes..., detail::rule_pass<detail::stable_rule>> stable(
    detail::fused_function<F, Passes...> /*f*/) {
  return {};
}

template <class F, class... Passes>
constexpr detail::fused_function<F, Passes..., detail::rule_pass<detail::fast_rule>> fast(
    detail::fused_function<F, Passes...> /*f*/) {
  return {};
}

/// Explains the stages of `f(x...)`, and why each value is stored.
template <class F, class... Passes, detail::broadcastable... X>
explanation explain(const detail::fused_function<F, Passes...>& /*f*/, const X&... x) {
  using namespace detail;
  const auto describe = []<class Plan>(Plan, const graph_values& values, const auto& /*results*/) {
    return explain_stages(Plan::graph(), Plan::placements, values);
  };
  return with_graph<F, type_list<Passes...>>(describe, as_fusable(x)...);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
