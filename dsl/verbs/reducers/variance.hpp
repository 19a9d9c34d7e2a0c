// The reducer of var and stddev.
#pragma once

#include "dotcast/dsl/verbs/reducers/combining.hpp"

namespace dotcast::detail {

/// Chan, Golub and LeVeque's update, which never subtracts large sums.
template <class T, bool TakesRoot>
struct variance_reducer : commutative {
  static constexpr bool prefers_runs = true;
  using input = T;
  using result = T;
  struct state {
    double count, mean, squares;
  };

  index lost_degrees;

  DOTCAST_INLINE state identity() const { return {}; }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const double gap = b.mean - a.mean;
    const double share = b.count / (a.count + b.count);
    return {a.count + b.count, a.mean + gap * share,
            a.squares + b.squares + gap * gap * a.count * share};
  }

  template <int N>
  DOTCAST_INLINE state fold(const state& so_far, const pack<T, N>& values, index, index) const {
    pack<T, N> spread;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) spread[i] = values[i] - values[0];
    const T centre = add_all(spread) / N;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) spread[i] = (spread[i] - centre) * (spread[i] - centre);
    return merge(so_far, {N, static_cast<double>(values[0]) + centre, add_all(spread)});
  }

  DOTCAST_INLINE result finish(const state& all, index count) const {
    if (count == 0 || count <= lost_degrees) return not_a_number<T>;
    const double variance = all.squares / static_cast<double>(count - lost_degrees);
    return static_cast<T>(TakesRoot ? dotcast::sqrt(variance) : variance);
  }
};

}  // namespace dotcast::detail
