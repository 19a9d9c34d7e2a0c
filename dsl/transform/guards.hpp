// Pass: gives each costly instruction, loop and direct call the condition under which it matters.
//
// The conditions come from where a value is used, so `if`, `?:` and dc::where are all covered,
// also after a pass has rewritten them.
#pragma once

#include "dotcast/dsl/ir/rewrite.hpp"
#include "dotcast/dsl/transform/conjunctions.hpp"

namespace dotcast::detail {

/// The tape's instructions, with `guards` where they have none yet.
constexpr list<instruction> with_guards(const tape& program, const value_ids& guards) {
  list<instruction> guarded;
  for (value_id position = 0; position < program.size(); ++position) {
    instruction step = program[position];
    if (position < guards.size() && step.guard == no_value) step.guard = guards[position];
    guarded.push(step);
  }
  return guarded;
}

/// The conditions that all uses of a value share may hold where none of the uses is reached, as in
/// `if (a || b)`. That only wastes time, except for the `calls` and loops, which have effects. So
/// these are guarded by the union of their uses too, less any condition that waits for one of them.
constexpr void tighten_guards(tape& program, const value_ids& roots, const value_ids& calls,
                              value_ids& guards) {
  const list<instruction> guarded = with_guards(program, guards);
  list<bool> waits(guarded.size(), false);
  for (const value_id call : calls) waits[call] = true;
  for (const value_id position : post_order(guarded, roots)) {
    const instruction step = guarded[position];
    waits[position] |= step.guard != no_value && waits[step.guard];
    for (const value_id operand : step.operands)
      waits[position] |= operand != no_value && waits[operand];
  }
  const value_id always = program.emit_source(op::constant, dtype::boolean, 1);
  value_ids needed(guarded.size(), no_value);
  const value_ids order = post_order(program, roots);
  for (const value_id root : roots)
    needed[program[root].guard != no_value ? program[root].guard : root] = always;
  for (int i = order.size(); i-- > 0;) {
    const instruction user = program[order[i]];
    for (int k = 0; k < 3 && user.operands[k] != no_value; ++k) {
      value_id here = needed[order[i]];
      if (user.code == op::select && k > 0 && !waits[user.operands[0]]) {
        here = choose_flag(program, user.operands[0], k == 1 ? here : no_value,
                           k == 1 ? no_value : here);
      }
      value_id& so_far = needed[user.operands[k]];
      so_far = so_far == always || here == always ? always : either(program, so_far, here);
    }
  }
  for (const value_id call : calls) {
    if (needed[call] == always) continue;
    guards[call] = guards[call] == no_value
                       ? needed[call]
                       : program.emit(op::bit_and, dtype::boolean, guards[call], needed[call]);
  }
}

/// The tape's instructions, in their places, with guards.
constexpr list<instruction> add_guards(tape& program, const value_ids& roots) {
  constexpr conjunctions::set unused = -2;
  const value_ids order = post_order(program, roots);
  conjunctions sets;
  list<conjunctions::set> needed_if(program.size(), unused);
  list<bool> is_loose(program.size(), false);
  // A fault needs only its flag: where that is true, its check has needed the operands.
  for (const value_id root : roots)
    needed_if[program[root].guard != no_value ? program[root].guard : root] = conjunctions::always;
  for (int i = order.size(); i-- > 0;) {
    const instruction user = program[order[i]];
    for (int k = 0; k < 3 && user.operands[k] != no_value && user.guard == no_value; ++k) {
      conjunctions::set here = needed_if[order[i]];
      if (user.code == op::select && k > 0) here = sets.with(here, user.operands[0], k == 1);
      conjunctions::set& so_far = needed_if[user.operands[k]];
      is_loose[user.operands[k]] |= is_loose[order[i]] || (so_far != unused && so_far != here);
      so_far = so_far == unused ? here : sets.common(so_far, here);
    }
  }

  value_ids guards(program.size(), no_value);
  value_ids loose_calls;
  for (const value_id position : order) {
    const op code = program[position].code;
    if (!has(code, op_trait::costly)) continue;
    guards[position] = sets.emit(program, needed_if[position]);
    if (has(code, op_trait::has_effects) && is_loose[position]) loose_calls.push(position);
  }
  if (loose_calls.size() > 0) tighten_guards(program, roots, loose_calls, guards);
  return with_guards(program, guards);
}

}  // namespace dotcast::detail
