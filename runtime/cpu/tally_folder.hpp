// Wraps talliers for the CPU.
#pragma once

#include "dotcast/runtime/cpu/folder.hpp"

namespace dotcast::detail {

/// A line's state is its table of totals.
template <class Outputs, class Tallier>
struct tally_folder {
  using total = typename Tallier::total;

  /// The tallier comes first, so a kernel can take this object's address for the tallier's.
  Tallier tallier;
  tally_shape table;

  static const tally_folder& self(const void* folder) {
    return *static_cast<const tally_folder*>(folder);
  }

  static void start(const void* folder, void* states, int count) {
    for (index i = 0; i < count * self(folder).table.slots; ++i)
      static_cast<total*>(states)[i] = total{};
  }

  static void fold(const void* folder, void* states, const panel& values, void* /*target*/) {
    const Tallier tallier = self(folder).tallier;
    const panel from = values;  // A copy, which the writes below cannot be taken to change.
    for (int line = 0; line < from.lines; ++line) {
      total* totals =
          static_cast<total*>(states) + from.states.at(line, 0) * self(folder).table.slots;
      for (int i = 0; i < from.length; ++i) {
        const auto value =
            read_value(static_cast<const Outputs*>(nullptr), from.planes, from.values.at(line, i));
        const pack<std::remove_const_t<decltype(value)>, 1> alone{{value}};
        const auto entry = tallier.entries_of(alone, from.positions.at(line, i), 0)[0];
        totals[entry.slot] = Tallier::add(totals[entry.slot], entry.amount);
      }
    }
  }

  static void merge(const void* folder, void* earlier, const void* later) {
    total* totals = static_cast<total*>(earlier);
    for (index slot = 0; slot < self(folder).table.slots; ++slot) {
      totals[slot] = Tallier::add(totals[slot], static_cast<const total*>(later)[slot]);
    }
  }

  static void finish(const void* folder, const void* states, int lines, panel::grid targets,
                     index /*count*/, void* target) {
    const tally_shape table = self(folder).table;
    const auto* totals = static_cast<const total*>(states);
    for (int line = 0; line < lines; ++line) {
      for (index slot = 0; slot < table.slots; ++slot) {
        static_cast<total*>(target)[table.offset(targets.at(line, 0), slot)] = *totals++;
      }
    }
  }

  cpu_folder erased() const {
    return {sizeof(total) * static_cast<std::size_t>(table.slots), start, fold, merge, finish};
  }
};

}  // namespace dotcast::detail
