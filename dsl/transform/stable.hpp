// Pass: dc::stable. Rewrites textbook formulas into forms that neither overflow nor cancel.
//
// Operands are rewritten before their users, so rules build on each other: 1 / (1 + exp(-x))
// becomes a sigmoid, one minus that another, and its logarithm a softplus.
#pragma once

#include <optional>

#include "dotcast/dsl/transform/pass.hpp"

namespace dotcast::detail {

template <class T>
struct stable_rule {
  using number = traced<T>;
  using match = std::optional<number>;

  tape& program;

  constexpr value_id operator()(const instruction& step) const {
    const value_id plain = program.emit(step);
    const match better = improved(step, plain);
    return better ? better->recorded.id_on(program) : plain;
  }

 private:
  constexpr match improved(const instruction& step, value_id whole) const {
    switch (step.code) {
      case op::add:
      case op::subtract: return difference_from_one(whole);
      case op::divide: return logistic(step.operands[0], step.operands[1]);
      case op::log: return logarithm(step.operands[0]);
      case op::log1p: return logarithm_of_one_plus(number_in(step.operands[0]));
      case op::sqrt: return length(step.operands[0]);
      default: return {};
    }
  }

  constexpr number number_in(value_id position) const { return number_at<T>(program, position); }
  constexpr value_id id_of(const number& x) const { return x.recorded.id_on(program); }

  /// x, if `of` is code(x).
  constexpr match operand_of(op code, const match& of) const {
    if (!of || program[id_of(*of)].code != code) return {};
    return number_in(program[id_of(*of)].operands[0]);
  }

  /// x, if `sum` is `constant` + x, however it is spelled.
  constexpr match added_to(double constant, value_id sum) const {
    const instruction step = program[sum];
    const value_id a = step.operands[0];
    const value_id b = step.operands[1];
    if (step.code != op::add && step.code != op::subtract) return {};
    const bool adds = step.code == op::add;
    if (program.is_constant(a, constant)) return adds ? number_in(b) : -number_in(b);
    if (program.is_constant(b, adds ? constant : -constant)) return number_in(a);
    return {};
  }

  /// 1 - f(x), or its negative, where f comes close to 1.
  constexpr match difference_from_one(value_id sum) const {
    if (const match x = operand_of(op::negate, added_to(1, sum))) return one_minus(x);
    const match flipped = one_minus(added_to(-1, sum));
    return flipped ? match(-*flipped) : flipped;
  }

  constexpr match one_minus(const match& near_one) const {
    if (const match x = operand_of(op::exp, near_one)) return -expm1(*x);
    if (const match x = operand_of(op::sigmoid, near_one)) return sigmoid(-*x);
    if (const match x = operand_of(op::erf, near_one)) return erfc(*x);
    if (const match x = operand_of(op::cos, near_one)) return 2 * abs2(sin(*x * 0.5F));
    return {};
  }

  constexpr match logistic(value_id numerator, value_id denominator) const {
    const match growth = added_to(1, denominator);
    const match x = operand_of(op::exp, growth);
    if (!growth || !x) return {};
    return id_of(*growth) == numerator ? sigmoid(*x) : number_in(numerator) * sigmoid(-*x);
  }

  constexpr match logarithm(value_id argument) const {
    const number y = number_in(argument);
    if (const match x = added_to(1, argument)) {
      const match special = logarithm_of_one_plus(*x);
      return special ? special : log1p(*x);
    }
    if (const match x = operand_of(op::sigmoid, y)) return -softplus(-*x);
    if (const match x = operand_of(op::expm1, operand_of(op::negate, y)))
      return log_one_minus_exp(*x);
    return program[argument].code == op::add ? log_sum_exp(argument) : match();
  }

  constexpr match logarithm_of_one_plus(const number& y) const {
    if (const match x = operand_of(op::exp, y)) return softplus(*x);
    if (const match x = operand_of(op::sigmoid, operand_of(op::negate, y))) return -softplus(*x);
    if (const match x = operand_of(op::exp, operand_of(op::negate, y)))
      return log_one_minus_exp(*x);
    return {};
  }

  static constexpr number log_one_minus_exp(const number& x) {
    return where(x > -0.693F, log(-expm1(x)), log1p(-exp(x)));
  }

  /// The logarithm of `sum`, if all its terms are exponentials or 1.
  constexpr match log_sum_exp(value_id sum) const {
    const instruction step = program[sum];
    if (program.is_constant(sum, 1)) return number(0);
    if (step.code != op::add) return operand_of(op::exp, number_in(sum));
    const match a = log_sum_exp(step.operands[0]);
    const match b = a ? log_sum_exp(step.operands[1]) : a;
    return b ? match(logaddexp(*a, *b)) : b;
  }

  constexpr match length(value_id sum) const {
    return program[sum].code == op::add ? root_of_squares(sum) : match();
  }

  /// The square root of `sum` up to its sign, if all its terms are squares or 1.
  constexpr match root_of_squares(value_id sum) const {
    const instruction step = program[sum];
    const value_id a = step.operands[0];
    const value_id b = step.operands[1];
    if (program.is_constant(sum, 1)) return number(1);
    if (step.code == op::multiply && a == b) return number_in(a);
    if (step.code == op::pow && program.is_constant(b, 2)) return number_in(a);
    if (step.code != op::add) return {};
    const match x = root_of_squares(a);
    const match y = x ? root_of_squares(b) : x;
    return y ? match(hypot(*x, *y)) : y;
  }
};

}  // namespace dotcast::detail
