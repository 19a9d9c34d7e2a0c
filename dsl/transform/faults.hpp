// Pass: reports a division by zero or a bad index, where a result depends on it.
//
// Both sides of a branch are computed, so such an instruction cannot report itself. It yields a
// flag instead, which flows along with its value and is dropped with an untaken branch.
#pragma once

#include "dotcast/dsl/ir/rewrite.hpp"
#include "dotcast/runtime/device/fault.hpp"

namespace dotcast::detail {

constexpr value_id divides_by_zero(tape& program, const instruction& step) {
  if (!has(step.code, op_trait::may_fault) || step.code == op::check_index ||
      is_floating(step.type))
    return no_value;
  const instruction divisor = program[step.operands[1]];
  if (divisor.code == op::constant && divisor.bits != 0) return no_value;
  const value_id zero = program.emit_source(op::constant, step.type, 0);
  return program.emit(op::equal, dtype::boolean, step.operands[1], zero);
}

/// The flag that is true where `results` depend on a value for which `own_flag(value)` holds.
template <class OwnFlag>
constexpr value_id follow_flags(tape& program, const value_ids& order, const value_ids& results,
                                OwnFlag own_flag) {
  value_ids flags(program.size(), no_value);
  for (const value_id position : order) {
    const instruction step = program[position];
    value_id flag = own_flag(position);
    if (step.code == op::select) {
      const value_id condition = step.operands[0];
      // Without the condition's own flag, a fault need not wait for a loop that it would spoil.
      const auto side = [&](int k) {
        return flags[step.operands[k]] == flags[condition] ? no_value : flags[step.operands[k]];
      };
      flag = choose_flag(program, condition, side(1), side(2));
      flag = either(program, flags[condition], flag);
    } else {
      for (const value_id operand : step.operands) {
        if (operand != no_value) flag = either(program, flag, flags[operand]);
      }
    }
    flags[position] = flag;
  }
  value_id any = no_value;
  for (const value_id result : results) any = either(program, any, flags[result]);
  return any;
}

/// The instructions that raise the faults of `results`: one for each index, and then one for all
/// divisions, whose zero may be what a bad index gave.
constexpr value_ids track_faults(tape& program, const value_ids& results) {
  const value_ids order = post_order(program, results);
  value_ids raises;
  const auto raise_where = [&](instruction report, fault_kind kind, auto own_flag) {
    report.code = op::raise;
    report.bits = static_cast<std::uint64_t>(kind);
    report.guard = follow_flags(program, order, results, own_flag);
    if (report.guard != no_value) raises.push(program.emit(report));
  };

  for (const value_id check : order) {
    if (program[check].code != op::check_index) continue;
    raise_where(program[check], static_cast<fault_kind>(program[check].bits), [&](value_id each) {
      return each == check ? program.emit(op::logical_not, dtype::boolean, check) : no_value;
    });
  }
  raise_where({}, fault_kind::division_by_zero,
              [&](value_id each) { return divides_by_zero(program, program[each]); });
  return raises;
}

}  // namespace dotcast::detail
