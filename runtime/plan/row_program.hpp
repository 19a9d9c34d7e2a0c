// Reductions along the same lines, and a map that reads their results, as the work of one kernel.
#pragma once

#include "dotcast/runtime/plan/fused.hpp"

namespace dotcast::detail {

/// Each is in registers for the whole kernel.
inline constexpr int max_row_inputs = 6;

/// One pass over a line. `Sources` has a number for each input of the function: that of a reader,
/// or the complement of that of a line value. The reducer's results are the line values from
/// `FirstValue` on. The last pass has no reducer, and gives the output.
template <class Function, class Reducer, int FirstValue, int... Sources>
struct row_pass {
  Function function;
  Reducer reducer;

  static constexpr int cost = Function::cost;
  static constexpr int length = Function::length;
  static constexpr bool has_effects = Function::has_effects;
  /// Bit i stands for reader i.
  static constexpr unsigned readers =
      (0U | ... | (Sources < 0 ? 0U : 1U << (Sources < 0 ? 0 : Sources)));
};

template <class Output>
struct no_reducer {
  using input = Output;
  static constexpr bool needs_positions = false;
};

/// `Values` is a record of the results of all the reductions, for one line.
template <class Values, class Readers, class... Passes>
struct row_program {
  Readers readers;
  record<Passes...> passes;
};

}  // namespace dotcast::detail
