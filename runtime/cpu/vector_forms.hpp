// Compiles a loop for each instruction set, and picks the best form that this CPU can run.
#pragma once

#include "dotcast/runtime/cpu/kernels.hpp"

namespace dotcast::detail {

template <class Loop, class... Arguments>
void run_baseline(Arguments... arguments) {
  Loop::template run<16>(arguments...);
}

#ifdef __x86_64__
template <class Loop, class... Arguments>
__attribute__((target("avx2,fma"))) void run_avx2(Arguments... arguments) {
  Loop::template run<32>(arguments...);
}

template <class Loop, class... Arguments>
__attribute__((target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl"))) void run_avx512(
    Arguments... arguments) {
  Loop::template run<64>(arguments...);
}
#endif

/// `Loop::run<VectorBytes>` must be always inlined, so that it is compiled as a part of each form.
template <class Loop, class... Arguments>
auto best_vector_form() {
// Tests that run only one form name it here, and compile sooner.
#ifdef DOTCAST_ONLY_VECTOR_FORM
  return &DOTCAST_ONLY_VECTOR_FORM<Loop, Arguments...>;
#else
#ifdef __x86_64__
  const instruction_set set = active_instruction_set();
  if (set == instruction_set::avx512) return &run_avx512<Loop, Arguments...>;
  if (set == instruction_set::avx2) return &run_avx2<Loop, Arguments...>;
#endif
  return &run_baseline<Loop, Arguments...>;
#endif
}

template <auto Function>
struct plain_loop {
  template <int VectorBytes, class... Arguments>
  DOTCAST_VECTOR_PART static void run(Arguments... arguments) {
    Function(arguments...);
  }
};

/// For a function that is always inlined, and that the compiler vectorises by itself.
template <auto Function, class... Arguments>
void call_best_form(Arguments... arguments) {
  best_vector_form<plain_loop<Function>, Arguments...>()(arguments...);
}

}  // namespace dotcast::detail
