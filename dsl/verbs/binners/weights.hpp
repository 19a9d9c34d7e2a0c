// The binner of a weighted histogram.
#pragma once

#include "dotcast/dsl/verbs/binners/entry.hpp"
#include "dotcast/dsl/verbs/binners/ranges.hpp"

namespace dotcast::detail {

/// Takes the bins from the plain histogram's binner, and the amounts from the weights.
template <class Edge, class Weight>
class weighted_binner : public summing<Weight> {
 public:
  static constexpr bool has_effects = false;
  static constexpr int most_entries = 8;

  explicit weighted_binner(const bins& range) : plain_(range) {}

  template <class T, int N>
  DOTCAST_INLINE auto entries_of(const pack<tuple<T, Weight>, N>& weighted, index, index) const {
    using amount = typename summing<Weight>::shared;
    pack<T, N> values;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) values[i] = at<0>(weighted[i]);
    const auto counted = plain_.entries_of(values, 0, 0);
    pack<bin_entry<int, amount>, N> entries;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i)
      entries[i] = {counted[i].bin, static_cast<amount>(at<1>(weighted[i]))};
    return entries;
  }

 private:
  range_binner<Edge> plain_;
};

}  // namespace dotcast::detail
