// What reducers share. runtime/plan/lines.hpp describes their interface.
#pragma once

#include "dotcast/dsl/trace/math/math.hpp"
#include "dotcast/runtime/core/index.hpp"

namespace dotcast::detail {

struct commutative {
  static constexpr bool is_ordered = false;
  static constexpr bool is_sequential = false;
  static constexpr bool needs_positions = false;
  static constexpr bool has_effects = false;
  static constexpr bool needs_elements = false;
  static constexpr bool prefers_runs = false;
};

/// Combines as a balanced tree whose levels vectorise.
template <class T, int N, class Combine>
DOTCAST_INLINE T combine_all(const pack<T, N>& values, Combine combine) {
  if constexpr (N == 1) {
    return values[0];
  } else {
    pack<T, N / 2> halves;
    DOTCAST_UNROLL
    for (int i = 0; i < N / 2; ++i) halves[i] = combine(values[i], values[i + N / 2]);
    return combine_all(halves, combine);
  }
}

template <op Code>
struct combine_by {
  template <class T>
  DOTCAST_INLINE T operator()(T x, T y) const {
    return apply_op<Code>(x, y);
  }
};

template <class T, int N>
DOTCAST_INLINE T add_all(const pack<T, N>& values) {
  return combine_all(values, combine_by<op::add>{});
}

}  // namespace dotcast::detail
