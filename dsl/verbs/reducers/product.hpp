// The reducer of prod and cumprod.
#pragma once

#include "dotcast/dsl/verbs/reducers/totals.hpp"
#include "dotcast/runtime/math/extended.hpp"

namespace dotcast::detail {

/// A floating product has an exponent of its own, so its range does not depend on the order of the
/// factors.
template <class T>
struct product_reducer : commutative {
  static constexpr bool is_integer = std::is_integral_v<T>;
  static constexpr bool prefers_runs = !is_integer;
  using input = T;
  using result = total_t<T>;
  using factor = std::conditional_t<is_integer, result, decltype(T() * 1.0)>;
  using state = std::conditional_t<is_integer, result, extended<factor>>;

  DOTCAST_INLINE state identity() const { return {factor(1)}; }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
    if constexpr (is_integer) {
      return apply_op<op::multiply>(a, b);
    } else {
      return a * b;
    }
  }

  template <int N>
  DOTCAST_INLINE state fold(state so_far, const pack<T, N>& values, index, index) const {
    // A double holds the product of any four floats.
    constexpr int together = std::is_same_v<T, float> && N % 4 == 0 ? 4 : 1;
    DOTCAST_UNROLL
    for (int i = 0; i < N; i += together) {
      auto some = static_cast<factor>(values[i]);
      if constexpr (together == 4)
        some = some * values[i + 1] * (factor{values[i + 2]} * values[i + 3]);
      so_far = merge(so_far, state{some});
    }
    return so_far;
  }

  DOTCAST_INLINE result finish(const state& product, index) const {
    if constexpr (is_integer) {
      return product;
    } else {
      return static_cast<result>(product.value());
    }
  }
};

}  // namespace dotcast::detail
