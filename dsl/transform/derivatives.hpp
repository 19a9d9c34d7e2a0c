// The derivative of each floating instruction by each of its operands.
#pragma once

#include <numbers>

#include "dotcast/dsl/trace/math/math.hpp"
#include "dotcast/dsl/transform/expand.hpp"

namespace dotcast::detail {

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

  /// `no_value` if there is none.
  constexpr value_id partial(op code, int operand) const {
    switch (code) {
      case op::add: return pick(operand, 1, 1);
      case op::subtract: return pick(operand, 1, -1);
      case op::multiply: return pick(operand, y, x);
      case op::negate: return pick(operand, -1);
      case op::abs: return pick(operand, sign(x));
      case op::divide: return pick(operand, 1 / y, -r / y);
#define DOTCAST_PRIMITIVE_RULE(name, operands, scope, host, device, fast, vector, ...) \
  case op::name: return pick(operand, __VA_ARGS__);
#define DOTCAST_COMPOSITE_RULE(name, operands, scope, ...) \
  case op::name: return pick(operand, __VA_ARGS__);
        DOTCAST_PRIMITIVES(DOTCAST_PRIMITIVE_RULE)
        DOTCAST_COMPOSITES(DOTCAST_COMPOSITE_RULE)
#undef DOTCAST_PRIMITIVE_RULE
#undef DOTCAST_COMPOSITE_RULE
      default: return no_value;
    }
  }

 private:
  template <class Partial, class... Rest>
  constexpr value_id pick(int operand, const Partial& partial, const Rest&... rest) const {
    if constexpr (sizeof...(Rest) > 0) {
      if (operand > 0) return pick(operand - 1, rest...);
    }
    if constexpr (std::is_null_pointer_v<Partial>) {
      return no_value;
    } else {
      return converted<traced<T>>(partial).id_on(program);
    }
  }
};

}  // namespace dotcast::detail
