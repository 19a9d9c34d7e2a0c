// Which slot each value goes to, for the counting verbs. See runtime/gpu/tally_kernel.hpp.
#pragma once

#include <limits>

#include "dotcast/dsl/verbs/reducers/totals.hpp"
#include "dotcast/runtime/bins.hpp"
#include "dotcast/runtime/fault.hpp"

namespace dotcast::detail {

template <class Amount>
struct tally_entry {
  index slot;
  Amount amount;
};

struct counting {
  using shared = unsigned;
  using total = std::int64_t;

  static total add(total so_far, total more) { return so_far + more; }
};

/// After the bins come the slots for values below them, above them, and NaN.
template <class T>
struct bin_tallier : counting {
  static constexpr bool has_effects = false;

  edge_formula<T> edges;
  T low, scale;
  /// A value's place, in bins, is certain unless it is this close to an edge.
  T doubt;
  /// 0 if bins are too narrow for a place to tell even the nearest edge.
  unsigned placed_bins;

  explicit bin_tallier(const bins& range)
      : edges(range),
        low(edges[0]),
        scale(static_cast<T>(edges.count) / (edges.last - low)),
        doubt(4 * std::numeric_limits<T>::epsilon() *
              (static_cast<T>(edges.count) +
               dotcast::max(dotcast::abs(low), dotcast::abs(edges.last)) * scale)),
        placed_bins(doubt < T{0.25} ? static_cast<unsigned>(edges.count) : 0) {}

  DOTCAST_INLINE tally_entry<shared> entry_of(T x, index /*position*/) const {
    // Adding this leaves the nearest integer in the lowest bits.
    constexpr T rounder = sizeof(T) == 4 ? 0x1.8p23 : 0x1.8p52;
    using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    const T place = (x - low) * scale - T{0.5};
    const bits bin = bits_as<bits>(place + rounder) - bits_as<bits>(rounder);
    const T off_centre = place - static_cast<T>(static_cast<int>(bin));
    if (bin < placed_bins && dotcast::abs(off_centre) < T{0.5} - doubt)
      return {static_cast<int>(bin), 1};
    const bits edge = bin + (off_centre > 0 ? 1 : 0);
    const bits beside_edge = edge - (x < edges[static_cast<int>(edge)] ? 1 : 0);
    if (beside_edge < placed_bins) return {static_cast<int>(beside_edge), 1};
    if (x >= low && x <= edges.last) return {search(x), 1};
    return {edges.count + (x < low ? 0 : x > edges.last ? 1 : 2), 1};
  }

  DOTCAST_INLINE int search(T x) const {
    const T place = (x - low) * scale;
    const int last = edges.count - 1;
    int bin = place < static_cast<T>(last) ? static_cast<int>(place) : last;
    while (x < edges[bin]) --bin;
    while (bin < last && x >= edges[bin + 1]) ++bin;
    return bin;
  }
};

struct checked_labels {
  static constexpr bool has_effects = true;

  index label_count;

  DOTCAST_INLINE index slot_of(index label, index position) const {
    if (static_cast<std::uint64_t>(label) < static_cast<std::uint64_t>(label_count)) return label;
    raise({fault_kind::label, label, 0, label_count, position});
    return 0;
  }
};

struct label_tallier : checked_labels, counting {
  DOTCAST_INLINE tally_entry<shared> entry_of(index label, index position) const {
    return {slot_of(label, position), 1};
  }
};

template <class T>
struct sum_tallier : checked_labels {
  using total = decltype(running_sum<T>().value());
  using shared = total;

  static total add(const total& so_far, const total& more) {
    if constexpr (is_complex<T>) {
      return so_far + more;
    } else {
      return apply_op<op::add>(so_far, more);
    }
  }

  DOTCAST_INLINE tally_entry<shared> entry_of(const tuple<index, T>& labelled,
                                              index position) const {
    return {slot_of(at<0>(labelled), position), static_cast<shared>(at<1>(labelled))};
  }
};

}  // namespace dotcast::detail
