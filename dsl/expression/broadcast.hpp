// dc::broadcast: builds the node of a function and its arguments.
#pragma once

#include <algorithm>

#include "dotcast/dsl/array/traced_span.hpp"
#include "dotcast/dsl/expression/bind.hpp"

namespace dotcast {
namespace detail {

template <class... X>
constexpr auto combined_shape(const X&... x) {
  shape_t<std::max({0, rank_of<X>...})> shape{};
  if constexpr ((0 + ... + (rank_of<X> > 0)) == 1) {
    (std::ranges::copy(broadcast_shape_of(x), shape.begin()), ...);
  } else if constexpr (((rank_of<X> > 0) || ...)) {
    const shape_view shapes[] = {broadcast_shape_of(x)...};
    const auto is_plain = [&](shape_view each) {
      return each.empty() || std::ranges::equal(each, shape);
    };
    for (const shape_view each : shapes) {
      if (each.size() == shape.size()) std::ranges::copy(each, shape.begin());
    }
    if (!std::ranges::all_of(shapes, is_plain)) combine_shapes(shapes, shape);
  }
  return shape;
}

template <class Function, class... X>
constexpr auto broadcasted(Function function, X&&... x) {
  const auto shape = combined_shape(x...);
  return make_expression(make_node(std::move(function), tree_of(std::forward<X>(x))...), shape);
}

/// Broadcasts one of dotcast's own operations.
template <class F, class... X>
constexpr auto broadcast_formula(X&&... x) {
  return broadcasted(formula_function<F>{}, std::forward<X>(x)...);
}

template <class Inner, class Position, class... X>
struct served_result {
  using type = typename Inner::template result<X...>;
};

/// Tells each span which element it serves, for the sake of its error messages.
template <class Inner>
struct serving_function {
  record<Inner> children;

  static constexpr leaf_counts counts = Inner::counts;

  template <class... X>
  using result = typename served_result<Inner, X...>::type;

  template <class... X>
  static constexpr auto trace(lowering place, const traced<index>& position, const X&... x) {
    return Inner::trace(place, serving(x, position)...);
  }
};

template <class Inner>
constexpr serving_function<Inner> with_position(Inner inner) {
  return {{{std::move(inner)}}};
}

/// Catches the name of a math function, which stands for many overloads and so has no type.
struct overloaded_name {
  overloaded_name(double (*overload)(double));
  overloaded_name(bool (*overload)(double));
  overloaded_name(double (*overload)(double, double));
  /// A template, so that it yields to the last for hypot.
  template <class = void>
  overloaded_name(double (*overload)(double, double, double));
};

}  // namespace detail

/// Applies `f` to each element, lazily. Shapes line up from the first axis, and 1 stretches.
template <class F = detail::overloaded_name, class... X>
constexpr auto broadcast(const F& f, X&&... x) {
  using namespace detail;
  constexpr bool are_operands = (broadcastable<X> && ...);
  static_assert(are_operands,
                "dotcast: broadcast takes arrays, expressions and scalars. Make an array from a "
                "container with dc::from(v), or from a pointer with dc::wrap.");
  constexpr bool is_name = std::is_same_v<F, overloaded_name>;
  static_assert(!is_name,
                "dotcast: a math function broadcasts by itself. Write dc::exp(x) and the like, "
                "without dc::broadcast.");
  if constexpr (!are_operands) {
    return broadcast_formula<refusal>(0);
  } else if constexpr (is_name) {
    return broadcast_formula<refusal>(x...);
  } else if constexpr ((is_span<element_t<typename tree_t<X>::result>> || ...)) {
    const auto shape =
        shape_at_run_time<std::max({rank_of<X>...})>([&] { return combined_shape(x...); });
    return broadcasted(with_position(detail::bind<argument_t<tree_t<X>, tree_t<X>...>...>(f)),
                       generated("broadcast", position_reader<index>{}, shape),
                       std::forward<X>(x)...);
  } else {
    return broadcasted(detail::bind<argument_t<tree_t<X>, tree_t<X>...>...>(f),
                       std::forward<X>(x)...);
  }
}

}  // namespace dotcast
