// A top-k for a small k, as a reducer whose state is a sorted list in registers. With it, the
// kernel of pairs finds nearest neighbours. It compiles for the host too.
#pragma once

#include "dotcast/runtime/math/order_keys.hpp"

namespace dotcast::detail {

/// The last k entries are the best so far. Those before them are zeros, which nothing displaces, so
/// the entry to beat is in the same register for any k.
struct few_best {
  static constexpr int room = 16;
  /// A position shares 32 bits with its element's sign.
  static constexpr index most_positions = (index{1} << 31) - 1;

  pack<narrow_entry, room> entries;

  DOTCAST_INLINE void offer(narrow_entry entry, int k) {
    if (!(entry < entries[room - 1])) return;
    DOTCAST_UNROLL
    for (int i = room - 1; i > 0; --i) {
      if (i % 2 == 1 && i < room - k) return;
      entries[i] = entry < entries[i - 1] ? entries[i - 1]
                   : entry < entries[i]   ? entry
                                          : entries[i];
    }
    if (entry < entries[0]) entries[0] = entry;
  }

  DOTCAST_INLINE wide_entry at(int rank, int k) const {
    const narrow_entry entry = entries[room - k + rank];
    return {static_cast<std::uint64_t>(entry.position()), entry.both >> 32};
  }
};

/// T has up to 32 bits.
template <class T>
struct few_best_reducer {
  static constexpr bool has_effects = false;
  using input = T;
  using state = few_best;
  using result = few_best;

  key_map<key_word_t<T>> keys;
  int k;

  DOTCAST_INLINE state identity() const {
    state none;
    DOTCAST_UNROLL
    for (int i = 0; i < none.room; ++i)
      none.entries[i] = i < none.room - k ? narrow_entry{} : narrow_entry::last();
    return none;
  }

  DOTCAST_INLINE state merge(state a, const state& b) const {
    DOTCAST_UNROLL
    for (int i = 0; i < b.room; ++i) {
      if (i >= b.room - k) a.offer(b.entries[i], k);
    }
    return a;
  }

  template <int N>
  DOTCAST_INLINE state fold(state best, const pack<T, N>& values, index position,
                            index step) const {
    pack<bool, N> may_win;
    if (!screen(best, values, may_win)) return best;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) {
      if (!may_win[i]) continue;
      const auto bits = bits_as<key_word_t<T>>(values[i]);
      const auto place = static_cast<unsigned>(position) + i * static_cast<unsigned>(step);
      best.offer(narrow_entry::of(keys.key_of(bits), 2 * place + (bits >= keys.sign_bit ? 1 : 0)),
                 k);
    }
    return best;
  }

  DOTCAST_INLINE result finish(const state& best, index) const { return best; }

 private:
  /// Nearly all floats plainly lose, and need no key. False if all of these do.
  template <int N>
  DOTCAST_INLINE bool screen(const state& best, const pack<T, N>& values,
                             pack<bool, N>& may_win) const {
    DOTCAST_UNROLL
    for (bool& each : may_win.items) each = true;
    if constexpr (std::is_same_v<T, float>) {
      const auto bar = static_cast<std::uint32_t>(best.entries[best.room - 1].both >> 32);
      const float_screen up_to_bar(keys, bar + 1);
      if (!up_to_bar.is_usable()) return true;
      bool has_any = false;
      DOTCAST_UNROLL
      for (int i = 0; i < N; ++i) has_any |= may_win[i] = up_to_bar.passes(values[i]);
      return has_any;
    }
    return true;
  }
};

}  // namespace dotcast::detail
