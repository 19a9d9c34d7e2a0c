// Pass: replaces each composite by its formula, and drops what was declared for dc::grad.
#pragma once

#include "dotcast/dsl/ir/rewrite.hpp"
#include "dotcast/dsl/trace/math/composites.hpp"

namespace dotcast::detail {

/// Lets a pass write ordinary math on the values of floating instructions.
template <class T>
constexpr traced<T> number_at(tape& program, value_id position) {
  return position == no_value ? traced<T>() : traced<T>(value::at(program, position));
}

template <op Code, int Operands, class T>
constexpr value_id expand_as(tape& program, const instruction& step) {
  const traced<T> x = number_at<T>(program, step.operands[0]);
  if constexpr (Operands == 1) {
    return formula(op_tag<Code>{}, x).recorded.id_on(program);
  } else {
    const traced<T> y = number_at<T>(program, step.operands[1]);
    return formula(op_tag<Code>{}, x, y).recorded.id_on(program);
  }
}

constexpr bool has_composites(const tape& program) {
  for (value_id position = 0; position < program.size(); ++position) {
    const op code = program[position].code;
    if (code == op::detach || has(code, op_trait::composite)) return true;
  }
  return false;
}

constexpr void expand_composites(tape& program, value_ids& results) {
  if (!has_composites(program)) return;
  rewrite(program, results, 0, [&](const instruction& step) {
    switch (step.code) {
#define DOTCAST_EXPANSION(name, operands, ...)                                           \
  case op::name:                                                                         \
    return step.type == dtype::f32 ? expand_as<op::name, operands, float>(program, step) \
                                   : expand_as<op::name, operands, double>(program, step);
      DOTCAST_COMPOSITES(DOTCAST_EXPANSION)
#undef DOTCAST_EXPANSION
      case op::detach:
      case op::attach: return step.operands[0];
      default: return program.emit(step);
    }
  });
}

}  // namespace dotcast::detail
