// The reducer of dc::reduce and dc::scan.
#pragma once

#include <string>

#include "dotcast/dsl/array/array.hpp"
#include "dotcast/dsl/expression/flatten.hpp"
#include "dotcast/dsl/expression/operators.hpp"
#include "dotcast/dsl/verbs/reducers/laws.hpp"
#include "dotcast/dsl/verbs/reducers/skip_nan.hpp"
#include "dotcast/runtime/math/exact.hpp"

namespace dotcast::detail {

/// A user's operation, as an element function of two T.
template <class T, class Function>
struct custom_reducer {
  static constexpr bool is_ordered = true;
  static constexpr bool needs_positions = false;
  static constexpr bool has_effects = Function::has_effects;
  static constexpr bool needs_elements = false;
  static constexpr bool prefers_runs = false;
  using input = T;
  using state = T;
  using result = T;

  Function operation;
  T neutral;
  bool is_sequential = false;

  DOTCAST_INLINE state identity() const { return neutral; }
  DOTCAST_INLINE state merge(const T& a, const T& b) const { return unwrap(operation({{a}, {b}})); }
  DOTCAST_INLINE result finish(const T& total, index) const { return total; }

  template <int N>
  DOTCAST_INLINE state fold(const T& so_far, const pack<T, N>& values, index, index) const {
    T run = N == 1 || is_sequential ? merge(so_far, values[0]) : values[0];
    DOTCAST_UNROLL
    for (int i = 1; i < N; ++i) run = merge(run, values[i]);
    return N == 1 || is_sequential ? run : merge(so_far, run);
  }
};

template <class T, class Operation>
auto on_pair(const Operation& operation) {
  const array<T, 0> example;
  return dotcast::broadcast(operation, example, example);
}

/// Carries dc::skip_nan wherever the operation goes, into a fused function too.
template <class Operation>
struct skip_nan_operation {
  Operation operation;
};

template <class T, class Operation>
auto on_pair(const skip_nan_operation<Operation>& skipping) {
  return on_pair<T>(skipping.operation);
}

template <class T, class Operation>
auto function_of(const Operation& operation) {
  return flatten_tree<typename outputs_of<T>::type>(access::tree(on_pair<T>(operation)))
      .code.function;
}

/// Whether a program's result is always one of its inputs, unrounded.
template <class Program>
inline constexpr bool only_chooses = [] {
  bool is_choice[Program::length + 1] = {};
  for (value_id i = 0; i < Program::length; ++i) {
    const auto& [a, b, c] = Program::code[i].operands;
    const op code = Program::code[i].code;
    is_choice[i] = code == op::select                   ? is_choice[b] && is_choice[c]
                   : code == op::min || code == op::max ? is_choice[a] && is_choice[b]
                                                        : has(code, op_trait::refetched);
  }
  return is_choice[Program::results::items[0]];
}();

/// An integer as a double, unless that would change it.
struct exactly_as_double : direct_scope {
  template <class T>
  DOTCAST_INLINE double operator()(T x) const {
    const auto converted = static_cast<double>(x);
    if (!is_equal(x, converted))
      raise({fault_kind::inexact, static_cast<index>(x), std::is_signed_v<T>});
    return converted;
  }
};

/// The elements that `operation` combines. A floating identity makes integers floating, but must
/// not change one that the operation merely chooses, as `max` does from -infinity.
template <class Identity, class Operation, class E>
decltype(auto) combined_elements(const E& e) {
  using element = value_t<E>;
  if constexpr (integer_number<element> && floating_number<Identity>) {
    using T = computed_t<Identity>;
    using program = typename decltype(function_of<T>(std::declval<Operation>()))::body;
    constexpr bool is_lossy =
        sizeof(element) >= sizeof(T) && (only_chooses<program> || program::is_opaque);
    if constexpr (wide_integer<element> && only_chooses<program>) {
      return dotcast::broadcast(exactly_as_double{}, e);
    } else {
      return dotcast::cast<std::conditional_t<is_lossy, double, T>>(e);
    }
  } else {
    return e;
  }
}

/// `given` as a T. An integer that does not fit may still stand for T's limit, as the identity of
/// `min` does, or for all of its bits, as that of `&` does.
template <class T, class Identity, class Merge>
T identity_as(const char* name, const Identity& given, const Merge& merge) {
  if constexpr (integer_number<T> && real_number<Identity> && !std::is_same_v<T, bool>) {
    const T nearest = dotcast::cast<T>(given);
    if (is_equal(nearest, given)) return nearest;
    const bool is_limit = nearest == lowest<T> || nearest == highest<T>;
    if (is_limit && picks_an_operand<T>(merge) && is_neutral(merge, nearest)) return nearest;
    if constexpr (integer_number<Identity>) {
      const auto ones = static_cast<T>(-1);
      if (static_cast<T>(given) == ones && is_neutral(merge, ones)) return ones;
    }
    throw domain_error(std::string("dotcast::") + name + ": the identity " +
                       std::to_string(+given) + " does not fit " + name_of(dtype_of<T>) +
                       ", which the operation gives. Widen the elements with dc::cast.");
  } else if constexpr (is_tuple<T>) {
    static_assert(std::is_same_v<T, Identity>,
                  "dotcast: the identity of tuples must have exactly their type, as in "
                  "dc::tuple(0.F, dc::index{0}).");
    return given;
  } else {
    return static_cast<T>(given);
  }
}

/// Why a reducer must run in order, or null. A direct function may print or read a GPU's memory, so
/// it is taken on trust.
template <class T, class Function>
const char* obstacle_to_merging(const custom_reducer<T, Function>& reducer) {
  if constexpr (Function::body::has_loops) {
    return "it has a loop, which might not end on made-up values";
  } else if constexpr (number<T> && !Function::body::is_opaque) {
    return broken_law([&](const T& a, const T& b) { return reducer.merge(a, b); }, reducer.neutral);
  } else {
    return nullptr;
  }
}

/// The type comes from the elements and the operation, so that a literal 0 cannot narrow it.
template <class E, class Operation, class Identity>
auto make_reducer(const char* name, const Operation& operation, const Identity& identity) {
  using T = value_t<decltype(on_pair<computed_t<value_t<E>>>(operation))>;
  const auto function = function_of<T>(operation);
  custom_reducer<T, std::remove_const_t<decltype(function)>> reducer{function, {}};
  reducer.neutral = identity_as<T>(name, static_cast<scalar_t<Identity>>(identity),
                                   [&](const T& a, const T& b) { return reducer.merge(a, b); });
  reducer.is_sequential = obstacle_to_merging(reducer) != nullptr;
  return reducer;
}

template <class Reducer>
struct custom_skip_nan_reducer : skip_nan_reducer<Reducer> {
  bool is_sequential;
};

template <class E, class Operation, class Identity>
auto make_reducer(const char* name, const skip_nan_operation<Operation>& skipping,
                  const Identity& identity) {
  const auto inner = make_reducer<E>(name, skipping.operation, identity);
  using reducer = std::remove_const_t<decltype(inner)>;
  static_assert(number<value_t<E>> && number<typename reducer::input>,
                "dotcast: dc::reduce skips NaN among numbers only. Replace such elements by the "
                "identity, with dc::where.");
  if constexpr (number<typename reducer::input>) {
    return custom_skip_nan_reducer<reducer>{{inner}, inner.is_sequential};
  } else {
    return inner;
  }
}

}  // namespace dotcast::detail
