// Constants in programs, and arithmetic on them at compile time.
#pragma once

#include <cstdint>

#include "dotcast/runtime/core/dtype.hpp"
#include "dotcast/runtime/math/scalar.hpp"

namespace dotcast::detail {

/// A floating constant holds a double's bits; an integer is widened to 64 bits.
struct constant {
  dtype type;
  std::uint64_t bits;

  constexpr double real() const {
    if (is_floating(type)) return bits_as<double>(bits);
    return is_signed_integer(type) ? static_cast<double>(static_cast<std::int64_t>(bits))
                                   : static_cast<double>(bits);
  }
};

inline constexpr constant not_folded{dtype::object, 0};

constexpr constant integer_constant(dtype type, std::uint64_t bits) {
  if (type == dtype::boolean) return {type, bits != 0 ? 1U : 0U};
  const int unused = 64 - 8 * bytes_of(type);
  if (!is_signed_integer(type)) return {type, bits << unused >> unused};
  return {type, static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << unused) >> unused)};
}

constexpr constant floating_constant(dtype type, double x) {
  if (x != x) return {type, 0x7ff8000000000000U};
  if (type == dtype::f32) {
    // Overflow is not a constant expression.
    constexpr double rounds_to_infinity = 0x1.ffffffp127;
    x = x >= rounds_to_infinity    ? infinity<double>
        : x <= -rounds_to_infinity ? -infinity<double>
                                   : static_cast<float>(x);
  }
  return {type, bits_as<std::uint64_t>(x)};
}

template <class T>
constexpr constant constant_of(T x) {
  if constexpr (std::is_integral_v<T>) {
    return {dtype_of<T>, static_cast<std::uint64_t>(x)};
  } else if constexpr (short_float<T>) {
    return constant_of(static_cast<float>(x));
  } else {
    return floating_constant(dtype_of<T>, static_cast<double>(x));
  }
}

template <class T, std::uint64_t Bits>
inline constexpr T constant_value = [] {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(Bits);
  } else if constexpr (Bits == 0x7ff8000000000000U) {
    return not_a_number<T>;
  } else {
    return static_cast<T>(bits_as<double>(Bits));
  }
}();

constexpr constant fold_conversion(dtype type, constant x) {
  if (!is_floating(x.type) && !is_floating(type)) return integer_constant(type, x.bits);
  // An integer that a double cannot hold would be rounded twice on its way to a float.
  const bool is_exact = is_floating(x.type) || (x.real() > -0x1p53 && x.real() < 0x1p53);
  return is_floating(type) && is_exact ? floating_constant(type, x.real()) : not_folded;
}

// clang-format off
template <class T>
constexpr constant fold_as(op code, dtype type, T x, T y) {
  const auto number = [type](T result) {
    if constexpr (std::is_integral_v<T>) return integer_constant(type, static_cast<std::uint64_t>(result));
    else return floating_constant(type, result);
  };
  switch (code) {
    case op::less: return constant_of(x < y);
    case op::less_equal: return constant_of(x <= y);
    case op::equal: return constant_of(x == y);
    case op::not_equal: return constant_of(x != y);
    case op::logical_not: return constant_of(x == 0);
    case op::negate: return number(apply_op<op::negate>(x));
    case op::abs: return x == 0 ? number(0) : number(x > 0 ? x : apply_op<op::negate>(x));
    case op::min: return number(apply_op<op::min>(x, y));
    case op::max: return number(apply_op<op::max>(x, y));
    default: break;
  }
  if constexpr (std::is_integral_v<T>) {
    if (code == op::bit_and) return number(x & y);
    if (code == op::bit_or) return number(x | y);
    if (code == op::bit_xor) return number(x ^ y);
    if (code == op::modulo && y != 0) return number(apply_op<op::modulo>(x, y));
  } else {
    // Overflow and NaN are not constant expressions; such arithmetic is left to run time.
    const auto is_moderate = [](T z) { return z == 0 || (z > 1e-150 && z < 1e150) || (z < -1e-150 && z > -1e150); };
    if (!is_moderate(x) || !is_moderate(y)) return not_folded;
  }
  switch (code) {
    case op::add: return number(apply_op<op::add>(x, y));
    case op::subtract: return number(apply_op<op::subtract>(x, y));
    case op::multiply: return number(apply_op<op::multiply>(x, y));
    case op::divide: return y == 0 ? not_folded : number(apply_op<op::divide>(x, y));
    default: return not_folded;
  }
}
// clang-format on

/// The result of an operation on constants, or `not_folded`. A unary operation ignores `y`.
constexpr constant fold_constants(op code, dtype type, constant x, constant y) {
  if (code == op::convert) return fold_conversion(type, x);
  if (code == op::round_to_odd) {
    return constant_of(is_signed_integer(x.type) ? round_to_odd(static_cast<std::int64_t>(x.bits))
                                                 : round_to_odd(x.bits));
  }
  if (is_floating(x.type)) return fold_as(code, type, x.real(), y.real());
  if (!is_signed_integer(x.type)) return fold_as(code, type, x.bits, y.bits);
  return fold_as(code, type, static_cast<std::int64_t>(x.bits), static_cast<std::int64_t>(y.bits));
}

}  // namespace dotcast::detail
