// The CPU's top-k, as a fold. A line's state is the entries that may yet be among its best.
#pragma once

#include <algorithm>

#include "dotcast/runtime/cpu/loops.hpp"
#include "dotcast/runtime/cpu/sort.hpp"

namespace dotcast::detail {

template <class Word>
class top_k_folder {
 public:
  top_k_folder(const key_map<Word>& keys, index k, index length, const ordered_rows<Word>& best)
      : keys_(keys), k_(k), capacity_(std::min(2 * k + 16, length + 1)), best_(best) {}

  cpu_folder erased() const { return {this, state_size(), start, fold, merge, finish}; }

 private:
  /// Room for `capacity_` entries follows it.
  struct candidates {
    /// The worst of some k entries.
    wide_entry bar;
    index count;

    wide_entry* entries() { return reinterpret_cast<wide_entry*>(this + 1); }
    const wide_entry* entries() const { return reinterpret_cast<const wide_entry*>(this + 1); }
  };

  static const top_k_folder& self(const void* folder) {
    return *static_cast<const top_k_folder*>(folder);
  }

  std::size_t state_size() const {
    return sizeof(candidates) + sizeof(wide_entry) * static_cast<std::size_t>(capacity_);
  }

  candidates& state_at(void* states, index line) const {
    return *reinterpret_cast<candidates*>(static_cast<std::byte*>(states) + line * state_size());
  }

  void keep_best(candidates& kept) const {
    std::nth_element(kept.entries(), kept.entries() + k_ - 1, kept.entries() + kept.count);
    kept.bar = kept.entries()[k_ - 1];
    kept.count = k_;
  }

  void offer(candidates& kept, const wide_entry& entry) const {
    if (!(entry < kept.bar)) return;
    kept.entries()[kept.count++] = entry;
    if (kept.count == capacity_) keep_best(kept);
  }

  /// Unlike the offers, this vectorises, and soon it is all that most runs need.
  Word least_key(const Word* run, int count) const {
    const key_map<Word> keys = keys_;
    Word least = keys.last_key;
    for (int i = 0; i < count; ++i) least = std::min(least, keys.key_of(run[i]));
    return least;
  }

  void fold_line(candidates& kept, const panel& from, int line) const {
    constexpr int run = 32;
    const auto* const values = static_cast<const Word*>(from.planes[0]);
    for (int first = 0; first < from.length; first += run) {
      const int end = std::min(first + run, from.length);
      if (from.values.per_value == 1 &&
          least_key(values + from.values.at(line, first), end - first) > kept.bar.key)
        continue;
      for (int i = first; i < end; ++i) {
        const Word bits = values[from.values.at(line, i)];
        offer(kept, wide_entry::of(keys_.key_of(bits), from.positions.at(line, i),
                                   bits >= keys_.sign_bit));
      }
    }
  }

  static void start(const void* folder, void* states, int count) {
    for (int line = 0; line < count; ++line)
      self(folder).state_at(states, line) = {wide_entry::last(), 0};
  }

  static void fold(const void* folder, void* states, const panel& from, void* /*target*/) {
    for (int line = 0; line < from.lines; ++line)
      self(folder).fold_line(self(folder).state_at(states, from.states.at(line, 0)), from, line);
  }

  static void merge(const void* folder, void* earlier, const void* later) {
    const auto& more = *static_cast<const candidates*>(later);
    for (index i = 0; i < more.count; ++i)
      self(folder).offer(*static_cast<candidates*>(earlier), more.entries()[i]);
  }

  static void finish(const void* folder, const void* states, int lines, panel::grid targets,
                     index /*count*/, void* /*target*/) {
    const top_k_folder& own = self(folder);
    for (int line = 0; line < lines; ++line) {
      // A finished state is not read again, so it is sorted where it lies.
      candidates& kept = own.state_at(const_cast<void*>(states), line);
      own.keep_best(kept);
      sort_keys(std::span(kept.entries(), own.k_));
      for (index i = 0; i < own.k_; ++i)
        own.best_.write(targets.at(line, 0) * own.k_ + i, kept.entries()[i], own.keys_);
    }
  }

  key_map<Word> keys_;
  index k_, capacity_;
  ordered_rows<Word> best_;
};

}  // namespace dotcast::detail
