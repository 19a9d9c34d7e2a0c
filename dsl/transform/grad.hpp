// Pass: dc::grad and dc::value_and_grad, in forward mode.
#pragma once

#include "dotcast/dsl/transform/forward_mode.hpp"
#include "dotcast/dsl/transform/pass.hpp"

namespace dotcast::detail {

/// The duals of the results of `traced`, with a direction for each of the argument `parts`.
template <class Rules>
constexpr list<int> sweep_from(forward_mode<Rules>& forward, tape& program,
                               const marked_trace& traced, const list<int>& parts) {
  value_ids sources;
  list<int> duals;
  for (const int part : parts) {
    sources.push(traced.input(part));
    duals.push(forward.add_dual(traced.input(part)));
    for (int d = 0; d < parts.size(); ++d) {
      if (parts[d] != part) continue;
      forward.tangent_of(duals[duals.size() - 1], d).slope =
          forward.rules.number(program[traced.input(part)].type, 1);
    }
  }
  return forward.sweep(traced.results, traced.first(), sources, duals);
}

/// This depends on F, so that files without dc::grad do not instantiate the rules.
template <class F>
using rules_for = tangent_rules<std::conditional_t<never<F>, void, float>, double>;

template <class X>
concept differentiable = of_one_number<X> && floating_number<number_in_t<X>> && !is_complex<X>;

/// The slope of a `Result` by argument I has that argument's form. This is the case of a mistake.
template <int I, class Result, class... X>
struct slope_by {
  using type = Result;
};

template <int I, class Result, class... X>
  requires(I >= 0 && I < sizeof...(X)) && differentiable<field_t<I, record<X...>>> &&
          floating_number<Result>
struct slope_by<I, Result, X...> {
  using type = with_number_t<field_t<I, record<X...>>, Result>;
};

template <bool WithValue, int... I>
struct grad_pass {
  template <class Result, class... X>
  using with_slopes = tuple<Result, typename slope_by<I, Result, X...>::type...>;

  template <class Result, class... X>
  using result = std::conditional_t<WithValue, with_slopes<Result, X...>,
                                    field_t<1, with_slopes<Result, X...>>>;

  template <class F, class... X>
  static constexpr auto apply(tape& program, const F& f, const X&... x) {
    using value_type = decltype(f(x...));
    constexpr bool is_differentiable[] = {differentiable<X>...};
    constexpr bool are_in_range = ((I >= 0 && I < static_cast<int>(sizeof...(X))) && ...);
    static_assert(are_in_range,
                  "dotcast: grad<I> counts arguments from 0, and the function has no argument I.");
    static_assert(!are_in_range || (is_differentiable[are_in_range ? I : 0] && ...),
                  "dotcast: grad differentiates by a real floating argument, or a vec or struct of "
                  "those. Convert it first, as in dc::cast<float>(a), or write 2.0 for 2.");
    static_assert(floating_number<value_type>,
                  "dotcast: grad needs a function that returns one real floating number.");

    ++program.derivative_order;
    marked_trace traced(program, f, x...);
    --program.derivative_order;
    list<int> parts;
    if constexpr (are_in_range) {
      for (const auto& [first, end] :
           {std::pair(parts_before<I, X...>, parts_before<I + 1, X...>)...}) {
        for (int part = first; part < end; ++part) parts.push(part);
      }
    } else {
      parts.push(0);
    }
    forward_mode<rules_for<F>> forward(program, parts.size());
    const int dual = sweep_from(forward, program, traced, parts)[0];
    traced.results = value_ids(WithValue ? 1 : 0, forward.value_of(dual));
    for (int d = 0; d < parts.size(); ++d) traced.results.push(forward.slope_of(dual, d));
    return traced.unmarked<result<value_type, X...>>();
  }
};

}  // namespace dotcast::detail
