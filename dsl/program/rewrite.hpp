// The two walks over a program that every pass is built from.
#pragma once

#include "dotcast/dsl/program/tape.hpp"

namespace dotcast::detail {

/// The slots that `roots` depend on, from `first` on, each after its guard and its operands.
/// The order follows from the data flow alone, not from the order in which a compiler happened to
/// evaluate operands, so the host and device compilers agree on it.
template <class Code>
constexpr slots post_order(const Code& code, const slots& roots, slot first = 0) {
  enum { unseen, opened, done };
  list<int> states(code.size(), unseen);
  slots order;
  slots pending;
  for (int i = roots.size(); i-- > 0;) pending.push(roots[i]);
  while (pending.size() > 0) {
    const slot next = pending.pop();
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

/// Replaces each instruction from `first` on that `roots` depend on by the slot that
/// `rule(instruction)` gives. The rule sees operands that have been replaced already.
template <class Rule>
constexpr void rewrite(tape& program, slots& roots, slot first, Rule rule) {
  slots replacements(program.size(), no_slot);
  const auto replace = [&](slot& old) {
    if (old >= first) old = replacements[old];
  };
  for (const slot old : post_order(program, roots, first)) {
    instruction step = program[old];
    for (slot& operand : step.operands) replace(operand);
    program.approximates = is_approximate(step);
    replacements[old] = rule(step);
  }
  program.approximates = false;
  for (slot& root : roots) replace(root);
}

/// "This or that", where `no_slot` stands for false.
constexpr slot either(tape& program, slot a, slot b) {
  if (a == no_slot || a == b) return b;
  return b == no_slot ? a : program.emit(op::bit_or, dtype::boolean, a, b);
}

/// `condition ? a : b` on flags, where `no_slot` stands for false.
constexpr slot choose_flag(tape& program, slot condition, slot a, slot b) {
  if (a == b) return a;
  const slot never = program.emit_source(op::constant, dtype::boolean, 0);
  return program.emit(op::select, dtype::boolean, condition, a == no_slot ? never : a,
                      b == no_slot ? never : b);
}

}  // namespace dotcast::detail
