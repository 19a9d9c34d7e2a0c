// The conditions under which a value is needed.
#pragma once

#include "dotcast/dsl/ir/tape.hpp"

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

}  // namespace dotcast::detail
