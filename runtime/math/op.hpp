// The operations that a program is made of.
#pragma once

#include <cstdint>
#include <string_view>

#include "dotcast/runtime/math/table.hpp"

// clang-format off
#define DOTCAST_BASIC_OPS(ROW) \
  ROW(constant)   /* `bits` holds the value */ \
  ROW(load)       /* a part of the current element of an array */ \
  ROW(scalar)     /* a part of a scalar argument; only the host reads these */ \
  ROW(parameter)  /* a value that the host computed from scalars alone */ \
  ROW(input)      /* its operand, marked as an argument of the function under a pass */ \
  ROW(argument)   /* one argument of a call, and the arguments after it */ \
  ROW(call)       /* a direct function */ \
  ROW(part)       /* one number of a call's result */ \
  ROW(select) ROW(convert) ROW(round_to_half) ROW(round_to_bfloat16) \
  ROW(add) ROW(subtract) ROW(multiply) ROW(divide) ROW(modulo) ROW(negate) \
  ROW(abs) ROW(min) ROW(max) \
  ROW(bit_and) ROW(bit_or) ROW(bit_xor) ROW(shift_left) ROW(shift_right) ROW(logical_not) \
  ROW(less) ROW(less_equal) ROW(equal) ROW(not_equal)
// clang-format on

namespace dotcast::detail {

#define DOTCAST_ENUMERATOR(name, ...) name,
#define DOTCAST_BASIC_ENUMERATOR(name) name,
enum class op : std::uint8_t {
  DOTCAST_BASIC_OPS(DOTCAST_BASIC_ENUMERATOR) DOTCAST_PRIMITIVES(DOTCAST_ENUMERATOR)
      DOTCAST_COMPOSITES(DOTCAST_ENUMERATOR)
};
#undef DOTCAST_ENUMERATOR
#undef DOTCAST_BASIC_ENUMERATOR

template <op Code>
struct op_tag {};

struct op_facts {
  const char* name;
  enum { basic, primitive, composite } kind = basic;
  const char* host = "";
  const char* device = "";
  const char* fast = "none";
  const char* vector = "";
};

#define DOTCAST_BASIC_FACTS(name) {#name},
#define DOTCAST_PRIMITIVE_FACTS(name, operands, scope, host, device, fast, vector, ...) \
  {#name, op_facts::primitive, #host, #device, #fast, #vector},
#define DOTCAST_COMPOSITE_FACTS(name, ...) {#name, op_facts::composite},
inline constexpr op_facts op_table[] = {DOTCAST_BASIC_OPS(DOTCAST_BASIC_FACTS) DOTCAST_PRIMITIVES(
    DOTCAST_PRIMITIVE_FACTS) DOTCAST_COMPOSITES(DOTCAST_COMPOSITE_FACTS)};
#undef DOTCAST_BASIC_FACTS
#undef DOTCAST_PRIMITIVE_FACTS
#undef DOTCAST_COMPOSITE_FACTS

constexpr const op_facts& facts(op code) { return op_table[static_cast<int>(code)]; }
constexpr bool is_primitive(op code) { return facts(code).kind == op_facts::primitive; }
constexpr bool is_composite(op code) { return facts(code).kind == op_facts::composite; }

constexpr bool has_fast_form(op code) {
  return code == op::divide || is_composite(code) || std::string_view(facts(code).fast) != "none";
}

}  // namespace dotcast::detail
