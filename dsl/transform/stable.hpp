// Pass: dc::stable. Rewrites textbook formulas into forms that neither overflow nor cancel.
//
// Operands are rewritten before their users, so rules build on each other: 1 / (1 + exp(-x))
// becomes a sigmoid, one minus that another, and its logarithm a softplus.
//
// A difference of equal numbers is +0, and so is log(1). So rules for those write 0 - y for -y, and
// add 0 to a result that could be -0.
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

  /// `of` without a 0 that was added to it, or that it was taken from.
  constexpr match without_zero(const match& of) const {
    const match rest = of ? added_to(0, id_of(*of)) : of;
    return rest ? rest : of;
  }

  /// x, if `of` is -x, up to the sign of a zero.
  constexpr match opposite_of(const match& of) const {
    return without_zero(operand_of(op::negate, without_zero(of)));
  }

  /// 1 - f(x), or its negative, where f comes close to 1.
  constexpr match difference_from_one(value_id sum) const {
    if (const match x = opposite_of(added_to(1, sum))) return one_minus(x);
    const match near_one = added_to(-1, sum);
    if (const match x = operand_of(op::exp, near_one)) return expm1(*x) + 0;
    const match flipped = one_minus(near_one);
    return flipped ? match(0 - *flipped) : flipped;
  }

  constexpr match one_minus(const match& near_one) const {
    if (const match x = operand_of(op::exp, near_one)) return 0 - expm1(*x);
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
      if (const match exponent = operand_of(op::exp, x)) return softplus(*exponent);
      const match special = logarithm_of_one_plus(*x);
      return (special ? *special : log1p(*x)) + 0;
    }
    if (const match x = operand_of(op::sigmoid, y)) return 0 - softplus(-*x);
    if (const match x = operand_of(op::expm1, opposite_of(y))) return log_one_minus_exp(*x) + 0;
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
    value_ids parts;
    const match root = program[sum].code == op::add ? root_of_squares(sum, parts) : match();
    if (!root || parts.size() == 2 || program.derivative_order == 0) return root;
    // An inner hypot has kinks where the whole has none.
    const number plain = detached(program, *root);
    number result = plain;
    for (int order = 0; order < program.derivative_order; ++order) {
      const number lower = std::exchange(result, plain);
      for (const value_id part : parts) {
        result = attached(result, number_in(part), share_of_length(number_in(part), lower));
      }
    }
    return result;
  }

  /// The square root of `sum` up to its sign, if all its terms are squares or 1. Their roots are
  /// added to `parts`.
  constexpr match root_of_squares(value_id sum, value_ids& parts) const {
    const instruction step = program[sum];
    const value_id a = step.operands[0];
    const value_id b = step.operands[1];
    if (step.code == op::add) {
      const match x = root_of_squares(a, parts);
      const match y = x ? root_of_squares(b, parts) : x;
      return y ? match(hypot(*x, *y)) : y;
    }
    const bool is_square = (step.code == op::multiply && a == b) ||
                           (step.code == op::pow && program.is_constant(b, 2));
    if (!is_square && !program.is_constant(sum, 1)) return {};
    parts.push(is_square ? a : sum);
    return number_in(is_square ? a : sum);
  }
};

}  // namespace dotcast::detail
