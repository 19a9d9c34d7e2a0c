// The two traversals over a program that every pass is built from.
#pragma once

#include "dotcast/dsl/ir/tape.hpp"

namespace dotcast::detail {

/// The values that `roots` depend on, from `first` on, each after its guard and its operands.
/// The order follows from the data flow alone, not from the order in which a compiler happened to
/// evaluate operands, so the host and device compilers agree on it.
template <class Code>
constexpr value_ids post_order(const Code& code, const value_ids& roots, value_id first = 0) {
  enum { unseen, opened, done };
  list<int> states(code.size(), unseen);
  value_ids order;
  value_ids pending;
  for (int i = roots.size(); i-- > 0;) pending.push(roots[i]);
  while (pending.size() > 0) {
    const value_id next = pending.pop();
    if (next < first || states[next] == done) continue;
    if (states[next] == opened) {
      states[next] = done;
      order.push(next);
      continue;
    }
    states[next] = opened;
    pending.push(next);
    const instruction step = code[next];
    for (int i = 3; i-- > 0;) {
      if (step.operands[i] >= first) pending.push(step.operands[i]);
    }
    if (step.guard >= first) pending.push(step.guard);
  }
  return order;
}

/// Replaces each instruction from `first` on that `roots` depend on by the value that
/// `rule(instruction)` gives. The rule sees operands that have been replaced already.
template <class Rule>
constexpr void rewrite(tape& program, value_ids& roots, value_id first, Rule rule) {
  value_ids replacements(program.size(), no_value);
  const auto replace = [&](value_id& old) {
    if (old >= first) old = replacements[old];
  };
  for (const value_id old : post_order(program, roots, first)) {
    instruction step = program[old];
    for (value_id& operand : step.operands) replace(operand);
    replace(step.guard);
    program.approximates = is_approximate(step);
    replacements[old] = rule(step);
  }
  program.approximates = false;
  for (value_id& root : roots) replace(root);
}

/// "This or that", where `no_value` stands for false.
constexpr value_id either(tape& program, value_id a, value_id b) {
  if (a == no_value || a == b) return b;
  return b == no_value ? a : program.emit(op::bit_or, dtype::boolean, a, b);
}

/// `condition ? a : b` on flags, where `no_value` stands for false.
constexpr value_id choose_flag(tape& program, value_id condition, value_id a, value_id b) {
  if (a == b) return a;
  const value_id never = program.emit_source(op::constant, dtype::boolean, 0);
  return program.emit(op::select, dtype::boolean, condition, a == no_value ? never : a,
                      b == no_value ? never : b);
}

}  // namespace dotcast::detail
