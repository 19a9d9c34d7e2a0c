// A program while it is being recorded. Equal instructions are recorded once.
#pragma once

#include <cstdint>

#include "dotcast/dsl/ir/list.hpp"
#include "dotcast/runtime/math/op.hpp"

namespace dotcast::detail {

using value_ids = list<value_id>;

/// Why a function could not be recorded. Each becomes one static_assert.
enum class obstacle : std::uint8_t {
  none,
  too_many_paths,
  no_derivative,
  opaque_derivative,
  outer_assignment
};

struct path;

class tape {
 public:
  obstacle problem = obstacle::none;
  /// Whether new float instructions take their approximate forms.
  bool approximates = false;
  /// How many passes the function being traced is under.
  int pass_depth = 0;
  /// How many of those take a derivative.
  int derivative_order = 0;
  /// The way through the branches of the function that is being traced.
  path* current_path = nullptr;
  /// How many loops are open, and the first state of the innermost.
  int loop_depth = 0;
  value_id anchor = no_value;

  /// A probe is a scratch tape, which only notes the tape that its values have `met`. That one is
  /// its `owner` afterwards. See dsl/trace/loops.hpp.
  bool is_probe = false;
  tape* met = nullptr;
  tape* owner = nullptr;
  list<tape*> probes;

  constexpr tape() = default;
  tape(const tape&) = delete;
  constexpr ~tape() {
    for (const tape* probe : probes) delete probe;
  }

  constexpr int size() const { return code_.size(); }
  constexpr instruction operator[](value_id position) const { return code_[position]; }

  constexpr value_id emit(op code, dtype type, value_id a, value_id b = no_value,
                          value_id c = no_value) {
    return emit({code, type, {a, b, c}});
  }

  constexpr value_id emit_source(op code, dtype type, std::uint64_t bits) {
    return emit({.code = code, .type = type, .bits = bits});
  }

  constexpr value_id emit(instruction next) {
    if (approximates && next.type == dtype::f32 && has(next.code, op_trait::fast_form)) {
      next.bits = approximate;
    }
    if (const value_id same = shortcut(next); same != no_value) return same;
    if (2 * code_.size() >= table_.size()) enlarge_table();
    value_id& entry = entry_for(next);
    if (entry == no_value) {
      entry = code_.size();
      code_.push(next);
    }
    return entry;
  }

  /// What may fail or never end stays in the loop that it was written in, even if it reads no
  /// state. Its guard ties it to one until the loop is closed.
  constexpr instruction pinned(instruction step) const {
    if (anchor == no_value) return step;
    const bool may_fault = has(step.code, op_trait::may_fault) && !is_floating(step.type);
    if (may_fault || step.code == op::argument || has(step.code, op_trait::has_effects))
      step.guard = anchor;
    return step;
  }

  /// Takes the place of a value from another tape, where one of the two is a probe.
  constexpr value_id stand_in(tape& other, dtype type) {
    meet(other);
    other.meet(*this);
    return emit_source(op::load, type, 0);
  }

  constexpr bool is_constant(value_id position, double number) const {
    const instruction& step = code_[position];
    return step.code == op::constant && is_floating(step.type) &&
           step.bits == bits_as<std::uint64_t>(number);
  }

 private:
  constexpr void meet(tape& other) {
    // Only a variable outside a loop's body can have kept a value from its probe.
    if (owner != nullptr) owner->problem = obstacle::outer_assignment;
    if (is_probe && (met == nullptr || met->is_probe)) met = &other;
  }

  constexpr bool is_flag(value_id position, bool flag) const {
    const instruction& step = code_[position];
    return step.code == op::constant && step.type == dtype::boolean && (step.bits != 0) == flag;
  }

  /// Identities that hold to the last bit.
  constexpr value_id shortcut(const instruction& next) {
    const value_id a = next.operands[0];
    const value_id b = next.operands[1];
    if (a == no_value) return no_value;
    const instruction first = code_[a];
    switch (next.code) {
      case op::select:
        if (first.code == op::constant) return next.operands[first.bits != 0 ? 1 : 2];
        if (is_flag(b, true) && is_flag(next.operands[2], false)) return a;
        return b == next.operands[2] ? b : no_value;
      case op::multiply: return is_constant(a, 1) ? b : is_constant(b, 1) ? a : no_value;
      case op::negate:
      case op::logical_not: return first.code == next.code ? first.operands[0] : no_value;
      case op::abs:
        return first.code == op::negate ? emit(op::abs, next.type, first.operands[0]) : no_value;
      default: return no_value;
    }
  }

  constexpr value_id& entry_for(const instruction& wanted) {
    std::uint64_t hash = wanted.bits ^ (wanted.bits >> 29);
    hash = hash * 131 + static_cast<unsigned>(wanted.code);
    for (const value_id operand : wanted.operands)
      hash = hash * 8191 + static_cast<unsigned>(operand);
    const int mask = table_.size() - 1;
    for (int i = static_cast<int>(hash * 0x9e3779b97f4a7c15U >> 40) & mask;; i = (i + 1) & mask) {
      if (table_[i] == no_value || are_equal(code_[table_[i]], wanted)) return table_[i];
    }
  }

  static constexpr bool are_equal(const instruction& a, const instruction& b) {
    return a.code == b.code && a.operands[0] == b.operands[0] && a.operands[1] == b.operands[1] &&
           a.operands[2] == b.operands[2] && a.bits == b.bits && a.type == b.type &&
           a.guard == b.guard;
  }

  constexpr void enlarge_table() {
    table_ = value_ids(table_.size() == 0 ? 64 : 4 * table_.size(), no_value);
    for (value_id position = 0; position < code_.size(); ++position) {
      entry_for(code_[position]) = position;
    }
  }

  list<instruction> code_;
  value_ids table_;
};

}  // namespace dotcast::detail
