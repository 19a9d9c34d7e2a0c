// Steps that a GPU takes more quickly, with the same result, if it knows the steps around them.
#pragma once

#include "dotcast/dsl/ir/program.hpp"
#include "dotcast/runtime/math/scalar.hpp"

namespace dotcast::detail {

template <op Code>
inline constexpr bool has_peephole = Code == op::sin || Code == op::cos || Code == op::rsqrt;

/// The precise `Code` of `Operand` under `Guard`, if the program has that.
template <class Program, op Code, value_id Operand, value_id Guard>
inline constexpr value_id precise_step = [] {
  for (value_id position = 0; position < Program::length; ++position) {
    const instruction step = Program::code[position];
    if (step.code == Code && step.operands[0] == Operand && step.guard == Guard && step.bits == 0)
      return position;
  }
  return no_value;
}();

/// Whether a float is NaN or at least the smallest normal one, as a softened distance is.
template <class Program, value_id Value>
inline constexpr bool is_surely_normal = [] {
  enum least { unknown, zero, normal };
  least bounds[Value + 1] = {};
  for (value_id position = 0; position <= Value; ++position) {
    const instruction step = Program::code[position];
    if (step.type != dtype::f32) continue;
    const auto [a, b, c] = step.operands;
    if (step.code == op::constant) {
      const auto number = bits_as<double>(step.bits);
      bounds[position] = number >= smallest_normal<float> ? normal : number >= 0 ? zero : unknown;
    } else if (step.code == op::abs || (step.code == op::multiply && a == b)) {
      bounds[position] = zero;
    } else if (step.code == op::add && bounds[a] != unknown && bounds[b] != unknown) {
      bounds[position] = bounds[a] > bounds[b] ? bounds[a] : bounds[b];
    }
  }
  return bounds[Value] == normal;
}();

#ifdef __CUDA_ARCH__
/// False if the step is left to its usual form.
template <op Code, value_id Operand, value_id Guard, class Registers>
DOTCAST_KERNEL_PART bool try_peephole(Registers& all) {
  using whole = typename Registers::program;
  constexpr value_id own = precise_step<whole, Code, Operand, Guard>;
  if constexpr (Code == op::rsqrt) {
    if constexpr (own != no_value && is_surely_normal<whole, Operand>) {
      // CUDA's own form spends three more instructions on subnormal numbers.
      asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(at<own>(all)) : "f"(at<Operand>(all)));
      return true;
    }
  } else {
    constexpr value_id sine = precise_step<whole, op::sin, Operand, Guard>;
    constexpr value_id cosine = precise_step<whole, op::cos, Operand, Guard>;
    if constexpr (sine != no_value && cosine != no_value) {
      // The first of the two computes both, which reduces the angle once.
      if constexpr (own <= sine && own <= cosine)
        ::sincos(at<Operand>(all), &at<sine>(all), &at<cosine>(all));
      return true;
    }
  }
  return false;
}
#endif

}  // namespace dotcast::detail
