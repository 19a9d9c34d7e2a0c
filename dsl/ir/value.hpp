// A number in a program, of a type known only as a dtype. `traced<T>` is its typed face.
#pragma once

#include <cstdint>

#include "dotcast/dsl/ir/constants.hpp"
#include "dotcast/dsl/ir/tape.hpp"

namespace dotcast::detail {

// Not constexpr: reaching one stops the compiler, whose message then shows the name.
void too_long_a_formula_of_literals_so_combine_it_with_an_argument_sooner();
void cannot_branch_on_math_of_literals_alone_so_use_dc_where();

/// A value is on a tape, or it is made of literals, which have no tape until they meet a value
/// that does. Arithmetic on literals is folded. Math such as `sqrt(T(2))` cannot be, so it waits
/// in `terms`, in postfix order.
struct value {
  struct term {
    op code;
    dtype type;
    int operand_count;
    std::uint64_t bits;
  };
  static constexpr int max_terms = 64;

  dtype type = dtype::boolean;
  tape* on = nullptr;
  value_id position = no_value;
  int term_count = 0;
  term terms[max_terms] = {};

  static constexpr value literal(constant number) {
    value made{number.type};
    made.terms[made.term_count++] = {op::constant, number.type, 0, number.bits};
    return made;
  }

  static constexpr value at(tape& program, value_id position) {
    const instruction step = program[position];
    value made = step.code == op::constant ? literal({step.type, step.bits}) : value{step.type};
    made.on = &program;
    made.position = position;
    return made;
  }

  constexpr bool is_literal() const { return term_count == 1; }
  constexpr constant as_constant() const { return {type, terms[0].bits}; }

  constexpr void append(const term& next) {
    if (term_count == max_terms)
      too_long_a_formula_of_literals_so_combine_it_with_an_argument_sooner();
    terms[term_count++] = next;
  }

  constexpr value_id id_on(tape& program) const {
    if (on == &program) return position;
    if (on != nullptr) return program.stand_in(*on, type);
    value_id stack[max_terms] = {};
    int height = 0;
    for (int i = 0; i < term_count; ++i) {
      instruction step{.code = terms[i].code, .type = terms[i].type, .bits = terms[i].bits};
      for (int k = terms[i].operand_count; k-- > 0;) step.operands[k] = stack[--height];
      stack[height++] = program.emit(step);
    }
    return stack[0];
  }
};

/// Records an operation whose result has `type`. Unused operands are null.
constexpr value record_op(op code, dtype type, const value* a, const value* b = nullptr,
                          const value* c = nullptr, std::uint64_t bits = 0) {
  const value* operands[] = {a, b, c};
  const int count = c != nullptr ? 3 : b != nullptr ? 2 : 1;
  tape* program = nullptr;
  for (int k = 0; k < count; ++k) {
    tape* const on = operands[k]->on;
    if (on != nullptr && (program == nullptr || on->is_probe)) program = on;
  }

  if (a->is_literal()) {
    if (code == op::select) return a->as_constant().bits != 0 ? *b : *c;
    if (count == 1 || (count == 2 && b->is_literal())) {
      const constant folded =
          fold_constants(code, type, a->as_constant(), operands[count - 1]->as_constant());
      if (folded.type == type) {
        if (program == nullptr) return value::literal(folded);
        return value::at(*program, program->emit_source(op::constant, type, folded.bits));
      }
    }
  }

  if (program == nullptr) {
    value waiting{type};
    for (int k = 0; k < count; ++k) {
      for (int i = 0; i < operands[k]->term_count; ++i) waiting.append(operands[k]->terms[i]);
    }
    waiting.append({code, type, count, bits});
    return waiting;
  }
  instruction step{.code = code, .type = type, .bits = bits};
  for (int k = 0; k < count; ++k) step.operands[k] = operands[k]->id_on(*program);
  return value::at(*program, program->emit(program->pinned(step)));
}

}  // namespace dotcast::detail
