// Pass: moves whatever depends on scalars alone out of the kernel.
//
// The host computes it once, in the scalars' own types, so `(1 - beta) * x` costs a float kernel
// no double arithmetic.
#pragma once

#include "dotcast/dsl/program/rewrite.hpp"

namespace dotcast::detail {

/// Makes `roots` read parameters, and returns the slots that compute those parameters.
constexpr slots hoist_uniforms(tape& program, slots& roots) {
  const slots order = post_order(program, roots);
  list<bool> is_uniform(program.size(), false);
  slots replacements(program.size(), no_slot);
  slots parameters;

  const auto replace = [&](slot& old) {
    if (old == no_slot) return;
    if (replacements[old] == no_slot) {
      replacements[old] =
          program.emit_source(op::parameter, program[old].type, source(parameters.size()));
      parameters.push(old);
    }
    old = replacements[old];
  };

  for (const slot position : order) {
    instruction step = program[position];
    bool uniform = step.code != op::load && step.code != op::argument && step.code != op::call;
    for (const slot operand : step.operands) {
      uniform = uniform && (operand == no_slot || is_uniform[operand]);
    }
    is_uniform[position] = uniform;
    if (uniform && step.code != op::constant) continue;
    for (slot& operand : step.operands) replace(operand);
    replacements[position] = program.emit(step);
  }
  for (slot& root : roots) replace(root);
  return parameters;
}

}  // namespace dotcast::detail
