// dc::as_vectors and dc::components: the last axis as a vec, and back.
#pragma once

#include "dotcast/dsl/expression/generators.hpp"
#include "dotcast/dsl/expression/operators.hpp"

namespace dotcast {
namespace detail {

/// `e` at `position` on its last axis.
template <class E>
constexpr auto at_last(const E& e, index position) {
  std::array<selector, E::rank> choices{};
  choices.fill(selector_of(all));
  choices.back() = selector_of(position);
  return selected<E::rank - 1>(e, choices);
}

/// Takes a component whose index is known to be good.
struct choose_component {
  template <class T, int N>
  constexpr T operator()(const vec<T, N>& v, const traced<int>& wanted) const {
    return later_component(v, wanted, v[0]);
  }
};

}  // namespace detail

/// A view of `e` whose elements are vecs, in place of its last axis, of length N. In an array, the
/// numbers of each vec must lie side by side.
template <int N, detail::real_array E>
  requires(E::rank > 0)
constexpr auto as_vectors(const E& e) {
  using namespace detail;
  if (!std::is_constant_evaluated()) check_vec_axis(e.shape(), N);
  if constexpr (is_array<E>) {
    using whole = vec<value_t<E>, N>;
    constexpr bool is_const = std::is_const_v<std::remove_pointer_t<decltype(e.data())>>;
    layout<E::rank - 1> outer;
    outer.offset = group_last_axis(access::positions(e), outer.shape, outer.strides);
    return make_array<std::conditional_t<is_const, const whole, whole>>(access::storage(e), outer);
  } else {
    return [&]<index... K>(std::integer_sequence<index, K...>) {
      return dotcast::make_vec(at_last(e, K)...);
    }(std::make_integer_sequence<index, N>{});
  }
}

/// A view of `e` with one more axis, over the numbers of its vecs.
template <detail::vec_array E>
constexpr auto components(const E& e) {
  using namespace detail;
  if constexpr (is_array<E>) {
    return numbers_of(e);
  } else {
    return broadcast_formula<choose_component>(e, along<E::rank>(iota<int>(value_t<E>::size())));
  }
}

}  // namespace dotcast
