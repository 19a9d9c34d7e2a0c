// Gives a formula derivatives of its own, so that dc::grad never walks into its special cases:
//
//   with_partials([&] { return formula(x, y); }, by(x, [&](const auto& r) { return ...; }), ...)
//
// records attach(attach(detach(result), x, partial by x), y, partial by y). `detach` hides how a
// value was computed, and each `attach` declares one partial, for forward and reverse mode alike.
// Outside dc::grad, and on plain numbers, only the formula is left.
#pragma once

#include <utility>

#include "dotcast/dsl/trace/traced_operators.hpp"

namespace dotcast::detail {

/// `Rule` maps the function's result to its derivative by `variable`.
template <class T, class Rule>
struct partial_rule {
  const T& variable;
  Rule rule;
};

template <class T, class Rule>
DOTCAST_INLINE constexpr partial_rule<T, Rule> by(const T& variable, Rule rule) {
  return {variable, rule};
}

/// The tape on which `x` may be differentiated, or null.
template <class T>
constexpr tape* tape_under_grad(const T& x) {
  if constexpr (is_complex<T>) {
    tape* const program = tape_under_grad(x.real());
    return program != nullptr ? program : tape_under_grad(x.imag());
  } else {
    tape* const program = x.recorded.on;
    const bool may_vary = program != nullptr && !x.recorded.is_literal();
    return may_vary && program->derivative_order > 0 ? program : nullptr;
  }
}

/// The value of `x`, with no slope.
template <class T>
constexpr T detached(tape& program, const T& x) {
  if constexpr (is_complex<T>) {
    return {detached(program, x.real()), detached(program, x.imag())};
  } else {
    const value_id plain = x.recorded.id_on(program);
    return T(value::at(program, program.emit(op::detach, x.recorded.type, plain)));
  }
}

/// `result`, with a slope that is larger by `partial` times that of `variable`. For complex
/// numbers that is a complex product, so the function must be analytic.
template <class T>
constexpr T attached(const T& result, const T& variable, const T& partial) {
  if (tape_under_grad(variable) == nullptr) return result;
  if constexpr (is_complex<T>) {
    const auto x = variable.real();
    const auto y = variable.imag();
    return {attached(attached(result.real(), x, partial.real()), y, -partial.imag()),
            attached(attached(result.imag(), x, partial.imag()), y, partial.real())};
  } else {
    return record_as<T>(op::attach, result, variable, partial);
  }
}

/// What `action` gives, recorded for `order` derivatives.
template <class Action>
constexpr auto at_order(tape& program, int order, const Action& action) {
  const int outer = std::exchange(program.derivative_order, order);
  const auto result = action();
  program.derivative_order = outer;
  return result;
}

/// The partials of a result that takes n derivatives take n - 1 themselves. So rules may use the
/// result, or call each other, and the recursion ends.
template <class T, class Formula, class... Rules>
constexpr T record_with_partials(const Formula& formula,
                                 const partial_rule<T, Rules>&... partials) {
  tape* program = nullptr;
  ((program = program != nullptr ? program : tape_under_grad(partials.variable)), ...);
  if (program == nullptr) return formula();

  const T plain = detached(*program, T(at_order(*program, 0, formula)));
  T result = plain;
  for (int order = 0; order < program->derivative_order; ++order) {
    const T lower = std::exchange(result, plain);
    const auto add = [&](const auto& each) {
      if (tape_under_grad(each.variable) == nullptr) return;
      const T partial = at_order(*program, order, [&] { return T(each.rule(lower)); });
      result = attached(result, each.variable, partial);
    };
    (add(partials), ...);
  }
  return result;
}

DOTCAST_CALLS_TAPE
template <class T, class Formula, class... Rules>
DOTCAST_HOST_DEVICE constexpr T with_partials(
    const Formula& formula, [[maybe_unused]] const partial_rule<T, Rules>&... partials) {
  if constexpr (traced_real<real_t<T>>) {
    return record_with_partials(formula, partials...);
  } else {
    return formula();
  }
}

/// The value of `x`, with the derivatives of `smooth`, which lacks its special cases.
template <class T>
DOTCAST_INLINE constexpr T with_slope_of(const T& smooth, const T& x) {
  return with_partials([&] { return x; }, by(smooth, [](const auto& /*r*/) { return 1; }));
}

}  // namespace dotcast::detail
