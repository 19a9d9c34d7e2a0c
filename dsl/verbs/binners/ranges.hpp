// Which bin of a histogram each value goes to. Its place on the axis mostly tells; near an edge,
// the edge itself decides.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "dotcast/dsl/trace/math/math.hpp"
#include "dotcast/dsl/verbs/binners/entry.hpp"
#include "dotcast/runtime/engines/bins.hpp"
#include "dotcast/runtime/math/exact.hpp"

namespace dotcast::detail {

/// After the bins come the bins for values above them, below them, and NaN.
template <class T>
class range_binner : public counting {
 public:
  static constexpr bool has_effects = false;

  explicit range_binner(const bins& range)
      : edges_(range),
        low_(edges_[0]),
        count_(static_cast<T>(edges_.count)),
        scale_(count_ / 2 / (edges_.last / 2 - low_ / 2)) {
    const T doubt = 4 * std::numeric_limits<T>::epsilon() *
                    (count_ + std::max(std::abs(low_), std::abs(edges_.last)) * scale_);
    if (doubt < T{0.25} && edges_.last - low_ < infinity<T>) sure_within_ = T{0.5} - doubt;
    // The last bin holds its upper edge.
    high_ = edges_.last;
    edges_.last = std::nextafter(edges_.last, infinity<T>);
  }

  template <int N>
  DOTCAST_INLINE auto entries_of(const pack<T, N>& values, index, index) const {
    pack<place, N> places;
    pack<bin_entry<int, shared>, N> entries;
    bool are_sure = true;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) {
      places[i] = place_of(values[i]);
      entries[i] = {bin_of(places[i].bin), 1};
      are_sure &= dotcast::abs(places[i].off_centre) < sure_within_;
    }
    if (are_sure) return entries;
    if (sure_within_ == 0) {
      DOTCAST_UNROLL
      for (int i = 0; i < N; ++i) entries[i].bin = search(values[i]);
      return entries;
    }
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) entries[i].bin = ask_nearest_edge(values[i], places[i]);
    return entries;
  }

  /// Rounded down, an integer is on the same side of each edge as before, unless it lands on the
  /// last.
  template <wide_integer Integer, int N>
  DOTCAST_INLINE auto entries_of(const pack<Integer, N>& integers, index, index) const {
    pack<T, N> values;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) {
      values[i] = static_cast<T>(integers[i]);
      if (dotcast::abs(values[i]) < 0x1p53) continue;
      values[i] = is_less(high_, integers[i]) ? infinity<T> : rounded_down(integers[i]);
    }
    return entries_of(values, 0, 0);
  }

  /// The bin of x if its place tells, and else -1. It has no branch, so the CPU's loops vectorise.
  DOTCAST_INLINE int sure_bin(T x) const {
    const place found = place_of(x);
    return bin_of(found.bin) | -static_cast<int>(!(dotcast::abs(found.off_centre) < sure_within_));
  }

 private:
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

  struct place {
    /// Below the first bin, this wraps round to large numbers.
    bits bin;
    T off_centre;
  };

  DOTCAST_INLINE place place_of(T x) const {
    // Adding this leaves the nearest integer in the lowest bits.
    constexpr T rounder = sizeof(T) == 4 ? 0x1.8p23 : 0x1.8p52;
    const T unbounded = (x - low_) * scale_ - T{0.5};
    const T in_bins = unbounded > count_ ? count_ : unbounded;
    const T rounded = in_bins + rounder;
    return {bits_as<bits>(rounded) - bits_as<bits>(rounder), in_bins - (rounded - rounder)};
  }

  DOTCAST_INLINE int bin_of(bits bin) const {
    return static_cast<int>(dotcast::min(bin, static_cast<bits>(edges_.count) + 1));
  }

  DOTCAST_INLINE int ask_nearest_edge(T x, place near) const {
    const bits edge = near.bin + (near.off_centre > 0 ? 1 : 0);
    const int bin = bin_of(edge - (x < edges_[static_cast<int>(edge)] ? 1 : 0));
    return dotcast::isnan(x) ? edges_.count + 2 : bin;
  }

  DOTCAST_INLINE int search(T x) const {
    if (!(x >= low_ && x < edges_.last)) return edges_.count + (x > low_ ? 0 : x < low_ ? 1 : 2);
    const T in_bins = (x / 2 - low_ / 2) * scale_ * 2;
    const int last = edges_.count - 1;
    int bin = in_bins < static_cast<T>(last) ? static_cast<int>(in_bins) : last;
    while (x < edges_[bin]) --bin;
    while (x >= edges_[bin + 1]) ++bin;
    return bin;
  }

  edge_formula<T> edges_;
  T low_, high_, count_, scale_;
  /// A value's place tells its bin if it is this close to the centre. 0 if bins are too narrow for
  /// a place to tell even the nearest edge.
  T sure_within_ = 0;
};

}  // namespace dotcast::detail
