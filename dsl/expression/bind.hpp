// Binds a function of any kind to the types of its arguments, or refuses it.
#pragma once

#include "dotcast/dsl/expression/expression.hpp"
#include "dotcast/dsl/expression/functions.hpp"
#include "dotcast/dsl/trace/kinds.hpp"

namespace dotcast::detail {

struct no_pass {};

template <class Pass, class F>
struct lifted;

template <class Pass, class F>
inline constexpr function_kind kind_of<lifted<Pass, F>> = kind_of<F>;

struct make_tuple_of {
  template <class... X>
  constexpr tuple<X...> operator()(const X&... x) const {
    return tuple<X...>(x...);
  }
};

/// Takes the place of a function that a static_assert has refused, so that no more errors follow.
struct refusal {
  template <class... X>
  constexpr float operator()(const X&... /*x*/) const {
    return 0;
  }
};

template <class Result>
auto body_of(const Result& result) {
  if constexpr (tuple_like<Result>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return make_node(formula_function<make_tuple_of>{}, body_of(member<I>(result))...);
    }(std::make_index_sequence<std::tuple_size_v<Result>>{});
  } else {
    return tree_of(result);
  }
}

template <class... X, class F, std::size_t... I>
auto bind_captured(F f, std::index_sequence<I...>) {
  auto body =
      body_of(f(make_expression(placeholder<F, parts_before<I, X...>, X>{}, shape_t<0>{})...));
  static_assert(
      decltype(body)::counts.arrays == 0,
      "dotcast: a lifted function may capture scalars only. Pass the array as an argument.");
  return captured_function<F, decltype(body)>{{{std::move(body)}}};
}

template <class... X, class F>
auto bind_direct(const F& f) {
  constexpr bool is_callable = std::is_invocable_v<const F&, const element_t<X>&...>;
  static_assert(is_callable,
                "dotcast: this direct function cannot be called with one element of each argument. "
                "Check the number and types of its parameters, and that it is const.");
  if constexpr (is_callable) {
    using result = std::remove_cvref_t<std::invoke_result_t<const F&, const element_t<X>&...>>;
    static_assert(element<result>,
                  "dotcast: a direct function returns a number, a plain struct or a dc::tuple.");
    return direct_function<callee<F, result, element_t<X>...>>{{f}};
  } else {
    return formula_function<refusal>{};
  }
}

/// The part of a tree that `f` becomes, for arguments of the traced types X.
template <class... X, class F>
constexpr auto bind(const F& f) {
  constexpr function_kind kind = kind_of<F>;
  static_assert(kind != function_kind::refused,
                "dotcast: only a generic lambda can be lifted as it stands, not a function pointer "
                "or a lambda with typed parameters. Write [](auto x) { ... }; or mark it for the "
                "device, as [] DOTCAST_HD (float x) { ... } or with DOTCAST_FN.");
  constexpr bool takes_structs = (is_opaque<X> || ...);
  static_assert(
      kind == function_kind::direct || kind == function_kind::refused || !takes_structs,
      "dotcast: only a direct function can take structs or spans. Write it as a DOTCAST_FN.");
  if constexpr (kind == function_kind::direct) {
    return bind_direct<X...>(f);
  } else if constexpr (kind == function_kind::refused || takes_structs) {
    return formula_function<refusal>{};
  } else if constexpr (kind == function_kind::captured) {
    return bind_captured<X...>(f, std::index_sequence_for<X...>{});
  } else if constexpr (std::is_invocable_v<F&, X...>) {
    return traced_function<F>{};
  } else {
    static_assert(never<F>,
                  "dotcast: this function cannot be called with one traced value for each "
                  "argument. Check their number. Make every parameter `auto`, and hold its values "
                  "in `auto` variables, not `float`.");
    return formula_function<refusal>{};
  }
}

template <class... X, class Pass, class F>
constexpr auto bind(const lifted<Pass, F>& f) {
  auto inner = detail::bind<X...>(f.function);
  if constexpr (std::is_same_v<Pass, no_pass>) {
    return inner;
  } else {
    return passed_function<Pass, decltype(inner)>{{{std::move(inner)}}};
  }
}

template <class F>
const F& without_lift(const F& f) {
  return f;
}

template <class F>
const auto& without_lift(const lifted<no_pass, F>& f) {
  return without_lift(f.function);
}

}  // namespace dotcast::detail
