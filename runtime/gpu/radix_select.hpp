// The steps of a radix select, which finds the key of one rank a digit at a time, from the top.
// They compile for the host too, where they are tested.
#pragma once

#include "dotcast/runtime/device/kernel.hpp"
#include "dotcast/runtime/plan/dense_rows.hpp"
#include "dotcast/runtime/plan/quantile_table.hpp"

namespace dotcast::detail {

inline constexpr int digit_bits = 11;
inline constexpr int digit_values = 1 << digit_bits;

/// The digit that one pass over the keys counts.
template <class Word>
struct digit_pass {
  static constexpr int key_bits = 8 * sizeof(Word);
  static constexpr int count = (key_bits + digit_bits - 1) / digit_bits;

  int ordinal;

  DOTCAST_INLINE bool is_last() const { return ordinal == count - 1; }
  DOTCAST_INLINE int shift() const { return is_last() ? 0 : key_bits - digit_bits * (ordinal + 1); }
  /// The bits of this digit, and of all after it.
  DOTCAST_INLINE Word open_bits() const {
    return key_map<Word>::last_key >> (digit_bits * ordinal);
  }
};

/// What the passes so far have found.
template <class Word>
struct key_search {
  /// The digits that are known, and zeros for the others.
  Word prefix;
  /// The wanted key's rank, among those with that prefix.
  index rank;
  /// How many keys of the row are not NaN.
  index numbers;
  /// How many have the prefix.
  index candidates = 0;
};

/// What a thread sees in one pass, besides the digits that it counts.
template <class Word>
struct key_census {
  unsigned nans = 0;
  /// The least key beyond those with the prefix. It may be the wanted key's neighbour.
  Word least_beyond = key_map<Word>::last_key;

  /// Calls `count(digit)` if the key has the prefix.
  template <class Count>
  DOTCAST_KERNEL_PART void see(Word key, const key_map<Word>& keys, Word prefix,
                               digit_pass<Word> pass, const Count& count) {
    const Word rest = key ^ prefix;
    if (rest <= pass.open_bits()) {
      count(static_cast<int>(rest >> pass.shift()));
    } else if (key > prefix && key < least_beyond) {
      least_beyond = key;
    }
    nans += keys.is_nan(key) ? 1 : 0;
  }
};

/// The counts of some neighbouring digits. `before` keys have a lesser digit than the first.
template <class Word, int Digits>
struct digit_counts {
  int first_digit;
  index before;
  pack<index, Digits> counts;

  /// If the key that `search` wants has one of these digits, gives that to `found`.
  DOTCAST_KERNEL_PART void narrow(const key_search<Word>& search, digit_pass<Word> pass,
                                  key_search<Word>& found) const {
    index rank = search.rank - before;
    DOTCAST_UNROLL
    for (int i = 0; i < Digits; ++i) {
      const auto digit = static_cast<Word>(static_cast<Word>(first_digit + i) << pass.shift());
      if (rank >= 0 && rank < counts[i])
        found = {static_cast<Word>(search.prefix | digit), rank, search.numbers, counts[i]};
      rank -= counts[i];
    }
  }
};

/// Some of the quantiles of all rows. A search is for one quantile of one row.
template <class Word>
struct quantile_batch {
  static constexpr int most = 64;

  dense_rows<Word> rows;
  quantile_table<Word> table;
  index first_column;
  int count;
  pack<double, most> qs;

  DOTCAST_INLINE index searches() const { return rows.count * count; }
  DOTCAST_INLINE index row_of(index search) const { return search / count; }

  DOTCAST_INLINE quantile_place place_of(index search, index numbers) const {
    return quantile_place::of(qs[static_cast<int>(search % count)], numbers);
  }

  DOTCAST_INLINE void write(index search, index numbers, Word key, Word next_key) const {
    const double value = table.value_at(place_of(search, numbers), rows.keys.bits_of(key),
                                        rows.keys.bits_of(next_key));
    table.write(row_of(search), first_column + search % count,
                table.is_defined(numbers, rows.length) ? value : not_a_number<double>);
  }
};

/// Reads a quantile from a row that is sorted.
template <class Word>
struct pick_step {
  quantile_batch<Word> batch;

  DOTCAST_KERNEL_PART void operator()(index search) const {
    const key_map<Word>& keys = batch.rows.keys;
    const Word* const row = batch.rows.row(batch.row_of(search));
    index numbers = 0;
    for (index end = batch.rows.length; numbers < end;) {
      const index middle = (numbers + end) / 2;
      if (keys.is_nan(keys.key_of(row[middle]))) {
        end = middle;
      } else {
        numbers = middle + 1;
      }
    }
    if (numbers == 0) return batch.write(search, 0, 0, 0);
    const quantile_place place = batch.place_of(search, numbers);
    batch.write(search, numbers, keys.key_of(row[place.rank]), keys.key_of(row[place.next_rank()]));
  }
};

/// What all blocks of a search have counted in one pass. It starts as zeros.
struct digit_tally {
  unsigned long long counts[digit_values];
  unsigned long long nans;
  /// The complement of the least key beyond the prefix.
  unsigned long long inverse_beyond;
};

/// A shortlist has room for one in this many of its block's elements.
inline constexpr int shortlist_share = 4;

/// One pass of searches whose rows are split among blocks.
template <class Word>
struct split_search {
  quantile_batch<Word> batch;
  index splits, span;
  digit_pass<Word> pass;
  /// One of each for every search. The first pass sets the states.
  key_search<Word>* states;
  digit_tally* tallies;
  /// Unless null, each block of the second pass lists its elements that have the first digit, if
  /// few do. If those fit its room, later passes read no others.
  Word* shortlists = nullptr;
  unsigned* shortlist_lengths = nullptr;

  DOTCAST_INLINE index shortlist_room() const { return span / shortlist_share; }
};

}  // namespace dotcast::detail
