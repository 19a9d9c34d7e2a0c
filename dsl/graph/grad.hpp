// dc::grad and dc::value_and_grad of fused functions, and dc::stop_gradient.
#pragma once

#include "dotcast/dsl/graph/fuse.hpp"
#include "dotcast/dsl/graph/gradient/recurrences.hpp"
#include "dotcast/dsl/graph/unfused.hpp"

namespace dotcast {
namespace detail {

template <class X>
concept has_gradient =
    in_graph<X> && of_one_number<value_t<X>> && floating_number<number_in_t<value_t<X>>>;

template <class Result>
concept one_real_number =
    (in_graph<Result> && Result::rank == 0 && floating_number<value_t<Result>>);

/// A constant or a generator that another fused function passes joins the graph.
template <class X>
constexpr auto as_argument(graph_recorder& graph, const X& x) {
  if constexpr (in_graph<X>) {
    return x;
  } else {
    return argument_in(graph, &x);
  }
}

struct without_slope {
  template <class X>
  constexpr X operator()(const X& x) const {
    const auto detach = []<class Part>(const Part& part) {
      if constexpr (floating_number<Part>) {
        if (tape* const program = tape_under_grad(part)) return detached(*program, part);
      }
      return part;
    };
    return map_parts<X>(detach, x);
  }
};

inline namespace DOTCAST_BUILD {

/// The function that a fused gradient traces.
template <class F, class Passes, bool WithValue, int... I>
struct gradient_function {
  template <class... X>
  constexpr auto operator()(const X&... x) const {
    constexpr bool are_in_range = ((I >= 0 && I < static_cast<int>(sizeof...(X))) && ...);
    static_assert(are_in_range,
                  "dotcast: grad<I> counts arguments from 0, and the function has no argument I.");
    if constexpr (are_in_range && (in_graph<X> || ...)) {
      return differentiate(as_argument(graph_of(x...), x)...);
    } else if constexpr (are_in_range) {
      return differentiate(x...);
    } else {
      return 0;
    }
  }

 private:
  template <class... X>
  static constexpr auto differentiate(const X&... x) {
    constexpr bool are_floating = (has_gradient<std::tuple_element_t<I, std::tuple<X...>>> && ...);
    static_assert(are_floating,
                  "dotcast: grad differentiates by a real floating argument, or a vec or struct of "
                  "those. Convert it first, as in dc::cast<float>(a), or write 2.0 for 2.");
    if constexpr (!are_floating) {
      return 0;
    } else {
      graph_recorder& graph = graph_of(x...);
      const auto result = record_forward<F>(graph, x...);
      constexpr bool is_number = one_real_number<std::remove_const_t<decltype(result)>>;
      static_assert(is_number,
                    "dotcast: grad needs a function that returns one real floating number. Reduce "
                    "an array with dc::sum or dc::mean.");
      if constexpr (!is_number) {
        return 0;
      } else if constexpr (!is_traceable<isolated_call<F, X...>>) {
        refuse_to_fuse<isolated_call<F, X...>>();
        return 0;
      } else {
        reverse_sweep<reverse_plan<isolated_call<F, X...>, Passes, I...>> sweep(
            graph, access::tree(result).node);
        sweep.of_result(0).node = add_constant<computed_value_t<decltype(result)>, 1>(graph);
        sweep.run();
        const std::tuple<X...> arguments{x...};
        if constexpr (WithValue) {
          const auto value =
              make_expression(tree_t<decltype(result)>{{}, &graph, sweep.value()}, result.shape());
          return std::tuple{value, gradient_of(std::get<I>(arguments), &sweep.of(I, 0))...};
        } else {
          return (gradient_of(std::get<I>(arguments), &sweep.of(I, 0)), ...);
        }
      }
    }
  }

  /// Puts the cotangents of an argument's parts together.
  template <class X>
  static constexpr X gradient_of(const X& x, const cotangent* parts) {
    using element = typename tree_t<X>::result;
    using number = number_at_part<0, element>;
    graph_recorder& graph = graph_of(x);
    list<int> nodes;
    for (int part = 0; part < part_count<element>; ++part)
      nodes.push(parts[part].node != no_node ? parts[part].node : add_constant<number, 0>(graph));
    const bool is_ready = std::is_same_v<element, traced<number>> && parts[0].node != no_node;
    const int node =
        is_ready ? nodes[0]
                 : add_like<element, join_parts, X::rank>(graph, access::tree(x).node, nodes);
    return expression_at<element, is_scalar_leaf<tree_t<X>>>(graph, node, x.shape());
  }
};

}  // namespace DOTCAST_BUILD
}  // namespace detail

inline namespace DOTCAST_BUILD {

/// A fused function that gives the gradient of `f` by its argument `I`, in that argument's shape.
template <int I = 0, class F, class... Passes>
constexpr auto grad(detail::fused_function<F, Passes...> /*f*/) {
  using namespace detail;
  return fused_function<gradient_function<F, type_list<Passes...>, false, I>, Passes...>{};
}

/// The same, for a std::tuple of the value and the gradient by each argument named.
template <int I = 0, int... More, class F, class... Passes>
constexpr auto value_and_grad(detail::fused_function<F, Passes...> /*f*/) {
  using namespace detail;
  return fused_function<gradient_function<F, type_list<Passes...>, true, I, More...>, Passes...>{};
}

}  // namespace DOTCAST_BUILD

/// `x`, with no derivative.
template <class X>
  requires array_like<X> || detail::scalar<X> || detail::is_traced<X>
constexpr auto stop_gradient(const X& x) {
  using namespace detail;
  if constexpr (array_like<X>) {
    return broadcast_formula<without_slope>(x);
  } else if constexpr (is_traced<X>) {
    return presented(without_slope{}(as_traced(x)));
  } else {
    return x;
  }
}

}  // namespace dotcast
