// The reducer of dc::reduce and dc::scan.
#pragma once

#include "dotcast/dsl/array/array.hpp"
#include "dotcast/dsl/expression/broadcast.hpp"
#include "dotcast/dsl/expression/flatten.hpp"

namespace dotcast::detail {

/// A user's associative operation, as an element function of two T.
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

  DOTCAST_INLINE state identity() const { return neutral; }
  DOTCAST_INLINE state merge(const T& a, const T& b) const { return at<0>(operation({{a}, {b}})); }
  DOTCAST_INLINE result finish(const T& total, index) const { return total; }

  template <int N>
  DOTCAST_INLINE state fold(const T& so_far, const pack<T, N>& values, index, index) const {
    T run = values[0];
    DOTCAST_UNROLL
    for (int i = 1; i < N; ++i) run = merge(run, values[i]);
    return merge(so_far, run);
  }
};

template <class Element, class Identity>
struct combined_type {
  using type = Element;
};
template <integer_number Element, floating_number Identity>
struct combined_type<Element, Identity> {
  using type = Identity;
};

template <class Operation, class T>
auto on_pair(const Operation& operation) {
  const array<T, 0> example;
  return dotcast::broadcast(operation, example, example);
}

/// The type comes from the elements and the operation, so that a literal 0 cannot narrow it.
template <class E, class Operation, class Identity>
auto make_reducer(const Operation& operation, const Identity& identity) {
  using given = typename combined_type<computed_t<value_t<E>>, scalar_t<Identity>>::type;
  using T = value_t<decltype(on_pair<Operation, given>(operation))>;
  const auto pair = on_pair<Operation, T>(operation);
  const auto function = flatten_tree<tuple<T>>(access::tree(pair)).code.function;
  return custom_reducer<T, std::remove_const_t<decltype(function)>>{function,
                                                                    static_cast<T>(identity)};
}

}  // namespace dotcast::detail
