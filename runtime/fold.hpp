// Combines the elements along some axes: reductions, scans and tallies.
//
// The elements that go into one result are a line. A reducer describes what happens to a line:
//
//   state identity()
//   state fold<N>(state, pack<value, N>, index position, index step)   takes in N more values
//   state merge(state earlier, state later)
//   result finish(state, index count)
//   bool is_ordered         whether order matters
//   bool needs_positions    whether it reads them
//   bool has_effects        whether it can fault
//   bool needs_elements     whether an empty line is an error
//   bool prefers_runs       whether folding one value costs much more than its share of N
//
// For the CPU, it may also have `fold_long_run(state, const value*, int count)`, which takes a
// multiple of `sum_multiple` values. A value's position is its row-major index within its line.
#pragma once

#include <cstddef>

#include "dotcast/runtime/work.hpp"

namespace dotcast::detail {

/// A scan's reducer that writes results of its own, with `emit(state, value, target)`.
template <class Reducer>
concept emitter = requires { &Reducer::emit; };

/// Bit k stands for axis k.
using axis_set = unsigned;

constexpr axis_set all_axes(std::size_t rank) { return (1U << rank) - 1; }
constexpr bool contains(axis_set axes, std::size_t axis) { return (axes >> axis & 1U) != 0; }

/// Values that the CPU has computed, for `lines` lines of `length` each.
struct panel {
  /// Something that changes evenly from line to line, and along a line.
  struct grid {
    index first, per_line, per_value;
    index at(index line, index value) const { return first + line * per_line + value * per_value; }
  };

  /// One for each result of the function.
  const void* const* planes;
  int lines;
  int length;
  grid values, positions, targets, states;
};

/// A reducer for the CPU, with its types erased.
struct cpu_folder {
  std::size_t state_size;
  void (*start)(const void* reducer, void* states, int count);
  void (*fold)(const void* reducer, void* states, const panel& values, void* target);
  /// Null if a line cannot be split.
  void (*merge)(const void* reducer, void* earlier, const void* later);
  /// Null if folding writes the results.
  void (*finish)(const void* reducer, const void* states, int lines, panel::grid targets,
                 index count, void* target);
};

struct fold {
  axis_set axes;
  /// Where results go, over the expression's axes. Only a scan has strides on `axes`.
  operand target;
  const void* reducer;
  bool is_ordered;
  bool needs_positions;
  cpu_folder on_cpu;
  /// The kernel for any lines.
  kernel_finder kernel = nullptr;
  packet_shape packets{};
  /// The elements that a thread of a scan takes in a row.
  int run = 0;
  /// The kernel that gives each thread whole lines, if there is one.
  kernel_finder line_kernel = nullptr;
  packet_shape line_packets{};
  /// Merges the states of lines that a reduction has split.
  kernel_finder merge_kernel = nullptr;
  /// Tallies into more slots than shared memory holds.
  kernel_finder many_slots_kernel = nullptr;
};

/// Counters or sums in `target`. The first `row_slots` of each line lie side by side; after all
/// those rows, each other slot has a plane of its own.
struct tally_shape {
  index lines, slots, row_slots;
  /// The size of a block's own copy of one.
  int shared_size;

  DOTCAST_INLINE index in_row(index line, index slot) const { return line * row_slots + slot; }
  DOTCAST_INLINE index in_plane(index line, index slot) const { return slot * lines + line; }

  DOTCAST_INLINE index offset(index line, index slot) const {
    return slot < row_slots ? in_row(line, slot) : in_plane(line, slot);
  }
};

/// Refuses empty lines, for a reduction that has no identity.
void check_has_elements(const char* operation, shape_view shape, axis_set axes);

void run_reduction(const work& job, const fold& how, device where);

/// Reduces everything, waits, and writes the result to the host.
void run_reduction_to_host(const work& job, fold how, device where, void* result);

void run_scan(const work& job, const fold& how, device where);

void run_tally(const work& job, const fold& how, const tally_shape& table, device where);

}  // namespace dotcast::detail
