// dc::lift, and the transforms that give functions again.
#pragma once

#include "dotcast/dsl/expression/broadcast.hpp"
#include "dotcast/dsl/expression/flatten.hpp"
#include "dotcast/dsl/trace/loops.hpp"
#include "dotcast/dsl/transform/fast.hpp"
#include "dotcast/dsl/transform/grad.hpp"
#include "dotcast/dsl/transform/stable.hpp"

// Direct functions lift lambdas too. Only the host ever has one that only the host can move.
#define DOTCAST_MOVES_ANY DOTCAST_CALLS_TAPE

namespace dotcast {
namespace detail {

// Not constexpr, so that the compiler's message shows the name.
tape* a_lifted_function_needs_an_argument_that_is_not_a_literal();

template <class... X>
constexpr tape& tape_of(const X&... x) {
  tape* const found = tape_in(tuple<X...>(x...));
  return *(found != nullptr ? found : a_lifted_function_needs_an_argument_that_is_not_a_literal());
}

/// Runs the program of an expression without arrays, on the host.
template <class Sealed>
auto compute_on_host(const expression<Sealed, 0>& e) {
  return unwrap(flatten_tree(access::tree(e)).code.function({}));
}

/// The same for a traced function, on the host or in a kernel.
template <class Outputs, class Prelude, class Body, class... X>
DOTCAST_INLINE auto run_on_scalars(const std::pair<Prelude, Body>* /*programs*/, const X&... x) {
  first_fault faults;
  const auto parameters =
      run_program<Prelude>(record<X...>{{x}...}, record<>{}, record<>{}, faults);
  const auto results =
      assemble<Outputs>(run_program<Body>(record<>{}, parameters, record<>{}, faults));
  faults.raise_any();
  return unwrap(results);
}

template <class Outputs, class... X>
DOTCAST_INLINE auto run_on_scalars(const failed_compilation* /*programs*/, const X&... /*x*/) {
  return unwrap(Outputs{});
}

template <class F, class... X>
concept traced_on_scalars =
    kind_of<F> == function_kind::traced && ((scalar<X> && element<X>) && ...);

template <class Pass, class F>
struct lifted {
  [[no_unique_address]] F function;

  template <class... X>
    requires traced_on_scalars<F, X...>
  DOTCAST_HOST_DEVICE auto operator()(const X&... x) const {
    using tree =
        node<decltype(detail::bind<argument_t<scalar_leaf<X>, scalar_leaf<X>...>...>(*this)),
             scalar_leaf<X>...>;
    using programs = decltype(programs_for<tree, outputs_t<tree>>());
    return run_on_scalars<outputs_t<tree>>(static_cast<const programs*>(nullptr), x...);
  }

  template <class... X>
    requires(!traced_on_scalars<F, std::remove_cvref_t<X>...>)
  constexpr auto operator()(X&&... x) const {
    if constexpr ((is_traced<std::remove_cvref_t<X>> || ...)) {
      return presented(on_tracers(as_traced(x)...));
    } else if constexpr ((array_like<X> || ...)) {
      return dotcast::broadcast(*this, std::forward<X>(x)...);
    } else {
      return compute_on_host(dotcast::broadcast(*this, x...));
    }
  }

 private:
  template <class... X>
  constexpr auto on_tracers(const X&... x) const {
    tape& program = tape_of(x...);
    const auto trace = [&](const X&... y) { return explore(program, function, y...); };
    if constexpr (std::is_same_v<Pass, no_pass>) {
      return trace(x...);
    } else {
      return Pass::apply(program, trace, x...);
    }
  }
};

DOTCAST_MOVES_ANY
template <class Pass, class F>
DOTCAST_HOST_DEVICE constexpr lifted<Pass, F> transformed(F function) {
  static_assert(kind_of<F> != function_kind::direct,
                "dotcast: grad, stable and fast rewrite a function's program, and a direct "
                "function has none. Write it as a generic lambda.");
  return {std::move(function)};
}

}  // namespace detail

/// A callable that broadcasts `f` over arrays, and computes the same program on scalars.
DOTCAST_MOVES_ANY
template <class F>
DOTCAST_HOST_DEVICE constexpr detail::lifted<detail::no_pass, F> lift(F f) {
  return {std::move(f)};
}

/// The derivative of `f` by its argument `I`.
DOTCAST_MOVES_ANY
template <int I = 0, class F>
DOTCAST_HOST_DEVICE constexpr auto grad(F f) {
  return detail::transformed<detail::grad_pass<false, I>>(std::move(f));
}

/// A tuple of the value of `f`, and its derivative by each argument named.
DOTCAST_MOVES_ANY
template <int I = 0, int... More, class F>
DOTCAST_HOST_DEVICE constexpr auto value_and_grad(F f) {
  return detail::transformed<detail::grad_pass<true, I, More...>>(std::move(f));
}

/// `f` with textbook formulas rewritten into forms that neither overflow nor cancel.
DOTCAST_MOVES_ANY
template <class F>
DOTCAST_HOST_DEVICE constexpr auto stable(F f) {
  return detail::transformed<detail::rule_pass<detail::stable_rule>>(std::move(f));
}

/// `f` with approximate float math.
DOTCAST_MOVES_ANY
template <class F>
DOTCAST_HOST_DEVICE constexpr auto fast(F f) {
  return detail::transformed<detail::rule_pass<detail::fast_rule>>(std::move(f));
}

}  // namespace dotcast

#undef DOTCAST_MOVES_ANY
