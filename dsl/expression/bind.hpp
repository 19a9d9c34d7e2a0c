// Binds a function of any kind to the types of its arguments, or refuses it.
#pragma once

#include "dotcast/dsl/expression/captured_loops.hpp"
#include "dotcast/dsl/expression/expression.hpp"
#include "dotcast/dsl/expression/functions.hpp"
#include "dotcast/dsl/trace/kinds.hpp"

namespace dotcast::detail {

struct no_pass {};

template <class Pass, class F>
struct lifted;

template <class Pass, class F>
inline constexpr function_kind kind_of<lifted<Pass, F>> = kind_of<F>;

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
auto captured_body(F f, std::index_sequence<I...>) {
  return body_of(f(make_expression(placeholder<F, parts_before<I, X...>, X>{}, shape_t<0>{})...));
}

template <class... X, class F>
auto bind_captured(const F& f) {
  constexpr std::index_sequence_for<X...> numbers;
  auto body = captured_body<X...>(f, numbers);
  if constexpr (decltype(body)::counts.loops > 0)
    check_loop_bodies(body, [&] { return captured_body<X...>(f, numbers); });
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

/// Whether X has members that a placeholder cannot have.
template <class X>
concept has_members = !(number<X> || is_vec<X> || is_tuple<X>);

/// The part of a tree that `f` becomes, for arguments of the traced types X.
template <class... X, class F>
constexpr auto bind(const F& f) {
  constexpr function_kind kind = kind_of<F>;
  static_assert(kind != function_kind::refused,
                "dotcast: only a generic lambda can be lifted as it stands, not a function pointer "
                "or a lambda with typed parameters. Write [](auto x) { ... }; or mark it for the "
                "device, as [] DOTCAST_HD (float x) { ... } or with DOTCAST_FN.");
  constexpr bool takes_opaque = kind == function_kind::traced && (is_opaque<X> || ...);
  static_assert(!takes_opaque,
                "dotcast: only a direct function can take this struct. Make it an aggregate "
                "template of one number type, with no padding, or write a DOTCAST_FN.");
  constexpr bool takes_members = kind == function_kind::captured && (has_members<X> || ...);
  static_assert(!takes_members,
                "dotcast: a lambda with captures cannot take structs, spans or streams. Pass its "
                "captures as arguments instead.");
  if constexpr (kind == function_kind::direct) {
    return bind_direct<X...>(f);
  } else if constexpr (kind == function_kind::refused || takes_opaque || takes_members) {
    return formula_function<refusal>{};
  } else if constexpr (kind == function_kind::captured) {
    return bind_captured<X...>(f);
  } else if constexpr (std::is_invocable_v<F&, presented_t<X>...>) {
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

}  // namespace dotcast::detail
