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
  /// An insertion costs a whole warp as much as one lane, so a lane holds an entry back until some
  /// lane has a second.
  narrow_entry waiting;
  float_screen screen;

  DOTCAST_INLINE void insert(narrow_entry entry) {
    DOTCAST_UNROLL
    for (int i = room - 1; i > 0; --i)
      entries[i] = entry < entries[i - 1] ? entries[i - 1]
                   : entry < entries[i]   ? entry
                                          : entries[i];
    if (entry < entries[0]) entries[0] = entry;
  }

  DOTCAST_INLINE void admit_waiting() {
    insert(waiting);
    waiting = narrow_entry::last();
  }

  DOTCAST_INLINE std::uint32_t last_key() const {
    return static_cast<std::uint32_t>(entries[room - 1].both >> 32);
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
    none.waiting = narrow_entry::last();
    set_screen(none);
    return none;
  }

  DOTCAST_INLINE state merge(state a, const state& b) const {
    a.admit_waiting();
    a.insert(b.waiting);
    DOTCAST_UNROLL
    for (int i = 0; i < b.room; ++i) {
      if (i >= b.room - k && b.entries[i] < a.entries[a.room - 1]) a.insert(b.entries[i]);
    }
    return a;
  }

  template <int N>
  DOTCAST_INLINE state fold(state best, const pack<T, N>& values, index position,
                            index step) const {
    bool has_any = false;
    DOTCAST_UNROLL
    for (const T& x : values.items) has_any |= may_win(best, x);
    if (!holds_in_any_lane(has_any)) return best;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) {
      if (!holds_in_any_lane(may_win(best, values[i]))) continue;
      const auto bits = bits_as<key_word_t<T>>(values[i]);
      const auto place = static_cast<unsigned>(position) + i * static_cast<unsigned>(step);
      offer(best, narrow_entry::of(keys.key_of(bits), 2 * place + (bits >= keys.sign_bit ? 1 : 0)));
    }
    return best;
  }

  DOTCAST_INLINE result finish(state best, index) const {
    best.admit_waiting();
    return best;
  }

 private:
  /// Only a hint to act together: it is true whenever the lane's own `condition` is.
  DOTCAST_INLINE static bool holds_in_any_lane(bool condition) {
    return DOTCAST_HOST_OR_DEVICE(condition, __any_sync(__activemask(), condition) != 0);
  }

  /// Nearly all floats plainly lose, and need no key.
  DOTCAST_INLINE bool may_win(const state& best, const T& x) const {
    if constexpr (std::is_same_v<T, float>) {
      return best.screen.passes(x);
    } else {
      return keys.key_of(bits_as<key_word_t<T>>(x)) <= best.last_key();
    }
  }

  DOTCAST_INLINE void offer(state& best, narrow_entry entry) const {
    const bool wins = entry < best.entries[best.room - 1];
    if (holds_in_any_lane(wins && best.waiting < narrow_entry::last())) {
      best.admit_waiting();
      set_screen(best);
    }
    if (wins) best.waiting = entry;
  }

  DOTCAST_INLINE void set_screen(state& best) const {
    best.screen = {};
    if constexpr (std::is_same_v<T, float>)
      best.screen = float_screen::below(keys, best.last_key() + 1);
  }
};

}  // namespace dotcast::detail
