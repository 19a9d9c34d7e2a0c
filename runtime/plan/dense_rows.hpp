// What the CPU and the kernels sort and select from: rows of bits, one after another.
#pragma once

#include "dotcast/runtime/math/order_keys.hpp"

namespace dotcast::detail {

template <class Word>
struct dense_rows {
  const Word* bits;
  index count, length;
  key_map<Word> keys;

  DOTCAST_INLINE index size() const { return count * length; }
  DOTCAST_INLINE const Word* row(index number) const { return bits + number * length; }
};

/// Where ordered rows go. Either may be null.
template <class Word>
struct ordered_rows {
  Word* values;
  index* positions;

  /// This needs both.
  DOTCAST_INLINE void write(index place, const wide_entry& entry, const key_map<Word>& keys) const {
    values[place] = entry.bits(keys);
    positions[place] = entry.position();
  }
};

/// Puts the element at `position` of a row in `column`.
template <class Word>
DOTCAST_INLINE void write_ordered(const dense_rows<Word>& rows, const ordered_rows<Word>& sorted,
                                  index row, index column, index position) {
  const index place = row * rows.length + column;
  if (sorted.values != nullptr) sorted.values[place] = rows.row(row)[position];
  if (sorted.positions != nullptr) sorted.positions[place] = position;
}

}  // namespace dotcast::detail
