// Pass: gives each costly instruction, and each direct call, the condition under which it matters.
//
// The conditions come from where a value is used, so `if`, `?:` and dc::where are all covered,
// also after a pass has rewritten them.
#pragma once

#include "dotcast/dsl/program/rewrite.hpp"

namespace dotcast::detail {

/// Sets of conditions that all hold, as linked lists that share their tails.
class conjunctions {
 public:
  using set = int;
  static constexpr set always = -1;

  constexpr set with(set rest, slot condition, bool expected) {
    if (contains(rest, condition, expected)) return rest;
    links_.push({condition, expected, rest, no_slot});
    return links_.size() - 1;
  }

  constexpr set common(set a, set b) {
    if (a == b) return a;
    list<link> shared;
    for (; a != always && b != always; a = links_[a].rest) {
      if (contains(b, links_[a].condition, links_[a].expected)) shared.push(links_[a]);
    }
    set result = always;
    for (int i = shared.size(); i-- > 0;) {
      result = with(result, shared[i].condition, shared[i].expected);
    }
    return result;
  }

  /// The slot that is true where all of `conditions` hold.
  constexpr slot emit(tape& program, set conditions) {
    list<set> missing;
    for (; conditions != always && links_[conditions].emitted == no_slot;
         conditions = links_[conditions].rest) {
      missing.push(conditions);
    }
    slot all = conditions == always ? no_slot : links_[conditions].emitted;
    while (missing.size() > 0) {
      link& next = links_[missing.pop()];
      const slot holds = next.expected
                             ? next.condition
                             : program.emit(op::logical_not, dtype::boolean, next.condition);
      all = all == no_slot ? holds : program.emit(op::bit_and, dtype::boolean, all, holds);
      next.emitted = all;
    }
    return all;
  }

 private:
  struct link {
    slot condition;
    bool expected;
    set rest;
    slot emitted;
  };

  constexpr bool contains(set in, slot condition, bool expected) const {
    for (; in != always; in = links_[in].rest) {
      if (links_[in].condition == condition && links_[in].expected == expected) return true;
    }
    return false;
  }

  list<link> links_;
};

constexpr bool deserves_guard(op code) {
  return is_primitive(code) || code == op::divide || code == op::modulo || code == op::call;
}

/// The tape's instructions, in their slots, with guards.
constexpr list<instruction> add_guards(tape& program, const slots& roots) {
  constexpr conjunctions::set unused = -2;
  const slots order = post_order(program, roots);
  conjunctions sets;
  list<conjunctions::set> needed_if(program.size(), unused);
  for (const slot root : roots) needed_if[root] = conjunctions::always;

  for (int i = order.size(); i-- > 0;) {
    const instruction user = program[order[i]];
    for (int k = 0; k < 3 && user.operands[k] != no_slot; ++k) {
      conjunctions::set here = needed_if[order[i]];
      if (user.code == op::select && k > 0) here = sets.with(here, user.operands[0], k == 1);
      conjunctions::set& so_far = needed_if[user.operands[k]];
      so_far = so_far == unused ? here : sets.common(so_far, here);
    }
  }

  slots guards(program.size(), no_slot);
  for (const slot position : order) {
    if (deserves_guard(program[position].code)) {
      guards[position] = sets.emit(program, needed_if[position]);
    }
  }
  list<instruction> guarded;
  for (slot position = 0; position < program.size(); ++position) {
    instruction step = program[position];
    if (position < guards.size()) step.guard = guards[position];
    guarded.push(step);
  }
  return guarded;
}

}  // namespace dotcast::detail
