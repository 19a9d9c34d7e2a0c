#include "dotcast/runtime/cpu/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <utility>

#include "dotcast/runtime/cpu/vector_forms.hpp"
#include "dotcast/runtime/device/buffer.hpp"
#include "dotcast/runtime/device/threads.hpp"

namespace dotcast::detail {
namespace {

/// A call of vqsort takes about a microsecond, however few its keys.
constexpr std::size_t least_for_vectors = 48;

const hwy::Sorter& own_sorter() {
  thread_local const hwy::Sorter sorter;
  return sorter;
}

/// An insertion sort that never stops early. It does more steps, but none is a branch to
/// mispredict.
template <class Key>
void sort_few(std::span<Key> keys) {
  if constexpr (std::is_integral_v<Key>) {
    for (std::size_t end = 1; end < keys.size(); ++end) {
      const Key added = keys[end];
      Key above = std::max(keys[end - 1], added);
      for (std::size_t i = end; i > 1; --i)
        keys[i] = std::exchange(above, std::min(keys[i - 1], std::max(keys[i - 2], added)));
      keys[1] = above;
      keys[0] = std::min(keys[0], added);
    }
  } else {
    std::sort(keys.begin(), keys.end());
  }
}

void sort_bytes(std::span<std::uint8_t> keys) {
  std::array<std::size_t, 256> counts{};
  for (const std::uint8_t key : keys) ++counts[key];
  auto next = keys.begin();
  for (std::size_t key = 0; key < counts.size(); ++key)
    next = std::fill_n(next, counts[key], static_cast<std::uint8_t>(key));
}

/// Notes in `lost_bits` those that the keys would not give back.
template <class Word>
DOTCAST_VECTOR_PART void bits_to_keys(const Word* from, std::span<Word> to,
                                      const key_map<Word> keys, Word* lost_bits) {
  Word lost = 0;
  for (std::size_t i = 0; i < to.size(); ++i) {
    const Word key = keys.key_of(from[i]);
    lost |= keys.bits_of(key) ^ from[i];
    to[i] = key;
  }
  *lost_bits = lost;
}

template <class Word>
DOTCAST_VECTOR_PART void keys_to_bits(std::span<Word> words, const key_map<Word> keys) {
  for (Word& key : words) key = keys.bits_of(key);
}

/// Keys alone sort twice as quickly as entries. But the zeros have one key and so have the NaNs,
/// so where they differ, they are copied from the source in its order.
template <class Word>
void sort_values(const Word* from, std::span<Word> to, const key_map<Word> keys) {
  Word lost_bits = 0;
  call_best_form<bits_to_keys<Word>>(from, to, keys, &lost_bits);
  sort_keys(to);
  auto zeros = lost_bits != 0 ? std::lower_bound(to.begin(), to.end(), keys.zero_key()) : to.end();
  auto nans = lost_bits != 0 ? std::lower_bound(to.begin(), to.end(), keys.nan_key()) : to.end();
  call_best_form<keys_to_bits<Word>>(to, keys);
  if (lost_bits == 0) return;
  for (const Word bits : std::span(from, to.size())) {
    if (keys.key_of(bits) == keys.zero_key()) *zeros++ = bits;
    if (keys.key_of(bits) == keys.nan_key()) *nans++ = bits;
  }
}

template <class Entry, class Word>
void sort_entries(const dense_rows<Word> rows, const ordered_rows<Word> sorted, index first_row,
                  index end_row) {
  // Narrow entries sort as plain words.
  using key = std::conditional_t<std::is_same_v<Entry, narrow_entry>, std::uint64_t, Entry>;
  const auto length = static_cast<std::size_t>(rows.length);
  const buffer room(cpu, length * sizeof(key));
  const std::span entries(reinterpret_cast<key*>(room.data()), length);
  for (index row = first_row; row < end_row; ++row) {
    const Word* const from = rows.row(row);
    for (index i = 0; i < rows.length; ++i)
      entries[i] = std::bit_cast<key>(Entry::of(rows.keys.key_of(from[i]), i));
    sort_keys(entries);
    for (index i = 0; i < rows.length; ++i)
      write_ordered(rows, sorted, row, i, std::bit_cast<Entry>(entries[i]).position());
  }
}

}  // namespace

template <class Key>
void sort_keys(std::span<Key> keys) {
  if (keys.size() < least_for_vectors) {
    sort_few(keys);
  } else if constexpr (sizeof(Key) == 1) {
    sort_bytes(keys);
  } else {
    using same = std::conditional_t<std::is_same_v<Key, wide_entry>, hwy::uint128_t, Key>;
    own_sorter()(reinterpret_cast<same*>(keys.data()), keys.size(), hwy::SortAscending());
  }
}

template <class Word>
void sort_on_cpu(const dense_rows<Word>& rows, const ordered_rows<Word>& sorted) {
  ++thread_counters().kernels;
  for_each_task(rows.count, [&](index first, index end) {
    if (sorted.positions == nullptr) {
      for (index row = first; row < end; ++row) {
        sort_values(rows.row(row), std::span(sorted.values + row * rows.length, rows.length),
                    rows.keys);
      }
    } else if (sizeof(Word) <= 4 && rows.length <= index{1} << 32) {
      sort_entries<narrow_entry>(rows, sorted, first, end);
    } else {
      sort_entries<wide_entry>(rows, sorted, first, end);
    }
  });
}

#define DOTCAST_FOR_WORD(Word)              \
  template void sort_keys(std::span<Word>); \
  template void sort_on_cpu(const dense_rows<Word>&, const ordered_rows<Word>&);
DOTCAST_FOR_WORD(std::uint8_t)
DOTCAST_FOR_WORD(std::uint16_t)
DOTCAST_FOR_WORD(std::uint32_t)
DOTCAST_FOR_WORD(std::uint64_t)
template void sort_keys(std::span<wide_entry>);

}  // namespace dotcast::detail
