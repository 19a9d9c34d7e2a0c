// One way through the branches of a traced function.
#pragma once

#include "dotcast/dsl/ir/value.hpp"

namespace dotcast::detail {

inline constexpr int max_paths = 256;

struct path {
  struct branch {
    value_id condition;
    bool taken;
  };

  /// A run follows the branches that are here already, and takes each new one.
  list<branch> branches;
  int paths_seen = 0;
  int made_up_answers = 0;

  /// The loops on this path, how many of them the current run has met, and the one whose body it
  /// leaves out.
  value_ids loops;
  int loops_met = 0;
  int skipped_loop = -1;
};

/// The trace is lost, but a loop on data must still end for the message to appear. Its exit may
/// need either answer, for several conditions in a row, so they come in runs. The period is prime,
/// so that the runs drift across the conditions of a loop's body.
constexpr bool answer_to_leave_loops(path& current) {
  constexpr int yes_run = 3;
  constexpr int no_run = 4;
  return ++current.made_up_answers % (yes_run + no_run) < yes_run;
}

/// Answers an `if` on a traced condition.
constexpr bool decide(const value& condition) {
  if (condition.is_literal()) return condition.as_constant().bits != 0;
  if (condition.on == nullptr) cannot_branch_on_math_of_literals_alone_so_use_dc_where();
  tape& program = *condition.on;
  path& current = *program.current_path;

  if (current.branches.size() >= max_paths) program.problem = obstacle::too_many_paths;
  if (program.problem != obstacle::none) return answer_to_leave_loops(current);

  const instruction test = program[condition.position];
  const bool is_negated = test.code == op::logical_not;
  const value_id tested = is_negated ? test.operands[0] : condition.position;
  for (const path::branch& earlier : current.branches) {
    if (earlier.condition == tested) return earlier.taken != is_negated;
  }
  // A probe enters no `if` before it must, since what it assigned there would stay assigned.
  const bool taken = !program.is_probe || is_negated;
  current.branches.push({tested, taken});
  return taken != is_negated;
}

}  // namespace dotcast::detail
