// dc::lift, and the transforms that give functions again.
#pragma once

#include "dotcast/dsl/expression/broadcast.hpp"
#include "dotcast/dsl/expression/flatten.hpp"
#include "dotcast/dsl/transform/fast.hpp"
#include "dotcast/dsl/transform/grad.hpp"
#include "dotcast/dsl/transform/stable.hpp"

namespace dotcast {
namespace detail {

// Not constexpr, so that the compiler's message shows the name.
tape* a_lifted_function_needs_an_argument_that_is_not_a_literal();

template <class... X>
constexpr tape& tape_of(const X&... x) {
  tape* found = nullptr;
  tape* const tapes[] = {part_at<0>(x).recorded.on...};
  for (tape* each : tapes) found = each != nullptr ? each : found;
  return *(found != nullptr ? found : a_lifted_function_needs_an_argument_that_is_not_a_literal());
}

/// Runs the program of an expression without arrays, on the host.
template <class Sealed>
auto compute_on_host(const expression<Sealed, 0>& e) {
  return unwrap(flatten_tree(access::tree(e)).code.function({}));
}

template <class Pass, class F>
struct lifted {
  [[no_unique_address]] F function;

  template <class... X>
  constexpr auto operator()(X&&... x) const {
    if constexpr ((is_traced<std::remove_cvref_t<X>> || ...)) {
      return on_tracers(as_traced(x)...);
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

template <class Pass, class F>
constexpr lifted<Pass, F> transformed(F function) {
  static_assert(kind_of<F> != function_kind::direct,
                "dotcast: grad, stable and fast rewrite a function's program, and a direct "
                "function has none. Write it as a generic lambda.");
  return {std::move(function)};
}

}  // namespace detail

/// A callable that broadcasts `f` over arrays, and computes the same program on scalars.
template <class F>
constexpr detail::lifted<detail::no_pass, F> lift(F f) {
  return {std::move(f)};
}

/// The derivative of `f` by its argument `I`.
template <int I = 0, class F>
constexpr auto grad(F f) {
  return detail::transformed<detail::grad_pass<false, I>>(std::move(f));
}

/// A tuple of the value of `f`, and its derivative by each argument named.
template <int I = 0, int... More, class F>
constexpr auto value_and_grad(F f) {
  return detail::transformed<detail::grad_pass<true, I, More...>>(std::move(f));
}

/// `f` with textbook formulas rewritten into forms that neither overflow nor cancel.
template <class F>
constexpr auto stable(F f) {
  return detail::transformed<detail::rule_pass<detail::stable_rule>>(std::move(f));
}

/// `f` with approximate float math.
template <class F>
constexpr auto fast(F f) {
  return detail::transformed<detail::rule_pass<detail::fast_rule>>(std::move(f));
}

}  // namespace dotcast
