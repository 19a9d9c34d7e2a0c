// Any reducer, for the elements that are not NaN.
#pragma once

#include "dotcast/dsl/verbs/reducers/extrema.hpp"
#include "dotcast/dsl/verbs/reducers/totals.hpp"
#include "dotcast/runtime/device/fault.hpp"

namespace dotcast::detail {

// A value that changes nothing. Where a reducer has one, it takes a NaN's place without a branch.
template <class T, bool Averages>
DOTCAST_INLINE T neutral_value(const sum_reducer<T, Averages>& /*reducer*/) {
  return {};
}

template <class T>
DOTCAST_INLINE T neutral_value(const double_mean_reducer<T>& /*reducer*/) {
  return {};
}

template <op Code, class T>
DOTCAST_INLINE auto neutral_value(const extremum_reducer<Code, T>& reducer) {
  return reducer.identity();
}

template <class Reducer>
struct skip_nan_reducer {
  static constexpr bool is_ordered = Reducer::is_ordered;
  static constexpr bool needs_positions = Reducer::needs_positions;
  static constexpr bool needs_elements = Reducer::needs_elements;
  static constexpr bool has_effects = Reducer::has_effects || needs_elements;
  static constexpr bool prefers_runs = Reducer::prefers_runs;
  /// That of a user's operation is known only at run time; see `custom_skip_nan_reducer`.
  static constexpr bool is_sequential = false;
  using input = typename Reducer::input;
  using result = typename Reducer::result;
  struct state {
    typename Reducer::state kept;
    index skipped;
  };

  Reducer inner;

  DOTCAST_INLINE state identity() const { return {inner.identity(), 0}; }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
    return {inner.merge(a.kept, b.kept), a.skipped + b.skipped};
  }

  template <int N>
  DOTCAST_INLINE state fold(const state& so_far, pack<input, N> values, index position,
                            index step) const {
    int nans = 0;
    DOTCAST_UNROLL
    for (const input& x : values.items) nans += x != x ? 1 : 0;
    auto kept = so_far.kept;
    if constexpr (requires { neutral_value(inner); }) {
      DOTCAST_UNROLL
      for (input& x : values.items) x = x != x ? neutral_value(inner) : x;
      kept = inner.fold(kept, values, position, step);
    } else if (nans == 0) {
      kept = inner.fold(kept, values, position, step);
    } else if constexpr (N > 1) {
      // Runs of one are long code, so they share a loop.
      DOTCAST_NO_UNROLL
      for (int i = 0; i < N; ++i) {
        const input x = next_of(values, i);
        if (x == x) kept = inner.fold(kept, pack<input, 1>{{x}}, position + i * step, 0);
      }
    }
    return {kept, so_far.skipped + nans};
  }

  DOTCAST_INLINE result finish(const state& all, index count) const {
    if constexpr (needs_elements) {
      if (all.skipped == count) {
        raise({fault_kind::all_nan, 0, 0, count});
        return {};
      }
    }
    return inner.finish(all.kept, count - all.skipped);
  }

 private:
  /// Value `i`, for each i in turn. A GPU cannot index its registers, so there the values move up.
  template <int N>
  DOTCAST_INLINE static input next_of(pack<input, N>& values, [[maybe_unused]] int i) {
#ifdef __CUDA_ARCH__
    const input first = values[0];
    DOTCAST_UNROLL
    for (int k = 1; k < N; ++k) values[k - 1] = values[k];
    return first;
#else
    return values[i];
#endif
  }
};

}  // namespace dotcast::detail
