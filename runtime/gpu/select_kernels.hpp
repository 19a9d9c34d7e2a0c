// The kernels of a radix select; see radix_select.hpp. One block makes all passes over a row that
// its cache holds. A longer row takes two launches for each pass.
#pragma once

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "dotcast/runtime/gpu/radix_select.hpp"

namespace dotcast::detail {

/// A block's counts for one pass.
template <class Word>
struct block_tally {
  unsigned counts[digit_values];
  unsigned nans;
  Word least_beyond;
  unsigned listed;
};

/// Where a block lists the elements that it counts, until there is no more room.
template <class Word>
struct shortlist {
  Word* elements;
  unsigned room;
  bool is_open = true;

  DOTCAST_KERNEL_PART void add(Word element, unsigned& length) {
    if (!is_open) return;
    const unsigned place = atomicAdd(&length, 1U);
    is_open = place < room;
    if (is_open) elements[place] = element;
  }
};

struct no_shortlist {
  DOTCAST_KERNEL_PART void add(auto /*element*/, unsigned& /*length*/) {}
};

struct lesser_key {
  template <class Word>
  DOTCAST_KERNEL_PART Word operator()(Word a, Word b) const {
    return b < a ? b : a;
  }
};

/// Counts the digits of `length` elements. All threads must call this, once none reads `tally`. It
/// ends with a barrier.
template <class Word, class List = no_shortlist>
DOTCAST_KERNEL_PART void count_digits(const Word* bits, int length, const key_map<Word> keys,
                                      Word prefix, digit_pass<Word> pass, block_tally<Word>& tally,
                                      List listed = {}) {
  const int thread = static_cast<int>(threadIdx.x);
  for (int digit = thread; digit < digit_values; digit += block_threads) tally.counts[digit] = 0;
  if (thread == 0) tally.nans = tally.listed = 0;
  __syncthreads();

  key_census<Word> census;
  const auto see = [&](Word element) {
    census.see(keys.key_of(element), keys, prefix, pass, [&](int digit) {
      atomicAdd(tally.counts + digit, 1U);
      listed.add(element, tally.listed);
    });
  };
  constexpr int in_flight = 8;
  int next = thread;
#pragma unroll 1
  for (; next + (in_flight - 1) * block_threads < length; next += in_flight * block_threads) {
    pack<Word, in_flight> loaded;
    DOTCAST_UNROLL
    for (int i = 0; i < in_flight; ++i) loaded[i] = bits[next + i * block_threads];
    DOTCAST_UNROLL
    for (const Word element : loaded.items) see(element);
  }
#pragma unroll 4
  for (; next < length; next += block_threads) see(bits[next]);

  if (census.nans != 0) atomicAdd(&tally.nans, census.nans);
  if (pass.is_last() || !std::is_same_v<List, no_shortlist>) {
    using reduction = cub::BlockReduce<Word, block_threads>;
    __shared__ typename reduction::TempStorage room;
    const Word least = reduction(room).Reduce(census.least_beyond, lesser_key{});
    if (thread == 0) tally.least_beyond = least;
    // It may be the wanted key's neighbour.
    if (thread == 0 && least != keys.last_key) listed.add(keys.bits_of(least), tally.listed);
  }
  __syncthreads();
}

/// Gives `search` its next digit, and after the last writes its quantile. All threads must call
/// this, with a barrier between two calls.
template <class Word, class Count>
DOTCAST_KERNEL_PART key_search<Word> choose_digit(const quantile_batch<Word>& batch, index number,
                                                  key_search<Word> search, digit_pass<Word> pass,
                                                  const Count* counts, index nans,
                                                  Word least_beyond) {
  using scan = cub::BlockScan<Count, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename scan::TempStorage room;
  __shared__ key_search<Word> found, neighbour;
  if (pass.ordinal == 0) {
    search.numbers = batch.rows.length - nans;
    search.rank = batch.place_of(number, search.numbers).rank;
  }

  constexpr int own_digits = digit_values / block_threads;
  digit_counts<Word, own_digits> own{static_cast<int>(threadIdx.x) * own_digits, 0, {}};
  Count sum = 0;
  DOTCAST_UNROLL
  for (int i = 0; i < own_digits; ++i) {
    own.counts[i] = static_cast<index>(counts[own.first_digit + i]);
    sum += counts[own.first_digit + i];
  }
  Count before;
  Count total;
  scan(room).ExclusiveSum(sum, before, total);
  own.before = static_cast<index>(before);
  own.narrow(search, pass, found);
  if (pass.is_last()) own.narrow({search.prefix, search.rank + 1, search.numbers}, pass, neighbour);
  __syncthreads();

  if (pass.is_last() && threadIdx.x == 0) {
    const bool shares_prefix = search.rank + 1 < static_cast<index>(total);
    batch.write(number, search.numbers, found.prefix,
                shares_prefix ? neighbour.prefix : least_beyond);
  }
  return found;
}

template <class Word>
__global__ void __launch_bounds__(block_threads)
    select_in_rows(const __grid_constant__ quantile_batch<Word> batch) {
  __shared__ block_tally<Word> tally;
  const Word* const row = batch.rows.row(batch.row_of(blockIdx.x));
  key_search<Word> search{};
#pragma unroll 1
  for (digit_pass<Word> pass{0}; pass.ordinal < pass.count; ++pass.ordinal) {
    count_digits(row, static_cast<int>(batch.rows.length), batch.rows.keys, search.prefix, pass,
                 tally);
    search = choose_digit(batch, blockIdx.x, search, pass, tally.counts, tally.nans,
                          pass.is_last() ? tally.least_beyond : Word{});
  }
}

template <class Word>
__global__ void __launch_bounds__(block_threads)
    count_split_digits(const __grid_constant__ split_search<Word> job) {
  __shared__ block_tally<Word> own;
  const dense_rows<Word>& rows = job.batch.rows;
  const index number = blockIdx.x / job.splits;
  const index first = blockIdx.x % job.splits * job.span;
  const Word* elements = rows.row(job.batch.row_of(number)) + first;
  auto length = static_cast<int>(::min(job.span, rows.length - first));
  const key_search<Word> search = job.pass.ordinal == 0 ? key_search<Word>{} : job.states[number];
  const auto room = static_cast<unsigned>(job.shortlist_room());
  const int listing_pass = job.shortlists != nullptr ? 1 : job.pass.count;
  if (job.pass.ordinal > listing_pass && job.shortlist_lengths[blockIdx.x] <= room) {
    elements = job.shortlists + index{blockIdx.x} * room;
    length = static_cast<int>(job.shortlist_lengths[blockIdx.x]);
  }
  const bool lists =
      job.pass.ordinal == listing_pass && search.candidates * shortlist_share <= rows.length;
  if (lists) {
    count_digits(elements, length, rows.keys, search.prefix, job.pass, own,
                 shortlist<Word>{job.shortlists + index{blockIdx.x} * room, room});
  } else {
    count_digits(elements, length, rows.keys, search.prefix, job.pass, own);
  }

  using wide = unsigned long long;
  digit_tally& tally = job.tallies[number];
  for (unsigned digit = threadIdx.x; digit < digit_values; digit += block_threads) {
    if (own.counts[digit] != 0) atomicAdd(tally.counts + digit, wide{own.counts[digit]});
  }
  if (threadIdx.x != 0) return;
  if (job.pass.ordinal == listing_pass)
    job.shortlist_lengths[blockIdx.x] = lists ? own.listed : room + 1;
  if (own.nans != 0) atomicAdd(&tally.nans, wide{own.nans});
  if (job.pass.is_last()) atomicMax(&tally.inverse_beyond, ~wide{own.least_beyond});
}

template <class Word>
__global__ void __launch_bounds__(block_threads)
    choose_split_digits(const __grid_constant__ split_search<Word> job) {
  const digit_tally& tally = job.tallies[blockIdx.x];
  const key_search<Word> found = choose_digit(
      job.batch, blockIdx.x, job.pass.ordinal == 0 ? key_search<Word>{} : job.states[blockIdx.x],
      job.pass, tally.counts, static_cast<index>(tally.nans),
      static_cast<Word>(~tally.inverse_beyond));
  if (threadIdx.x == 0) job.states[blockIdx.x] = found;
}

}  // namespace dotcast::detail
