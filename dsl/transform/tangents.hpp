// The chain rule, for one instruction and one direction.
#pragma once

#include "dotcast/dsl/transform/derivatives.hpp"

namespace dotcast::detail {

/// A value's derivative. `no_value` in `slope` is a zero that needs no arithmetic.
struct tangent {
  value_id slope = no_value;
  /// If set, it is such a zero wherever this is false. So a branch that gave a constant stays
  /// harmless under an infinite factor, as in sqrt(max(x, 0)).
  value_id is_live = no_value;
};

template <class Single, class Wide>
class tangent_rules {
 public:
  constexpr explicit tangent_rules(tape& program) : program_(program) {}

  constexpr value_id number(dtype type, double x) const {
    return program_.emit_source(op::constant, type, bits_as<std::uint64_t>(x));
  }

  constexpr value_id or_zero(value_id slope, dtype type) const {
    return slope == no_value ? number(type, 0) : slope;
  }

  constexpr value_id liveness(tangent of) const {
    if (of.is_live != no_value) return of.is_live;
    return program_.emit_source(op::constant, dtype::boolean, of.slope != no_value ? 1 : 0);
  }

  /// The tangent of `step`, which lies at `position`, from those of its operands.
  constexpr tangent tangent_of(const instruction& step, value_id position,
                               const pack<tangent, 3>& operands) const {
    const tangent a = operands[0];
    const tangent b = operands[1];
    // Bits may become a float again, whose slope would silently be 0.
    const bool takes_bits = step.code == op::to_bits || step.code == op::half_to_bits;
    if (takes_bits && a.slope != no_value) program_.problem = obstacle::no_derivative;
    if (!is_floating(step.type)) return {};
    switch (step.code) {
      case op::detach: return {};
      case op::ldexp:
        // The power of two may be out of range by itself.
        if (a.slope == no_value) return a;
        return {program_.emit(op::ldexp, step.type, a.slope, step.operands[1]), a.is_live};
      case op::input: return a;
      case op::convert:
      case op::round_to_half:
      case op::round_to_bfloat16:
        if (a.slope == no_value || program_[a.slope].type == step.type) return a;
        return {program_.emit(op::convert, step.type, a.slope), a.is_live};
      case op::select: return choose(step.operands[0], b, operands[2], step.type);
      case op::min:
      case op::max: {
        const int smaller = step.code == op::min ? 1 : 0;
        return choose(program_.emit(op::less, dtype::boolean, step.operands[smaller],
                                    step.operands[1 - smaller]),
                      b, a, step.type);
      }
      default:
        return step.type == dtype::f32 ? chain_rule<Single>(step, position, operands)
                                       : chain_rule<Wide>(step, position, operands);
    }
  }

 private:
  constexpr tangent choose(value_id condition, tangent a, tangent b, dtype type) const {
    if (a.slope == no_value && b.slope == no_value) return {};
    const value_id slope =
        program_.emit(op::select, type, condition, or_zero(a.slope, type), or_zero(b.slope, type));
    const value_id is_live =
        program_.emit(op::select, dtype::boolean, condition, liveness(a), liveness(b));
    return {slope, program_[is_live].code == op::constant ? no_value : is_live};
  }

  template <class T>
  constexpr tangent chain_rule(const instruction& step, value_id position,
                               const pack<tangent, 3>& operands) const {
    const auto read = [&](value_id from) { return number_at<T>(program_, from); };
    tangent total;
    for (int k = 0; k < 3; ++k) {
      const tangent inner = operands[k];
      if (inner.slope == no_value) continue;
      const auto [factor, divisor] =
          derivative_rules<T>{program_, read(step.operands[0]), read(step.operands[1]),
                              read(step.operands[2]), read(position)}
              .partial(step.code, k);
      if (factor == no_value) program_.problem = obstacle::no_derivative;
      if (factor == no_value || program_.is_constant(factor, 0)) continue;

      traced<T> term = divisor == no_value ? read(factor) * read(inner.slope)
                       : program_[inner.slope].code == op::constant
                           ? read(factor) * read(inner.slope) / read(divisor)
                           : read(factor) * (read(inner.slope) / read(divisor));
      if (inner.is_live != no_value)
        term = where(number_at<bool>(program_, inner.is_live), term, 0);
      if (total.slope == no_value) {
        total = {term.recorded.id_on(program_), inner.is_live};
      } else {
        const bool may_die = total.is_live != no_value && inner.is_live != no_value;
        total = {(read(total.slope) + term).recorded.id_on(program_),
                 may_die ? either(program_, total.is_live, inner.is_live) : no_value};
      }
    }
    return total;
  }

  tape& program_;
};

}  // namespace dotcast::detail
