// The derivative of each floating instruction by each of its operands.
#pragma once

#include <numbers>

#include "dotcast/dsl/transform/expand.hpp"
#include "dotcast/dsl/transform/partials.hpp"

namespace dotcast::detail {

/// `factor` is `no_value` if there is no derivative, and `divisor` if there is nothing to divide
/// by.
using recorded_partial = ratio<value_id>;

/// The names that the math table's last column uses.
template <class T>
struct derivative_rules {
  static constexpr double ln2 = std::numbers::ln2;
  static constexpr double ln10 = std::numbers::ln10;
  static constexpr double pi = std::numbers::pi;
  static constexpr double inv_sqrtpi = std::numbers::inv_sqrtpi;
  static constexpr double sqrt2 = std::numbers::sqrt2;
  static constexpr std::nullptr_t undefined = nullptr;

  tape& program;
  traced<T> x, y, z, r;

  constexpr recorded_partial partial(op code, int operand) const {
    switch (code) {
      case op::add: return pick(operand, 1, 1);
      case op::subtract: return pick(operand, 1, -1);
      case op::multiply: return pick(operand, y, x);
      case op::negate: return pick(operand, -1);
      case op::abs: return pick(operand, sign(x));
      case op::divide: return pick(operand, 1 / y, over(-r, y));
      case op::attach: return pick(operand, 1, z, 0);
#define DOTCAST_PRIMITIVE_RULE(name, operands, scope, host, device, fast, vector, ...) \
  case op::name: return pick(operand, __VA_ARGS__);
#define DOTCAST_COMPOSITE_RULE(name, operands, scope, ...) \
  case op::name: return pick(operand, __VA_ARGS__);
        DOTCAST_PRIMITIVES(DOTCAST_PRIMITIVE_RULE)
        DOTCAST_COMPOSITES(DOTCAST_COMPOSITE_RULE)
#undef DOTCAST_PRIMITIVE_RULE
#undef DOTCAST_COMPOSITE_RULE
      default: return record(undefined);
    }
  }

 private:
  template <class Partial, class... Rest>
  constexpr recorded_partial pick(int operand, const Partial& partial, const Rest&... rest) const {
    if constexpr (sizeof...(Rest) > 0) {
      if (operand > 0) return pick(operand - 1, rest...);
    }
    return record(partial);
  }

  template <class Partial>
  constexpr recorded_partial record(const Partial& partial) const {
    if constexpr (std::is_null_pointer_v<Partial>) {
      return {no_value, no_value};
    } else if constexpr (real_number<Partial>) {
      return {converted<traced<T>>(partial).id_on(program), no_value};
    } else {
      const value_id divisor = partial.divisor.recorded.id_on(program);
      return {partial.factor.recorded.id_on(program),
              program.is_constant(divisor, 1) ? no_value : divisor};
    }
  }
};

}  // namespace dotcast::detail
