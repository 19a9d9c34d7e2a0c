// The binners of bincount and sum_by, whose values name their own bins.
#pragma once

#include <algorithm>

#include "dotcast/dsl/verbs/binners/entry.hpp"
#include "dotcast/runtime/device/fault.hpp"

namespace dotcast::detail {

/// Narrow labels stay narrow, which saves a kernel registers.
template <class Label>
using label_t = std::conditional_t<std::is_same_v<decltype(+Label{}), int>, int, index>;

template <class Label>
class checked_labels {
 public:
  static constexpr bool has_effects = true;

  explicit checked_labels(index count)
      : count_(count), last_(static_cast<Label>(std::min<index>(count - 1, highest<Label>))) {}

 protected:
  /// Reports the first entry that has no bin, and puts all such in bin 0.
  template <class Entry, int N>
  DOTCAST_INLINE pack<Entry, N> checked(pack<Entry, N> entries, index position, index step) const {
    bool are_valid = true;
    DOTCAST_UNROLL
    for (const auto& entry : entries.items) are_valid &= is_valid(entry.bin);
    if (are_valid) return entries;
    // A whole `fault` for each candidate would make a kernel spill registers.
    int first = -1;
    Label label{};
    int i = 0;
    DOTCAST_UNROLL
    for (Entry& entry : entries.items) {
      if (!is_valid(entry.bin)) {
        if (first < 0) {
          first = i;
          label = entry.bin;
        }
        entry.bin = 0;
      }
      ++i;
    }
    raise({fault_kind::label, label, 0, count_, position + first * step});
    return entries;
  }

 private:
  DOTCAST_INLINE bool is_valid(Label label) const { return wrapping(label) <= wrapping(last_); }

  index count_;
  /// Not negative, since a histogram without bins never runs.
  Label last_;
};

template <class Label>
struct label_binner : checked_labels<Label>, counting {
  using checked_labels<Label>::checked_labels;

  template <int N>
  DOTCAST_INLINE auto entries_of(const pack<Label, N>& labels, index position, index step) const {
    pack<bin_entry<Label, shared>, N> entries;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) entries[i] = {labels[i], 1};
    return this->checked(entries, position, step);
  }
};

/// Counts each of the 256 values of a byte, from the lowest up, so it has nothing to check.
struct byte_binner : counting {
  static constexpr bool has_effects = false;
  static constexpr bool takes_copies = true;
  static constexpr int bins = 256;

  template <class Byte, int N>
  DOTCAST_INLINE auto entries_of(const pack<Byte, N>& bytes, index, index) const {
    pack<bin_entry<int, shared>, N> entries;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) entries[i] = {bytes[i] - lowest<Byte>, 1};
    return entries;
  }
};

template <class Label, class T>
struct sum_binner : checked_labels<Label>, summing<T> {
  using checked_labels<Label>::checked_labels;
  using typename summing<T>::shared;

  template <int N>
  DOTCAST_INLINE auto entries_of(const pack<tuple<Label, T>, N>& labelled, index position,
                                 index step) const {
    pack<bin_entry<Label, shared>, N> entries;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i)
      entries[i] = {at<0>(labelled[i]), static_cast<shared>(at<1>(labelled[i]))};
    return this->checked(entries, position, step);
  }
};

}  // namespace dotcast::detail
