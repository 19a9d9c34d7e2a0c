// Quantiles by radix select. Each round counts the keys in equal bins over their range, and keeps
// the bins that hold a wanted rank. No order of the keys makes that slow.
#include <algorithm>
#include <array>
#include <vector>

#include "dotcast/runtime/cpu/sort.hpp"
#include "dotcast/runtime/cpu/vector_forms.hpp"
#include "dotcast/runtime/device/buffer.hpp"
#include "dotcast/runtime/device/threads.hpp"

namespace dotcast::detail {
namespace {

constexpr int most_bin_bits = 11;
/// Sorting is quicker for fewer keys than this, or for more ranks.
constexpr std::size_t least_keys = 16;
constexpr std::size_t most_ranks = 32;

template <class Word>
struct wanted_key {
  /// Among the keys that are left.
  index rank;
  Word* found;
};

template <class Word>
struct key_bins {
  Word least;
  int shift;

  std::size_t of(Word key) const { return static_cast<Word>(key - least) >> shift; }
};

/// Moves the keys of bins that have a wanted rank to the front, and gives them. Leaves in `wanted`
/// the ranks among those, and in `*found` the bins.
template <class Word>
std::span<Word> keep_wanted_bins(std::span<Word> keys, const key_bins<Word> bins,
                                 std::size_t bin_count, std::span<wanted_key<Word>> wanted) {
  std::array<index, 1 << most_bin_bits> counts;
  std::fill_n(counts.begin(), bin_count, 0);
  for (const Word key : keys) ++counts[bins.of(key)];

  auto next = wanted.begin();
  index seen = 0;
  index dropped = 0;
  for (std::size_t bin = 0; bin < bin_count; ++bin) {
    seen += counts[bin];
    const bool is_kept = next != wanted.end() && next->rank < seen;
    for (; next != wanted.end() && next->rank < seen; ++next) {
      next->rank -= dropped;
      *next->found = static_cast<Word>(bin);
    }
    if (!is_kept) dropped += counts[bin];
    counts[bin] = is_kept ? 1 : 0;
  }

  Word* end = keys.data();
  for (const Word key : keys) {
    *end = key;
    end += counts[bins.of(key)];
  }
  return {keys.data(), end};
}

template <class Word>
DOTCAST_VECTOR_PART void find_range(std::span<Word> keys, std::pair<Word, Word>* range) {
  Word least = keys[0];
  Word greatest = keys[0];
  for (const Word key : keys) {
    least = std::min(least, key);
    greatest = std::max(greatest, key);
  }
  *range = {least, greatest};
}

/// `wanted` is in order of rank. This overwrites the keys.
template <class Word>
void select_keys(std::span<Word> keys, std::span<wanted_key<Word>> wanted) {
  if (keys.size() < least_keys || wanted.size() > most_ranks) {
    sort_keys(keys);
    for (const auto& [rank, found] : wanted) *found = keys[rank];
    return;
  }
  std::pair<Word, Word> range;
  call_best_form<find_range<Word>>(keys, &range);
  const auto [least, greatest] = range;
  if (least == greatest) {
    for (const auto& each : wanted) *each.found = least;
    return;
  }
  const int bin_bits = std::clamp(bits_for(std::ssize(keys)) - 2, 4, most_bin_bits);
  const auto range_bits = static_cast<int>(std::bit_width(static_cast<Word>(greatest - least)));
  const key_bins<Word> bins{least, std::max(range_bits - bin_bits, 0)};
  keys = keep_wanted_bins(keys, bins, bins.of(greatest) + 1, wanted);

  while (!wanted.empty()) {
    const Word bin = *wanted[0].found;
    const auto in_bin = static_cast<std::size_t>(std::count_if(
        wanted.begin(), wanted.end(), [&](const auto& each) { return *each.found == bin; }));
    const auto is_in_bin = [&](Word key) { return bins.of(key) == bin; };
    const auto rest =
        in_bin == wanted.size() ? keys.end() : std::partition(keys.begin(), keys.end(), is_in_bin);
    select_keys<Word>({keys.begin(), rest}, wanted.first(in_bin));
    wanted = wanted.subspan(in_bin);
    for (auto& later : wanted) later.rank -= rest - keys.begin();
    keys = {rest, keys.end()};
  }
}

/// Counts in `numbers` those that are not NaN.
template <class Word>
DOTCAST_VECTOR_PART void write_keys(const Word* from, std::span<Word> to, const key_map<Word> keys,
                                    index* numbers) {
  index nans = 0;
  for (std::size_t i = 0; i < to.size(); ++i) {
    to[i] = keys.key_of(from[i]);
    nans += to[i] == keys.nan_key() ? 1 : 0;
  }
  *numbers = std::ssize(to) - (keys.is_floating() ? nans : 0);
}

/// Finds the quantiles of one row after another.
template <class Word>
class row_selector {
 public:
  row_selector(const dense_rows<Word>& rows, std::span<const double> qs)
      : rows_(rows),
        qs_(qs),
        room_(cpu, sizeof(Word) * static_cast<std::size_t>(rows.length)),
        found_(2 * qs.size()),
        wanted_(2 * qs.size()) {}

  void write_row(index row, const quantile_table<Word>& table) {
    const std::span keys(reinterpret_cast<Word*>(room_.data()), rows_.length);
    index numbers = 0;
    call_best_form<write_keys<Word>>(rows_.row(row), keys, rows_.keys, &numbers);
    const bool is_defined = table.is_defined(numbers, rows_.length);
    if (is_defined) find_neighbours(keys, numbers);
    for (std::size_t i = 0; i < qs_.size(); ++i) {
      const double value =
          table.value_at(quantile_place::of(qs_[i], numbers), rows_.keys.bits_of(found_[2 * i]),
                         rows_.keys.bits_of(found_[2 * i + 1]));
      table.write(row, static_cast<index>(i), is_defined ? value : not_a_number<double>);
    }
  }

 private:
  void find_neighbours(std::span<Word> keys, index numbers) {
    for (std::size_t i = 0; i < qs_.size(); ++i) {
      const auto place = quantile_place::of(qs_[i], numbers);
      wanted_[2 * i] = {place.rank, &found_[2 * i]};
      wanted_[2 * i + 1] = {place.next_rank(), &found_[2 * i + 1]};
    }
    std::sort(wanted_.begin(), wanted_.end(),
              [](const auto& a, const auto& b) { return a.rank < b.rank; });
    select_keys<Word>(keys, wanted_);
  }

  const dense_rows<Word>& rows_;
  std::span<const double> qs_;
  buffer room_;
  std::vector<Word> found_;
  std::vector<wanted_key<Word>> wanted_;
};

}  // namespace

template <class Word>
void quantiles_on_cpu(const dense_rows<Word>& rows, std::span<const double> qs,
                      const quantile_table<Word>& table) {
  ++thread_counters().kernels;
  for_each_task(rows.count, [&](index first, index end) {
    row_selector<Word> selector(rows, qs);
    for (index row = first; row < end; ++row) selector.write_row(row, table);
  });
}

#define DOTCAST_FOR_WORD(Word)                                                     \
  template void quantiles_on_cpu(const dense_rows<Word>&, std::span<const double>, \
                                 const quantile_table<Word>&);
DOTCAST_FOR_WORD(std::uint8_t)
DOTCAST_FOR_WORD(std::uint16_t)
DOTCAST_FOR_WORD(std::uint32_t)
DOTCAST_FOR_WORD(std::uint64_t)

}  // namespace dotcast::detail
