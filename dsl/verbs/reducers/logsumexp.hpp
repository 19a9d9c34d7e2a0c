// The reducer of logsumexp.
#pragma once

#include "dotcast/dsl/verbs/reducers/combining.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"

namespace dotcast::detail {

template <class T, int N>
DOTCAST_INLINE pack<T, N> exp_of_each(const pack<T, N>& values) {
  pack<T, N> powers;
#ifndef __CUDA_ARCH__
  if constexpr (N % most_lanes == 0) {
    active_kernels().math[static_cast<int>(op::exp)][sizeof(T) / 8]({{&values}, &powers, N});
    return powers;
  }
#endif
  DOTCAST_UNROLL
  for (int i = 0; i < N; ++i) powers[i] = dotcast::exp(values[i]);
  return powers;
}

/// Keeps the sum relative to the largest value so far, so one pass is enough. That value's own
/// term, 1, is left out, or it would round a small rest away.
template <class T>
struct logsumexp_reducer : commutative {
  static constexpr bool prefers_runs = true;
  using input = T;
  using result = T;
  struct state {
    T largest;
    double rest;
  };

  DOTCAST_INLINE state identity() const { return {-infinity<T>, 0}; }

  DOTCAST_INLINE static double relative_to(T largest, const state& part) {
    return (1 + part.rest) * (part.largest == largest ? 1 : dotcast::exp(part.largest - largest));
  }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
    const T largest = apply_op<op::max>(a.largest, b.largest);
    const bool is_in_a = a.largest == largest;
    return {largest, (is_in_a ? a.rest : b.rest) + relative_to(largest, is_in_a ? b : a)};
  }

  template <int N>
  DOTCAST_INLINE state fold(const state& so_far, pack<T, N> values, index, index) const {
    const T largest = apply_op<op::max>(so_far.largest, combine_all(values, combine_by<op::max>{}));
    if (!dotcast::isfinite(largest)) return {largest, 0};
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) values[i] -= largest;
    pack<T, N> terms = exp_of_each(values);
    if (largest == so_far.largest) return {largest, so_far.rest + add_all(terms)};
    int ones = 0;
    DOTCAST_UNROLL
    for (T& term : terms.items) {
      ones += term == 1 ? 1 : 0;
      term = term == 1 ? 0 : term;
    }
    return {largest, relative_to(largest, so_far) + (add_all(terms) + static_cast<T>(ones - 1))};
  }

  DOTCAST_INLINE result finish(const state& all, index) const {
    if (!dotcast::isfinite(all.largest)) return all.largest;
    return all.largest + dotcast::log1p(static_cast<T>(all.rest));
  }
};

}  // namespace dotcast::detail
