// Functions as parts of an expression tree. Each kind records itself on traced arguments:
//
//   result<X...>          the traced type that it gives
//   trace(place, x...)    records it
#pragma once

#include "dotcast/dsl/expression/tree.hpp"
#include "dotcast/dsl/trace/explore.hpp"

namespace dotcast::detail {

/// One of dotcast's own operations, which never branch.
template <class F>
struct formula_function : no_leaves {
  template <class... X>
  using result = traced_result_t<F, X...>;

  template <class... X>
  static constexpr result<X...> trace(lowering /*place*/, const X&... x) {
    return as_traced(F{}(x...));
  }
};

template <class F>
struct traced_function : no_leaves {
  template <class... X>
  using result = traced_result_t<F, X...>;

  template <class... X>
  static constexpr result<X...> trace(lowering place, const X&... x) {
    return explore(*place.program, stateless<F>(), x...);
  }
};

/// The arguments of the captured function `Owner`, while its body is lowered.
template <class Owner>
struct scope_of {
  const value_id* arguments;
};

/// What a captured function is called with. Its result is then a tree over these.
template <class Owner, int FirstPart, class Traced>
struct placeholder : no_leaves {
  using result = Traced;
  static constexpr bool has_placeholders = true;

  template <class Scope>
  static constexpr result lower(lowering place, Scope scope) {
    static_assert(std::is_same_v<Scope, scope_of<Owner>>,
                  "dotcast: an argument of a captured function was used outside it, or captured "
                  "by another lifted function. Pass it to that function as an argument.");
    return from_ids<result>(*place.program, scope.arguments + FirstPart);
  }
};

template <class Owner, class Body>
struct captured_function {
  record<Body> children;

  static constexpr leaf_counts counts = Body::counts;

  template <class... X>
  using result = typename Body::result;

  template <class... X>
  static constexpr result<X...> trace(lowering place, const X&... x) {
    const value_ids arguments = ids_of(*place.program, x...);
    return Body::lower(place, scope_of<Owner>{arguments.begin()});
  }
};

/// A direct function with its argument types settled, as a kernel holds it.
template <class F, class Result, class... Arguments>
struct callee {
  using result = Result;
  using arguments = tuple<Arguments...>;

  F function;

  template <std::size_t... I>
  DOTCAST_INLINE Result call([[maybe_unused]] const arguments& given,
                             std::index_sequence<I...>) const {
    return function(at<I>(given)...);
  }

  DOTCAST_INLINE Result operator()(const arguments& given) const {
    return call(given, std::index_sequence_for<Arguments...>{});
  }
};

template <class Callee>
struct direct_function {
  Callee callee;

  static constexpr leaf_counts counts{.callees = 1};

  template <class... X>
  using result = traced_t<typename Callee::result>;

  template <class... X>
  static constexpr result<X...> trace(lowering place, const X&... x) {
    tape& program = *place.program;
    value_ids arguments = ids_of(program, x...);
    value_id chain = no_value;
    while (arguments.size() > 0)
      chain = program.emit(op::argument, dtype::boolean, arguments.pop(), chain);
    const value call =
        source_reader{&program, op::call, place.next.callees, chain}(0, dtype::object);
    return from_parts<result<X...>>(
        source_reader{&program, op::part, place.next.callees, call.position});
  }
};

/// A function under dc::grad, dc::stable or dc::fast.
template <class Pass, class Inner>
struct passed_function {
  record<Inner> children;

  static constexpr leaf_counts counts = Inner::counts;

  template <class... X>
  using result = typename Pass::template result<typename Inner::template result<X...>, X...>;

  template <class... X>
  static constexpr result<X...> trace(lowering place, const X&... x) {
    return Pass::apply(
        *place.program, [place](const X&... y) { return Inner::trace(place, y...); }, x...);
  }
};

}  // namespace dotcast::detail
