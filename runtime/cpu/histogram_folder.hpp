// Wraps binners for the CPU.
#pragma once

#include "dotcast/runtime/cpu/folder.hpp"
#include "dotcast/runtime/cpu/vector_forms.hpp"
#include "dotcast/runtime/cpu/vectors.hpp"

namespace dotcast::detail {

/// Writes the `sure_bin` of each of `count` values. The compiler vectorises it.
struct sure_bins_loop {
  static constexpr int count = 64;

  template <int /*VectorBytes*/, class Binner, class T>
  DOTCAST_VECTOR_PART static void run(const Binner* binner, const T* values, int* __restrict bins) {
    const Binner copy = *binner;
    for (int i = 0; i < count; ++i) bins[i] = copy.sure_bin(values[i]);
  }
};

/// A line's state is its table of totals.
template <class Outputs, class Binner>
struct histogram_folder {
  using total = typename Binner::total;

  Binner binner;
  bin_table table;

  static const histogram_folder& self(const void* folder) {
    return *static_cast<const histogram_folder*>(folder);
  }

  static void start(const void* folder, void* states, int count) {
    for (index i = 0; i < count * self(folder).table.bins; ++i)
      static_cast<total*>(states)[i] = total{};
  }

  static void count_one(const Binner& binner, total* totals, const panel& from, int line, int i) {
    const auto value =
        read_value(static_cast<const Outputs*>(nullptr), from.planes, from.values.at(line, i));
    const pack<std::remove_const_t<decltype(value)>, 1> alone{{value}};
    const auto entry = binner.entries_of(alone, from.positions.at(line, i), 0)[0];
    totals[entry.bin] = Binner::add(totals[entry.bin], entry.amount);
  }

  /// Finds the bins of a run together, in vectors, if the binner can. Gives how many it counted.
  static int count_runs(const Binner& binner, total* totals, const panel& from, int line) {
    using value = decltype(unwrap(std::declval<Outputs>()));
    int first = 0;
    if constexpr (std::floating_point<value> && requires(value x) { binner.sure_bin(x); }) {
      constexpr int run = sure_bins_loop::count;
      const auto find_bins = best_vector_form<sure_bins_loop, const Binner*, const value*, int*>();
      const value* const values =
          static_cast<const value*>(from.planes[0]) + from.values.at(line, 0);
      for (; from.values.per_value == 1 && first + run <= from.length; first += run) {
        int bins[run];
        find_bins(&binner, values + first, bins);
        for (int i = 0; i < run; ++i) {
          if (bins[i] >= 0) [[likely]] {
            ++totals[bins[i]];
          } else {
            count_one(binner, totals, from, line, first + i);
          }
        }
      }
    }
    return first;
  }

  static void fold(const void* folder, void* states, const panel& values, void* /*target*/) {
    const Binner binner = self(folder).binner;
    const panel from = values;  // A copy, which the writes below cannot be taken to change.
    for (int line = 0; line < from.lines; ++line) {
      total* totals =
          static_cast<total*>(states) + from.states.at(line, 0) * self(folder).table.bins;
      for (int i = count_runs(binner, totals, from, line); i < from.length; ++i)
        count_one(binner, totals, from, line, i);
    }
  }

  static void merge(const void* folder, void* earlier, const void* later) {
    total* totals = static_cast<total*>(earlier);
    for (index bin = 0; bin < self(folder).table.bins; ++bin) {
      totals[bin] = Binner::add(totals[bin], static_cast<const total*>(later)[bin]);
    }
  }

  static void finish(const void* folder, const void* states, int lines, panel::grid targets,
                     index /*count*/, void* target) {
    const bin_table table = self(folder).table;
    const auto* totals = static_cast<const total*>(states);
    for (int line = 0; line < lines; ++line) {
      for (index bin = 0; bin < table.bins; ++bin) {
        static_cast<total*>(target)[table.offset(targets.at(line, 0), bin)] = *totals++;
      }
    }
  }

  cpu_folder erased() const {
    return {this, sizeof(total) * static_cast<std::size_t>(table.bins), start, fold, merge, finish};
  }
};

}  // namespace dotcast::detail
