// Pass: finds out when a result depends on an integer division by zero.
//
// Both sides of a branch are computed, so a division cannot report itself. It yields a flag
// instead, which flows along with its value and is dropped with an untaken branch.
#pragma once

#include "dotcast/dsl/ir/rewrite.hpp"

namespace dotcast::detail {

constexpr value_id divides_by_zero(tape& program, const instruction& step) {
  if (!has(step.code, op_trait::may_fault) || is_floating(step.type)) {
    return no_value;
  }
  const instruction divisor = program[step.operands[1]];
  if (divisor.code == op::constant && divisor.bits != 0) return no_value;
  const value_id zero = program.emit_source(op::constant, step.type, 0);
  return program.emit(op::equal, dtype::boolean, step.operands[1], zero);
}

/// The value that is true where `results` are faulty, or `no_value` if they cannot be.
constexpr value_id track_faults(tape& program, const value_ids& results) {
  value_ids faults(program.size(), no_value);
  for (const value_id position : post_order(program, results)) {
    const instruction step = program[position];
    value_id fault = divides_by_zero(program, step);
    if (step.code == op::select) {
      const value_id condition = step.operands[0];
      fault = choose_flag(program, condition, faults[step.operands[1]], faults[step.operands[2]]);
      fault = either(program, faults[condition], fault);
    } else {
      for (const value_id operand : step.operands) {
        if (operand != no_value) fault = either(program, fault, faults[operand]);
      }
    }
    faults[position] = fault;
  }
  value_id any = no_value;
  for (const value_id result : results) any = either(program, any, faults[result]);
  return any;
}

}  // namespace dotcast::detail
