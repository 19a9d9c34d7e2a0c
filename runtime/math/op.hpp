// The operations that a program is made of, and what passes and code generators need to know of
// each.
#pragma once

#include <cstdint>
#include <string_view>

#include "dotcast/runtime/core/instruction.hpp"
#include "dotcast/runtime/math/table.hpp"

// clang-format off
//   cost     roughly how many machine instructions it takes
//   traits   see `op_trait`
#define DOTCAST_BASIC_OPS(ROW) \
/*    name              cost  traits */ \
  ROW(constant,            0, refetched)                   /* `bits` holds the value */ \
  ROW(load,                0, refetched | per_element)     /* a part of an array's element */ \
  ROW(scalar,              0, plain)                       /* a part of a scalar, on the host */ \
  ROW(parameter,           0, refetched)                   /* computed from scalars by the host */ \
  ROW(input,               0, plain)                       /* marks an argument under a pass */ \
  ROW(argument,            0, per_element)                 /* of a call or loop, and those after it */ \
  ROW(call,             1000, per_element | costly | has_effects)  /* a direct function */ \
  ROW(part,                0, plain)                       /* one number of a call's result */ \
  ROW(state,               0, per_element)                 /* of a loop that is being recorded */ \
  ROW(loop,             1000, per_element | costly | has_effects)  /* `bits` names its body */ \
  ROW(outcome,             0, plain)                       /* one of a loop's final states */ \
  ROW(fetch,               4, per_element | costly)        /* memory at an address, if a flag holds */ \
  ROW(uniform,            50, costly | draws)              /* from a stream; `bits` picks one of two */ \
  ROW(normal,             90, costly | draws) \
  ROW(read,                4, per_element | costly)        /* a table at an offset, if a flag holds */ \
  ROW(check_index,         1, may_fault)                   /* whether 0 <= index < extent; else `bits` */ \
  ROW(raise,               1, per_element | has_effects)   /* the fault in `bits`, under its guard */ \
  ROW(select,              1, plain) \
  ROW(convert,             1, plain) \
  ROW(round_to_half,       1, plain) \
  ROW(round_to_bfloat16,   1, plain) \
  ROW(round_to_odd,        4, plain)                       /* an integer, on its way to 16 bits */ \
  ROW(to_bits,             0, plain) \
  ROW(from_bits,           0, plain) \
  ROW(half_to_bits,        1, plain) \
  ROW(half_from_bits,      1, plain) \
  ROW(popcount,            2, integers_only) \
  ROW(detach,              0, plain)                       /* under grad: a value without its slope */ \
  ROW(attach,              0, plain)                       /* a value, a variable and the partial by it */ \
  ROW(add,                 1, plain) \
  ROW(subtract,            1, plain) \
  ROW(multiply,            1, plain) \
  ROW(divide,              8, costly | may_fault | fast_form) \
  ROW(modulo,              8, costly | may_fault | integers_only) \
  ROW(negate,              1, plain) \
  ROW(abs,                 1, plain) \
  ROW(min,                 1, plain) \
  ROW(max,                 1, plain) \
  ROW(bit_and,             1, integers_only) \
  ROW(bit_or,              1, integers_only) \
  ROW(bit_xor,             1, integers_only) \
  ROW(shift_left,          1, integers_only) \
  ROW(shift_right,         1, integers_only) \
  ROW(logical_not,         1, plain) \
  ROW(less,                1, plain) \
  ROW(less_equal,          1, plain) \
  ROW(equal,               1, plain) \
  ROW(not_equal,           1, plain)
// clang-format on

namespace dotcast::detail {

#define DOTCAST_ENUMERATOR(name, ...) name,
enum class op : std::uint8_t {
  DOTCAST_BASIC_OPS(DOTCAST_ENUMERATOR) DOTCAST_PRIMITIVES(DOTCAST_ENUMERATOR)
      DOTCAST_COMPOSITES(DOTCAST_ENUMERATOR)
};
#undef DOTCAST_ENUMERATOR

template <op Code>
struct op_tag {};

namespace op_trait {

enum : unsigned {
  plain = 0,
  /// Cheaper to get again than to keep.
  refetched = 1U << 0,
  /// Never hoisted to the host, even if its operands are the same for all elements.
  per_element = 1U << 1,
  /// Worth a guard, so that it is skipped where its result is not needed.
  costly = 1U << 2,
  /// Some integer operands are an error, if the result is used.
  may_fault = 1U << 3,
  /// May print, report an error or never end, so it must run for real elements only.
  has_effects = 1U << 4,
  /// dc::fast has an approximation of it for float.
  fast_form = 1U << 5,
  integers_only = 1U << 6,
  /// A row of the math table: a library function, or a formula of those.
  primitive = 1U << 7,
  composite = 1U << 8,
  /// Gives a random number.
  draws = 1U << 9,
};

struct row {
  const char* name;
  int cost;
  unsigned traits;
  const char* host = "";
  const char* device = "";
  const char* fast = "";
  const char* vector = "";
};

#define DOTCAST_BASIC_ROW(name, cost, traits) {#name, cost, traits},
#define DOTCAST_PRIMITIVE_ROW(name, operands, scope, host, device, fast, vector, ...)             \
  {#name,  20,      primitive | costly | (std::string_view(#fast) == "none" ? plain : fast_form), \
   #host,  #device, #fast,                                                                        \
   #vector},
#define DOTCAST_COMPOSITE_ROW(name, ...) {#name, 0, composite | fast_form},
inline constexpr row table[] = {DOTCAST_BASIC_OPS(DOTCAST_BASIC_ROW) DOTCAST_PRIMITIVES(
    DOTCAST_PRIMITIVE_ROW) DOTCAST_COMPOSITES(DOTCAST_COMPOSITE_ROW)};
#undef DOTCAST_BASIC_ROW
#undef DOTCAST_PRIMITIVE_ROW
#undef DOTCAST_COMPOSITE_ROW

}  // namespace op_trait

constexpr const op_trait::row& row_of(op code) { return op_trait::table[static_cast<int>(code)]; }

constexpr bool has(op code, unsigned trait) { return (row_of(code).traits & trait) != 0; }

/// The same, for device code, which cannot read the table.
template <op Code, unsigned Trait>
inline constexpr bool op_has = has(Code, Trait);

constexpr bool is_approximate(const instruction& step) {
  return has(step.code, op_trait::fast_form) && step.bits == approximate;
}

constexpr int cost_of(const instruction& step) {
  return is_approximate(step) ? 4 : row_of(step.code).cost;
}

}  // namespace dotcast::detail
