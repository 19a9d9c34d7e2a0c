// Functions as parts of an expression tree. Each kind records itself on traced arguments:
//
//   result<X...>          the traced type that it gives
//   trace(place, x...)    records it
#pragma once

#include "dotcast/dsl/expression/tree.hpp"
#include "dotcast/dsl/ir/loops.hpp"
#include "dotcast/dsl/trace/explore.hpp"

namespace dotcast::detail {

/// One of dotcast's own operations, which never branch.
template <class F>
struct formula_function : no_leaves {
  template <class... X>
  using result = decltype(as_traced(std::declval<F&>()(std::declval<X>()...)));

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

struct make_tuple_of {
  template <class... X>
  constexpr tuple<X...> operator()(const X&... x) const {
    return tuple<X...>(x...);
  }
};

template <std::size_t Member>
struct take_member {
  constexpr auto operator()(const auto& whole) const { return at<Member>(whole); }
};

struct take_component {
  constexpr auto operator()(const auto& v, const auto& i) const { return v[i]; }
};

struct no_scope {
  template <class Wanted>
  static constexpr bool has = false;
};

/// The arguments of a captured function, or the states of a loop in one, while its body is lowered.
template <class Owner, class Outer = no_scope>
struct scope_of {
  const value_id* arguments;
  Outer outer;

  template <class Wanted>
  static constexpr bool has = std::is_same_v<Wanted, Owner> || Outer::template has<Wanted>;

  template <class Wanted>
  constexpr const value_id* arguments_of() const {
    if constexpr (std::is_same_v<Wanted, Owner>) {
      return arguments;
    } else {
      return outer.template arguments_of<Wanted>();
    }
  }
};

/// What a captured function is called with. Its result is then a tree over these.
template <class Owner, int FirstPart, class Traced>
struct placeholder : no_leaves {
  using result = Traced;
  static constexpr bool has_placeholders = true;

  template <class Scope>
  static constexpr result lower(lowering place, Scope scope) {
    static_assert(Scope::template has<Owner>,
                  "dotcast: an argument of a captured function was used outside it, or captured "
                  "by another lifted function. Pass it to that function as an argument.");
    if constexpr (Scope::template has<Owner>) {
      return from_ids<result>(*place.program, scope.template arguments_of<Owner>() + FirstPart);
    } else {
      return {};
    }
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
    return Body::lower(place, scope_of<Owner>{arguments.begin(), {}});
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
    const value_id chain = chain_of(program, ids_of(program, x...));
    const value_id call = program.emit(program.pinned({op::call,
                                                       dtype::object,
                                                       {chain, no_value, no_value},
                                                       no_value,
                                                       source(place.next.callees)}));
    return from_parts<result<X...>>(source_reader{&program, op::part, place.next.callees, call});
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
