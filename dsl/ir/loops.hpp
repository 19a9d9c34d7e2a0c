// Loops on a tape.
//
// A loop's operand is the chain of its inputs: the first states, and then the invariants. Its body
// is a program of its own on the same tape, whose loads are those inputs, and whose results are the
// condition and the next states. So passes see a loop as one instruction, unless they look inside.
#pragma once

#include "dotcast/dsl/ir/rewrite.hpp"

namespace dotcast::detail {

/// Any number of values as one operand.
constexpr value_id chain_of(tape& program, const value_ids& items) {
  value_id chain = no_value;
  for (int i = items.size(); i-- > 0;)
    chain =
        program.emit(program.pinned({op::argument, dtype::boolean, {items[i], chain, no_value}}));
  return chain;
}

constexpr value_ids items_of(const tape& program, value_id chain) {
  value_ids items;
  for (; chain != no_value; chain = program[chain].operands[1])
    items.push(program[chain].operands[0]);
  return items;
}

constexpr value_ids body_of_loop(const tape& program, const instruction& loop) {
  return items_of(program, static_cast<value_id>(loop.bits));
}

constexpr instruction with_body(tape& program, instruction loop, const value_ids& body) {
  const value_id anchor = std::exchange(program.anchor, no_value);
  loop.bits = static_cast<std::uint64_t>(chain_of(program, body));
  program.anchor = anchor;
  return loop;
}

constexpr value_ids outcomes_of(tape& program, value_id loop) {
  const value_ids body = body_of_loop(program, program[loop]);
  value_ids outcomes;
  for (int state = 0; state + 1 < body.size(); ++state) {
    outcomes.push(program.emit({op::outcome,
                                program[body[state + 1]].type,
                                {loop, no_value, no_value},
                                no_value,
                                source(0, state)}));
  }
  return outcomes;
}

/// A loop while its body is recorded, on `states` and on any values from outside.
class open_loop {
 public:
  constexpr open_loop(tape& program, const value_ids& first_states)
      : program_(program), outer_depth_(program.loop_depth++), outer_anchor_(program.anchor) {
    for (const value_id first : first_states) {
      states.push(program.emit_source(op::state, program[first].type,
                                      source(outer_depth_, inputs_.size())));
      inputs_.push(first);
    }
    program.anchor = states[0];
  }

  constexpr ~open_loop() { leave(); }

  value_ids states;

  /// Gives the loop. What `body` computes from no state is left outside it.
  constexpr value_id close(value_ids body) {
    leave();
    value_ids inside(program_.size(), no_value);
    list<bool> varies(program_.size(), false);
    value_id first = states[0];
    for (int i = 0; i < states.size(); ++i) {
      inside[states[i]] = load_input(i);
      varies[states[i]] = true;
      if (states[i] < first) first = states[i];
    }
    const auto move_inside = [&](value_id& old) {
      if (old == no_value || program_[old].code == op::constant) return;
      if (inside[old] == no_value) {
        inputs_.push(old);
        inside[old] = load_input(inputs_.size() - 1);
      }
      old = inside[old];
    };
    for (const value_id old : post_order(program_, body, first)) {
      instruction step = program_[old];
      bool reads_state = step.guard != no_value && varies[step.guard];
      for (const value_id operand : step.operands)
        reads_state = reads_state || (operand != no_value && varies[operand]);
      if (!reads_state) continue;
      for (value_id& operand : step.operands) move_inside(operand);
      step.guard = no_value;
      inside[old] = program_.emit(step);
      varies[old] = true;
    }
    for (value_id& result : body) move_inside(result);
    const instruction loop{
        op::loop, dtype::boolean, {chain_of(program_, inputs_), no_value, no_value}};
    return program_.emit(program_.pinned(with_body(program_, loop, body)));
  }

 private:
  constexpr void leave() {
    program_.loop_depth = outer_depth_;
    program_.anchor = outer_anchor_;
  }

  constexpr value_id load_input(int number) {
    return program_.emit_source(op::load, program_[inputs_[number]].type, source(number));
  }

  tape& program_;
  int outer_depth_;
  value_id outer_anchor_;
  value_ids inputs_;
};

/// The same as `rewrite`, in the bodies of loops too.
template <class Rule>
constexpr void rewrite_with_loops(tape& program, value_ids& roots, value_id first,
                                  const Rule& rule) {
  rewrite(program, roots, first, [&](const instruction& step) -> value_id {
    if (step.code != op::loop) return rule(step);
    value_ids body = body_of_loop(program, step);
    const value_id anchor = std::exchange(program.anchor, no_value);
    rewrite_with_loops(program, body, 0, rule);
    program.anchor = anchor;
    return program.emit(with_body(program, step, body));
  });
}

}  // namespace dotcast::detail
