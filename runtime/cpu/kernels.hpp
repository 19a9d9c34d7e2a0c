// Loops that the runtime compiles once for each instruction set, and the choice among the sets.
#pragma once

#include <cstdint>
#include <iterator>

#include "dotcast/runtime/math/op.hpp"
#include "dotcast/runtime/number/half.hpp"

namespace dotcast::detail {

enum class instruction_set { baseline, avx2, avx512 };

/// The set that a value of DOTCAST_SIMD names; null or empty means the best that this CPU has.
instruction_set choose_instruction_set(const char* setting);
instruction_set active_instruction_set();
const char* name_of(instruction_set set);

/// Applies a math function to a whole number of vectors. If `wanted` is given, vectors without a
/// wanted element may be skipped.
using math_kernel = void (*)(const void* x, const void* y, const void* z, void* out, int count,
                             const bool* wanted);

using random_kernel = void (*)(const void* reader, std::uint64_t first_block, int count, void* out);

struct vector_kernels {
  struct math_forms {
    math_kernel for_float, for_double, fast;
  };
  struct short_float_forms {
    void (*widen)(const void* from, float* to, int count);
    void (*narrow)(const float* from, void* to, int count);
  };

  math_forms math[std::size(op_table)];
  short_float_forms of_half, of_bfloat16;
  /// For float, then double.
  random_kernel uniform[2], normal[2];

  template <short_float T>
  const short_float_forms& of() const {
    return std::is_same_v<T, half> ? of_half : of_bfloat16;
  }
};

const vector_kernels& active_kernels();

extern const vector_kernels baseline_kernels, avx2_kernels, avx512_kernels;

}  // namespace dotcast::detail
