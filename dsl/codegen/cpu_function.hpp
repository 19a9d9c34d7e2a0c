// The function that the CPU's loops call on each run of elements.
#pragma once

#include <algorithm>
#include <cstring>

#include "dotcast/dsl/codegen/element_function.hpp"
#include "dotcast/runtime/cpu/vector_forms.hpp"
#include "dotcast/runtime/plan/producer.hpp"

#ifndef __CUDA_ARCH__
#include "dotcast/dsl/codegen/vector_evaluate.hpp"
#endif

namespace dotcast::detail {

template <class Function, class Inputs = typename Function::inputs,
          class Outputs = typename Function::outputs,
          class OutputNumbers = std::make_index_sequence<std::tuple_size_v<Outputs>>>
struct cpu_function;

#ifndef __CUDA_ARCH__
template <class Function>
struct function_loop {
  template <int VectorBytes>
  DOTCAST_VECTOR_PART static void run(const Function& function, const run_input* in,
                                      void* const* out, index count) {
    vector_program<Function, VectorBytes>::run(function, in, out, count);
  }
};

/// Copies 1 to 2N elements as two pieces of constant size, which is quicker than any call.
template <int N, class T>
DOTCAST_VECTOR_PART void copy_few(T* to, const T* from, index count) {
  if constexpr (N > 1) {
    if (count < N) return copy_few<N / 2>(to, from, count);
  }
  std::memcpy(static_cast<void*>(to), from, N * sizeof(T));
  std::memcpy(static_cast<void*>(to + count - N), from + count - N, N * sizeof(T));
}

/// The last `most_lanes` elements of a run. A shorter run is padded with its last element, which
/// can raise no error of its own.
template <class T>
run_input last_lanes(run_input whole, index count, pack<T, most_lanes>& padded) {
  if (count >= most_lanes) return {whole.from<T>(count - most_lanes), 1};
  const T* elements = whole.from<T>(0);
  std::fill_n(padded.items, most_lanes, T(elements[count - 1]));
  copy_few<most_lanes / 2>(padded.items, elements, count);
  return {&padded, 1};
}
#endif

template <class Function, std::size_t... I, class... In, class... Out, std::size_t... O>
struct cpu_function<Function, fields<std::index_sequence<I...>, In...>, tuple<Out...>,
                    std::index_sequence<O...>> {
  /// `code` is a `fused`, whose first member is the function.
  static void call([[maybe_unused]] const void* code, [[maybe_unused]] const run_input* in,
                   [[maybe_unused]] void* const* out, [[maybe_unused]] index count) {
#ifndef __CUDA_ARCH__
    const Function& function = *static_cast<const Function*>(code);
    if constexpr (Function::body::is_opaque) {
      for (index i = 0; i < count; ++i) {
        const tuple<Out...> results = function({{*in[I].template from<In>(i)}...});
        ((static_cast<Out*>(out[O])[i] = at<O>(results)), ...);
      }
    } else {
      const auto run = best_vector_form<function_loop<Function>, const Function&, const run_input*,
                                        void* const*, index>();
      const index rest = count % most_lanes;
      if (rest == 0) return run(function, in, out, count);

      // The end goes first, while inputs that are outputs too still hold their values.
      [[maybe_unused]] record<pack<In, most_lanes>...> padded;
      record<pack<Out, most_lanes>...> results;
      const run_input last_in[] = {last_lanes(in[I], count, at<I>(padded))..., {}};
      void* const last_out[] = {&at<O>(results)...};
      run(function, last_in, last_out, most_lanes);
      if (count > rest) run(function, in, out, count - rest);
      const index kept = std::min<index>(count, most_lanes);
      (copy_few<most_lanes / 2>(static_cast<Out*>(out[O]) + count - kept, at<O>(results).items,
                                kept),
       ...);
    }
#endif
  }
};

}  // namespace dotcast::detail
