// Pass: moves whatever depends on scalars alone out of the kernel.
//
// The host computes it once, in the scalars' own types, so `(1 - beta) * x` costs a float kernel
// no double arithmetic.
#pragma once

#include "dotcast/dsl/ir/rewrite.hpp"

namespace dotcast::detail {

/// Makes `roots` read parameters, and returns the values that compute those parameters.
constexpr value_ids hoist_uniforms(tape& program, value_ids& roots) {
  const value_ids order = post_order(program, roots);
  list<bool> is_uniform(program.size(), false);
  value_ids replacements(program.size(), no_value);
  value_ids parameters;

  const auto replace = [&](value_id& old) {
    if (old == no_value) return;
    if (replacements[old] == no_value) {
      replacements[old] =
          program.emit_source(op::parameter, program[old].type, source(parameters.size()));
      parameters.push(old);
    }
    old = replacements[old];
  };

  for (const value_id position : order) {
    instruction step = program[position];
    bool uniform = !has(step.code, op_trait::per_element);
    for (const value_id operand : step.operands) {
      uniform = uniform && (operand == no_value || is_uniform[operand]);
    }
    is_uniform[position] = uniform;
    if (uniform && step.code != op::constant) continue;
    for (value_id& operand : step.operands) replace(operand);
    replace(step.guard);
    replacements[position] = program.emit(step);
  }
  for (value_id& root : roots) replace(root);
  return parameters;
}

}  // namespace dotcast::detail
