// Pass: finds out when a result depends on an integer division by zero.
//
// Both sides of a branch are computed, so a division cannot report itself. It yields a flag
// instead, which flows along with its value and is dropped with an untaken branch.
#pragma once

#include "dotcast/dsl/program/rewrite.hpp"

namespace dotcast::detail {

constexpr slot divides_by_zero(tape& program, const instruction& step) {
  if ((step.code != op::divide && step.code != op::modulo) || is_floating(step.type)) {
    return no_slot;
  }
  const instruction divisor = program[step.operands[1]];
  if (divisor.code == op::constant && divisor.bits != 0) return no_slot;
  const slot zero = program.emit_source(op::constant, step.type, 0);
  return program.emit(op::equal, dtype::boolean, step.operands[1], zero);
}

/// The slot that is true where `results` are faulty, or `no_slot` if they cannot be.
constexpr slot track_faults(tape& program, const slots& results) {
  slots faults(program.size(), no_slot);
  for (const slot position : post_order(program, results)) {
    const instruction step = program[position];
    slot fault = divides_by_zero(program, step);
    if (step.code == op::select) {
      const slot condition = step.operands[0];
      fault = choose_flag(program, condition, faults[step.operands[1]], faults[step.operands[2]]);
      fault = either(program, faults[condition], fault);
    } else {
      for (const slot operand : step.operands) {
        if (operand != no_slot) fault = either(program, fault, faults[operand]);
      }
    }
    faults[position] = fault;
  }
  slot any = no_slot;
  for (const slot result : results) any = either(program, any, faults[result]);
  return any;
}

}  // namespace dotcast::detail
