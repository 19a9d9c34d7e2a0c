// Pass: dc::grad and dc::value_and_grad, in forward mode. The derivatives by several arguments
// share all that they can, because the tape records equal instructions once.
#pragma once

#include "dotcast/dsl/transform/derivatives.hpp"
#include "dotcast/dsl/transform/pass.hpp"

namespace dotcast::detail {

/// A value's derivative. `no_value` in `slope` is a zero that needs no arithmetic.
struct tangent {
  value_id slope = no_value;
  /// If set, it is such a zero wherever this is false. So a branch that gave a constant stays
  /// harmless under an infinite factor, as in sqrt(max(x, 0)).
  value_id is_live = no_value;
};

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

template <class Single, class Wide>
class differentiation {
 public:
  constexpr differentiation(tape& program, const marked_trace& traced, value_id argument)
      : program_(program), tangents_(program.size(), {}) {
    for (const value_id position :
         post_order(slope_paths{program}, traced.results, traced.first())) {
      const instruction step = program[position];
      program.approximates = is_approximate(step);
      tangents_[position] =
          position == argument ? tangent{number(step.type, 1)} : tangent_of(step, position);
    }
    program.approximates = false;
  }

  constexpr value_id slope_of(value_id position) const {
    return or_zero(tangents_[position].slope, program_[position].type);
  }

 private:
  constexpr value_id number(dtype type, double x) const {
    return program_.emit_source(op::constant, type, bits_as<std::uint64_t>(x));
  }

  constexpr value_id or_zero(value_id slope, dtype type) const {
    return slope == no_value ? number(type, 0) : slope;
  }

  constexpr tangent operand(const instruction& step, int k) const {
    return step.operands[k] == no_value ? tangent{} : tangents_[step.operands[k]];
  }

  constexpr tangent tangent_of(const instruction& step, value_id position) const {
    const tangent a = operand(step, 0);
    const tangent b = operand(step, 1);
    if (step.code == op::argument && a.slope != no_value)
      program_.problem = obstacle::opaque_derivative;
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
      case op::select: return choose(step.operands[0], b, operand(step, 2), step.type);
      case op::min:
      case op::max: {
        const int smaller = step.code == op::min ? 1 : 0;
        return choose(program_.emit(op::less, dtype::boolean, step.operands[smaller],
                                    step.operands[1 - smaller]),
                      b, a, step.type);
      }
      default:
        return step.type == dtype::f32 ? chain_rule<Single>(step, position)
                                       : chain_rule<Wide>(step, position);
    }
  }

  constexpr tangent choose(value_id condition, tangent a, tangent b, dtype type) const {
    if (a.slope == no_value && b.slope == no_value) return {};
    const value_id slope =
        program_.emit(op::select, type, condition, or_zero(a.slope, type), or_zero(b.slope, type));
    const auto liveness = [&](tangent side) {
      if (side.is_live != no_value) return side.is_live;
      return program_.emit_source(op::constant, dtype::boolean, side.slope != no_value ? 1 : 0);
    };
    const value_id is_live =
        program_.emit(op::select, dtype::boolean, condition, liveness(a), liveness(b));
    return {slope, program_[is_live].code == op::constant ? no_value : is_live};
  }

  template <class T>
  constexpr tangent chain_rule(const instruction& step, value_id position) const {
    const auto read = [&](value_id from) { return number_at<T>(program_, from); };
    tangent total;
    for (int k = 0; k < 3; ++k) {
      const tangent inner = operand(step, k);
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
  list<tangent> tangents_;
};

template <bool WithValue, int... I>
struct grad_pass {
  template <int, class Result>
  using slope = Result;

  template <class Result, class... X>
  using result = std::conditional_t<WithValue, tuple<Result, slope<I, Result>...>, Result>;

  template <class F, class... X>
  static constexpr auto apply(tape& program, const F& f, const X&... x) {
    using value_type = decltype(f(x...));
    constexpr bool is_floating_argument[] = {floating_number<X>...};
    constexpr bool are_in_range = ((I >= 0 && I < static_cast<int>(sizeof...(X))) && ...);
    static_assert(are_in_range,
                  "dotcast: grad<I> counts arguments from 0, and the function has no argument I.");
    static_assert(!are_in_range || (is_floating_argument[are_in_range ? I : 0] && ...),
                  "dotcast: grad differentiates by a real floating argument. Convert it first, as "
                  "in dc::cast<float>(a), or write 2.0 for 2.");
    static_assert(floating_number<value_type>,
                  "dotcast: grad needs a function that returns one real floating number.");

    ++program.derivative_order;
    marked_trace traced(program, f, x...);
    --program.derivative_order;
    // These depend on F, so that files without dc::grad do not instantiate the rules.
    using derivative = differentiation<std::conditional_t<never<F>, void, float>, double>;
    value_ids results;
    if (WithValue) results.push(traced.results[0]);
    constexpr int parts[] = {parts_before < are_in_range ? I : 0, X... > ...};
    for (const int part : parts) {
      results.push(derivative(program, traced, traced.input(part)).slope_of(traced.results[0]));
    }
    traced.results = std::move(results);
    return traced.unmarked<result<value_type>>();
  }
};

}  // namespace dotcast::detail
