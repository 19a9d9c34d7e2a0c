// The function that the CPU's loops call on each block, in the best form that this CPU can run.
#pragma once

#include "dotcast/dsl/program/evaluate.hpp"
#include "dotcast/runtime/work.hpp"

#ifndef __CUDA_ARCH__
#include "dotcast/dsl/program/vector_evaluate.hpp"
#endif

namespace dotcast::detail {

template <class Function, class Inputs = typename Function::inputs,
          class Outputs = typename Function::outputs>
struct block_of;

#ifndef __CUDA_ARCH__
template <class Function>
void run_baseline(const Function& function, const void* const* in, void* const* out, int count) {
  vector_program<Function, 16>::run(function, in, out, count);
}

#ifdef __x86_64__
template <class Function>
__attribute__((target("avx2,fma"))) void run_avx2(const Function& function, const void* const* in,
                                                  void* const* out, int count) {
  vector_program<Function, 32>::run(function, in, out, count);
}

template <class Function>
__attribute__((target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl"))) void run_avx512(
    const Function& function, const void* const* in, void* const* out, int count) {
  vector_program<Function, 64>::run(function, in, out, count);
}
#endif

template <class Function>
void run_vectors(const Function& function, const void* const* in, void* const* out, int count) {
#ifdef __x86_64__
  const instruction_set set = active_instruction_set();
  if (set == instruction_set::avx512) return run_avx512(function, in, out, count);
  if (set == instruction_set::avx2) return run_avx2(function, in, out, count);
#endif
  run_baseline(function, in, out, count);
}

/// Programs see short floats as floats, so these pass through memory of their own.
template <class T>
struct as_computed {
  static const void* read(const void* from, int /*count*/) { return from; }
  static void* target(void* to) { return to; }
  static void write(void* /*to*/, int /*count*/) {}
};

template <short_float T>
struct as_computed<T> {
  alignas(64) float values[block_size];

  const void* read(const void* from, int count) {
    active_kernels().of<T>().widen(from, values, count);
    return values;
  }
  void* target(void* /*to*/) { return values; }
  void write(void* to, int count) { active_kernels().of<T>().narrow(values, to, count); }
};
#endif

template <class Function, std::size_t... I, class... In, class... Out>
struct block_of<Function, fields<std::index_sequence<I...>, In...>, tuple<Out...>> {
  template <std::size_t... O>
  static void run([[maybe_unused]] const Function& function, [[maybe_unused]] const void* const* in,
                  [[maybe_unused]] void* const* out, [[maybe_unused]] int count,
                  std::index_sequence<O...>) {
#ifndef __CUDA_ARCH__
    if constexpr (Function::body::is_opaque) {
      for (int i = 0; i < count; ++i) {
        const tuple<Out...> results = function({{static_cast<const In*>(in[I])[i]}...});
        ((static_cast<Out*>(out[O])[i] = at<O>(results)), ...);
      }
    } else {
      const auto padded = static_cast<int>(round_up(count, block_multiple));
      [[maybe_unused]] record<as_computed<In>...> readers;
      record<as_computed<Out>...> writers;
      const void* const inputs[] = {at<I>(readers).read(in[I], padded)..., nullptr};
      void* const outputs[] = {at<O>(writers).target(out[O])...};
      run_vectors(function, inputs, outputs, padded);
      (at<O>(writers).write(out[O], padded), ...);
    }
#endif
  }

  static constexpr bool takes_long_blocks = [] {
#ifndef __CUDA_ARCH__
    if constexpr (!Function::body::is_opaque) {
      using plan = vector_plan<typename Function::body, typename Function::inputs, tuple<Out...>>;
      return plan::stages.buffer_count == 0 && !(short_float<In> || ...) &&
             !(short_float<Out> || ...);
    }
#endif
    return true;
  }();

  /// `code` is a `fused`, whose first member is the function.
  static void call(const void* code, const void* const* in, void* const* out, int count) {
    run(*static_cast<const Function*>(code), in, out, count, std::index_sequence_for<Out...>{});
  }
};

}  // namespace dotcast::detail
