// The sort of short rows, and the steps before and after a radix sort of long ones. All but the
// kernel itself compiles for the host too.
#pragma once

#include "dotcast/runtime/gpu/bitonic.hpp"
#include "dotcast/runtime/plan/dense_rows.hpp"

namespace dotcast::detail {

/// A tile holds whole rows, each filled up to 2^row_bits entries.
template <class Word>
struct tile_sort {
  using entry = std::conditional_t<sizeof(Word) <= 4, narrow_entry, wide_entry>;

  dense_rows<Word> rows;
  ordered_rows<Word> sorted;
  int row_bits;

  index tiles() const { return divide_up(rows.count, sort_tile_size >> row_bits); }

  template <class Team>
  DOTCAST_KERNEL_PART void sort(index tile, entry* entries, const Team& team) const {
    const index first_row = tile * (sort_tile_size >> row_bits);
    DOTCAST_UNROLL
    for (int turn = 0; turn < sort_tile_size / Team::size; ++turn) {
      const int i = turn * Team::size + team.rank();
      const index row = first_row + (i >> row_bits);
      const int column = i & ((1 << row_bits) - 1);
      entries[padded_slot(i)] = row < rows.count && column < rows.length
                                    ? entry::of(rows.keys.key_of(rows.row(row)[column]), column)
                                    : entry::last();
    }
    team.sync();
    sort_runs_of_tile(entries, row_bits, team);
    for (int i = team.rank(); i < sort_tile_size; i += Team::size) {
      const index row = first_row + (i >> row_bits);
      const int column = i & ((1 << row_bits) - 1);
      if (row < rows.count && column < rows.length)
        write_ordered(rows, sorted, row, column, entries[padded_slot(i)].position());
    }
  }
};

/// CUB is compiled for keys of two sizes only.
template <class Word>
using radix_key_t = std::conditional_t<sizeof(Word) <= 4, std::uint32_t, std::uint64_t>;

/// Writes each element's key, and its place among all rows unless `places` is null.
template <class Word>
struct encode_step {
  dense_rows<Word> rows;
  radix_key_t<Word>* keys;
  index* places;
  /// Unless null, this is set if some key does not give its element back.
  int* is_lossy;

  DOTCAST_KERNEL_PART void operator()(index i) const {
    const Word bits = rows.bits[i];
    const Word key = rows.keys.key_of(bits);
    keys[i] = key;
    if (places != nullptr) places[i] = i;
    if (is_lossy != nullptr && rows.keys.bits_of(key) != bits) *is_lossy = 1;
  }
};

template <class Word>
struct decode_step {
  key_map<Word> map;
  const radix_key_t<Word>* keys;
  Word* values;

  DOTCAST_KERNEL_PART void operator()(index i) const {
    values[i] = map.bits_of(static_cast<Word>(keys[i]));
  }
};

/// Makes each place's row its key. A stable sort by that brings the rows together again.
template <class Key>
struct row_key_step {
  const index* places;
  index length;
  Key* keys;

  DOTCAST_KERNEL_PART void operator()(index i) const {
    keys[i] = static_cast<Key>(places[i] / length);
  }
};

template <class Word>
struct collect_step {
  dense_rows<Word> rows;
  const index* places;
  ordered_rows<Word> sorted;

  DOTCAST_KERNEL_PART void operator()(index i) const {
    const index row = rows.count == 1 ? 0 : i / rows.length;
    write_ordered(rows, sorted, row, i - row * rows.length, places[i] - row * rows.length);
  }
};

#ifdef __CUDACC__
template <class Word>
__global__ void __launch_bounds__(block_threads)
    sort_tiles(const __grid_constant__ tile_sort<Word> job) {
  __shared__ typename tile_sort<Word>::entry entries[padded_slot(sort_tile_size)];
  job.sort(blockIdx.x, entries, block_team{});
}
#endif

}  // namespace dotcast::detail
