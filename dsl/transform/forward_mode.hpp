// Carries tangents through a program, in several directions at once. A loop becomes one whose
// states include their tangents, so it still runs only once.
#pragma once

#include "dotcast/dsl/ir/loops.hpp"
#include "dotcast/dsl/transform/tangents.hpp"

namespace dotcast::detail {

/// A tape without the operands that no slope flows through.
struct slope_paths {
  const tape& program;

  constexpr int size() const { return program.size(); }

  constexpr instruction operator[](value_id position) const {
    instruction step = program[position];
    if (step.code == op::detach) step.operands[0] = no_value;
    if (step.code == op::attach) step.operands[2] = no_value;
    return step;
  }
};

/// Holds duals, by number: each is a value, with a tangent for each direction.
template <class Rules>
class forward_mode {
 public:
  using duals = list<int>;

  constexpr forward_mode(tape& program, int directions)
      : rules(program), program_(program), directions_(directions) {}

  // Spelled out, or nvcc would not take this for a literal type.
  constexpr ~forward_mode() {}

  Rules rules;

  constexpr int add_dual(value_id position) {
    values_.push(position);
    for (int d = 0; d < directions_; ++d) tangents_.push({});
    return values_.size() - 1;
  }

  constexpr value_id value_of(int dual) const { return values_[dual]; }
  constexpr tangent& tangent_of(int dual, int direction) const {
    return tangents_[dual * directions_ + direction];
  }

  constexpr value_id slope_of(int dual, int direction) const {
    return rules.or_zero(tangent_of(dual, direction).slope, program_[values_[dual]].type);
  }

  /// The duals of `roots`, given those of `sources`. Instructions before `first` have no slope.
  constexpr duals sweep(const value_ids& roots, value_id first, const value_ids& sources,
                        const duals& given, bool is_body = false) {
    duals found(program_.size(), absent);
    duals outcomes(program_.size(), absent);
    list<bool> carries_slope(program_.size(), false);
    for (int i = 0; i < sources.size(); ++i) found[sources[i]] = given[i];
    for (const value_id old : post_order(slope_paths{program_}, roots, first))
      carries_slope[old] = true;

    for (const value_id old : post_order(program_, roots, first)) {
      if (found[old] != absent) continue;
      const instruction step = program_[old];
      if (step.code == op::outcome && outcomes[step.operands[0]] != absent) {
        found[old] = outcomes[step.operands[0]] + part_of(step.bits);
        continue;
      }
      if (carries_slope[old] && (step.code == op::loop || step.code == op::call)) {
        const duals inputs = duals_of(items_of(program_, step.operands[0]), found);
        if (has_slope(inputs) && step.code == op::call)
          program_.problem = obstacle::opaque_derivative;
        if (has_slope(inputs) && step.code == op::loop) outcomes[old] = sweep_loop(step, inputs);
      }
      found[old] = sweep_step(is_body ? program_.pinned(step) : step, found, carries_slope[old]);
    }
    return duals_of(roots, found);
  }

 private:
  static constexpr int absent = -1;

  /// What a loop carries of a tangent: nothing, its slope, or that and whether it is live.
  enum class carried { nothing, slope, both };

  static constexpr carried needed_for(tangent of) {
    return of.slope == no_value     ? carried::nothing
           : of.is_live == no_value ? carried::slope
                                    : carried::both;
  }

  constexpr duals duals_of(const value_ids& values, const duals& found) {
    duals all;
    for (const value_id old : values) all.push(found[old] != absent ? found[old] : add_dual(old));
    return all;
  }

  constexpr bool has_slope(const duals& some) const {
    for (const int dual : some) {
      for (int d = 0; d < directions_; ++d) {
        if (tangent_of(dual, d).slope != no_value) return true;
      }
    }
    return false;
  }

  constexpr int sweep_step(instruction step, const duals& found, bool carries_slope) {
    int operands[3] = {absent, absent, absent};
    for (int k = 0; k < 3 && step.operands[k] != no_value; ++k) {
      operands[k] = found[step.operands[k]];
      if (operands[k] != absent) step.operands[k] = values_[operands[k]];
    }
    program_.approximates = is_approximate(step);
    const int dual = add_dual(program_.emit(step));
    for (int d = 0; d < directions_ && carries_slope; ++d) {
      pack<tangent, 3> inner{};
      for (int k = 0; k < 3; ++k) {
        if (operands[k] != absent) inner[k] = tangent_of(operands[k], d);
      }
      tangent_of(dual, d) = rules.tangent_of(step, values_[dual], inner);
    }
    program_.approximates = false;
    return dual;
  }

  /// Gives the first of the duals of its final states. A slope may take several rounds to reach a
  /// state, so the body is swept until the loop carries all that it needs.
  constexpr int sweep_loop(const instruction& loop, const duals& inputs) {
    const value_ids body = body_of_loop(program_, loop);
    const int states = body.size() - 1;
    value_ids loads;
    for (const int input : inputs)
      loads.push(
          program_.emit_source(op::load, program_[values_[input]].type, source(loads.size())));
    list<carried> carries;
    for (int i = 0; i < states * directions_; ++i)
      carries.push(needed_for(tangent_of(inputs[i / directions_], i % directions_)));

    for (;;) {
      open_loop opened(program_, as_states({}, inputs.begin(), carries));
      const int first_state = from_states(opened.states, carries);
      duals given;
      for (int i = 0; i < inputs.size(); ++i) given.push(i < states ? first_state + i : inputs[i]);
      const duals next = sweep(body, 0, loads, given, true);
      if (widen(carries, next.begin() + 1)) continue;
      const value_id closed =
          opened.close(as_states(value_ids(1, values_[next[0]]), next.begin() + 1, carries));
      return from_states(outcomes_of(program_, closed), carries);
    }
  }

  /// Whether `carries` had to change for the duals `next`.
  constexpr bool widen(list<carried>& carries, const int* next) const {
    bool has_changed = false;
    for (int i = 0; i < carries.size(); ++i) {
      const carried needed = needed_for(tangent_of(next[i / directions_], i % directions_));
      if (carries[i] == needed || carries[i] == carried::both) continue;
      carries[i] = carried::both;
      has_changed = true;
    }
    return has_changed;
  }

  /// `values`, followed by what a loop carries of the duals `from`.
  constexpr value_ids as_states(value_ids values, const int* from, const list<carried>& carries) {
    for (int i = 0; i < carries.size(); ++i) {
      const int dual = from[i / directions_];
      const int d = i % directions_;
      if (d == 0) values.push(values_[dual]);
      if (carries[i] != carried::nothing) values.push(slope_of(dual, d));
      if (carries[i] == carried::both) values.push(rules.liveness(tangent_of(dual, d)));
    }
    return values;
  }

  /// The reverse. Gives the first of the new duals.
  constexpr int from_states(const value_ids& states, const list<carried>& carries) {
    const int first = values_.size();
    const value_id* next = states.begin();
    for (int i = 0; i < carries.size(); ++i) {
      if (i % directions_ == 0) add_dual(*next++);
      tangent& own = tangent_of(first + i / directions_, i % directions_);
      if (carries[i] != carried::nothing) own.slope = *next++;
      if (carries[i] == carried::both) own.is_live = *next++;
    }
    return first;
  }

  tape& program_;
  int directions_;
  value_ids values_;
  list<tangent> tangents_;
};

}  // namespace dotcast::detail
