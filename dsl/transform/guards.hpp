// Pass: gives each costly instruction, and each direct call, the condition under which it matters.
//
// The conditions come from where a value is used, so `if`, `?:` and dc::where are all covered,
// also after a pass has rewritten them.
#pragma once

#include "dotcast/dsl/ir/rewrite.hpp"

namespace dotcast::detail {

/// Sets of conditions that all hold, as linked lists that share their tails.
class conjunctions {
 public:
  using set = int;
  static constexpr set always = -1;

  constexpr set with(set rest, value_id condition, bool expected) {
    if (contains(rest, condition, expected)) return rest;
    links_.push({condition, expected, rest, no_value});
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

  /// The value that is true where all of `conditions` hold.
  constexpr value_id emit(tape& program, set conditions) {
    list<set> missing;
    for (; conditions != always && links_[conditions].emitted == no_value;
         conditions = links_[conditions].rest) {
      missing.push(conditions);
    }
    value_id all = conditions == always ? no_value : links_[conditions].emitted;
    while (missing.size() > 0) {
      link& next = links_[missing.pop()];
      const value_id holds = next.expected
                                 ? next.condition
                                 : program.emit(op::logical_not, dtype::boolean, next.condition);
      all = all == no_value ? holds : program.emit(op::bit_and, dtype::boolean, all, holds);
      next.emitted = all;
    }
    return all;
  }

 private:
  struct link {
    value_id condition;
    bool expected;
    set rest;
    value_id emitted;
  };

  constexpr bool contains(set in, value_id condition, bool expected) const {
    for (; in != always; in = links_[in].rest) {
      if (links_[in].condition == condition && links_[in].expected == expected) return true;
    }
    return false;
  }

  list<link> links_;
};

/// The tape's instructions, in their values, with guards.
constexpr list<instruction> add_guards(tape& program, const value_ids& roots) {
  constexpr conjunctions::set unused = -2;
  const value_ids order = post_order(program, roots);
  conjunctions sets;
  list<conjunctions::set> needed_if(program.size(), unused);
  for (const value_id root : roots) needed_if[root] = conjunctions::always;

  for (int i = order.size(); i-- > 0;) {
    const instruction user = program[order[i]];
    for (int k = 0; k < 3 && user.operands[k] != no_value; ++k) {
      conjunctions::set here = needed_if[order[i]];
      if (user.code == op::select && k > 0) here = sets.with(here, user.operands[0], k == 1);
      conjunctions::set& so_far = needed_if[user.operands[k]];
      so_far = so_far == unused ? here : sets.common(so_far, here);
    }
  }

  value_ids guards(program.size(), no_value);
  for (const value_id position : order) {
    if (has(program[position].code, op_trait::costly)) {
      guards[position] = sets.emit(program, needed_if[position]);
    }
  }
  list<instruction> guarded;
  for (value_id position = 0; position < program.size(); ++position) {
    instruction step = program[position];
    if (position < guards.size()) step.guard = guards[position];
    guarded.push(step);
  }
  return guarded;
}

}  // namespace dotcast::detail
