// Reductions along the same lines, and a map that reads their results, as the work of one kernel.
#pragma once

#include "dotcast/runtime/plan/fused.hpp"

namespace dotcast::detail {

/// They share a block's memory, so more would leave tiles too small.
inline constexpr int max_row_inputs = 8;

/// One pass over a line. `Sources` has a number for each input of the function: that of a reader,
/// or the complement of that of a line value. The reducer's results are the line values from
/// `FirstValue` on. The last pass has no reducer, and gives the output.
template <class Function, class Reducer, int FirstValue, int... Sources>
struct row_pass {
  Function function;
  Reducer reducer;

  using state = typename Reducer::state;
  static constexpr int cost = Function::cost;
  static constexpr int length = Function::length;
  static constexpr bool has_effects = Function::has_effects || Reducer::has_effects;
};

template <class Output>
struct no_reducer {
  using input = Output;
  using state = unsigned;
  static constexpr bool needs_positions = false;
  static constexpr bool has_effects = false;
};

/// Writes each line's values to those of `arrays` that are not null, at the offset that the last
/// reader gives.
template <int Count>
struct keeping_pass {
  pack<void*, Count> arrays;
  no_reducer<void> reducer;

  using state = unsigned;
  static constexpr int cost = 0;
  static constexpr int length = 0;
  static constexpr bool has_effects = false;
};

/// `Values` is a record of the results of all the reductions, for one line.
template <class Values, class Readers, class... Passes>
struct row_program {
  Readers readers;
  record<Passes...> passes;
};

}  // namespace dotcast::detail
