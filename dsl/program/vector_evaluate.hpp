// Runs a program on a block of elements, with the CPU's vector units.
#pragma once

#include <cstddef>
#include <utility>

#include "dotcast/dsl/program/evaluate.hpp"
#include "dotcast/dsl/program/vector_schedule.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/cpu/vectors.hpp"

namespace dotcast::detail {

/// Where a block's values lie.
struct block_memory {
  const void* const* inputs;
  std::byte* buffers;
  int buffer_bytes;

  DOTCAST_VECTOR_PART void* buffer(int number) const {
    return buffers + std::ptrdiff_t{number} * buffer_bytes;
  }

  DOTCAST_VECTOR_PART const void* at(place where) const {
    return where.buffer != no_buffer ? buffer(where.buffer)
           : where.input >= 0        ? inputs[where.input]
                                     : nullptr;
  }
};

inline void run_kernel(const kernel_call& call, const block_memory& block, int count) {
  const vector_kernels::math_forms& forms = active_kernels().math[static_cast<int>(call.code)];
  const math_kernel kernel = call.is_double ? forms.for_double
                             : call.is_fast ? forms.fast
                                            : forms.for_float;
  kernel(block.at(call.reads[0]), block.at(call.reads[1]), block.at(call.reads[2]),
         block.buffer(call.buffer), count, static_cast<const bool*>(block.at(call.reads[3])));
}

/// One step of a loop. Its name holds nothing of the program, so that programs share it.
// clang-format off
template <action Action, op Code, std::uint64_t Bits, class Out, class X, class Y, class Z, class Parameters>
DOTCAST_VECTOR_PART void run_lanes(Out& out, const X& x, const Y& y, const Z& z, int buffer,
                                   const block_memory& block, const Parameters& parameters, int first) {
  if constexpr (Action == action::reload) return out.load(block.buffer(buffer), first);
  else if constexpr (Action == action::load_part) load_part<part_of(Bits)>(out, block.inputs[leaf_of(Bits)], first, std::make_index_sequence<Out::count>{});
  else if constexpr (Code == op::load) out.load(block.inputs[leaf_of(Bits)], first);
  else if constexpr (Code == op::constant) out.fill(constant_value<typename Out::element, Bits>);
  else if constexpr (Code == op::parameter) out.fill(at<leaf_of(Bits)>(parameters));
  else if constexpr (Code == op::select) blend(out, x.v, y, z);
  else if constexpr (Action == action::unary) apply_to_lanes<Code>(out, x);
  else apply_to_lanes<Code>(out, x, y);
  if (buffer != no_buffer) out.store(block.buffer(buffer), first);
}
// clang-format on

template <class Program, class Inputs, class Outputs>
struct vector_plan;

template <class Program, std::size_t... I, class... In, class... Out>
struct vector_plan<Program, fields<std::index_sequence<I...>, In...>, tuple<Out...>> {
  static constexpr std::size_t input_count = sizeof...(In);
  static constexpr bool complex_inputs[input_count + 1] = {is_complex<In>..., false};
  static constexpr auto stages = make_schedule<Program>(complex_inputs);

  template <int Stage>
  static constexpr auto steps = steps_of_stage<Program>(stages, complex_inputs, Stage);

  static constexpr int widest = [] {
    int bytes = 4;
    for (const instruction& step : Program::code) {
      if (bytes_of(step.type) > bytes) bytes = bytes_of(step.type);
    }
    return bytes;
  }();
};

template <class Function, int VectorBytes, class Outputs = typename Function::outputs>
struct vector_program;

template <class Function, int VectorBytes, class... Out>
struct vector_program<Function, VectorBytes, tuple<Out...>> {
  using body = typename Function::body;
  using plan = vector_plan<body, typename Function::inputs, tuple<Out...>>;
  static constexpr int lane_count = VectorBytes / plan::widest;
  using mask = signed_of_size<plan::widest>;

  template <class T, int Result, class Registers>
  DOTCAST_VECTOR_PART static void store_result(const Registers& r, void* to, int first) {
    constexpr const auto& results = plan::template steps<plan::stages.last_stage>.results;
    if constexpr (is_complex<T>) {
      store_complex(at<results[Result]>(r), at<results[Result + 1]>(r), to, first,
                    std::make_index_sequence<lane_count>{});
    } else {
      at<results[Result]>(r).store(to, first);
    }
  }

  template <class Registers, std::size_t... O>
  DOTCAST_VECTOR_PART static void store_results(const Registers& r, void* const* outputs, int first,
                                                std::index_sequence<O...>) {
    if constexpr (body::fault != no_slot) {
      const auto& fault = at<plan::template steps<plan::stages.last_stage>.fault>(r);
      bool is_faulty = false;
      for (int i = 0; i < lane_count; ++i) is_faulty |= fault.v[i] != 0;
      if (is_faulty) throw_fault({fault_kind::division_by_zero});
    }
    (store_result<Out, parts_before<O, Out...>>(r, outputs[O], first), ...);
  }

  template <int Stage, class Parameters, std::size_t... L>
  DOTCAST_VECTOR_PART static void run_stage(const block_memory& block,
                                            [[maybe_unused]] const void* const* in,
                                            [[maybe_unused]] const Parameters& parameters,
                                            [[maybe_unused]] void* const* outputs, int count,
                                            std::index_sequence<L...>) {
    constexpr const auto& steps = plan::template steps<Stage>;
    if constexpr (sizeof...(L) > 0) {
      for (int first = 0; first < count; first += lane_count) {
        record<lanes<type_of<steps.loop[L].type>, lane_count, mask>...> r;
        [[maybe_unused]] const bool in_order[] = {(
            run_lanes<steps.loop[L].does, steps.loop[L].code, steps.loop[L].bits>(
                at<L>(r), at<steps.loop[L].operands[0]>(r), at<steps.loop[L].operands[1]>(r),
                at<steps.loop[L].operands[2]>(r),
                std::integral_constant<int, steps.loop[L].buffer>::value, block, parameters, first),
            true)...};
        if constexpr (Stage == plan::stages.last_stage)
          store_results(r, outputs, first, std::index_sequence_for<Out...>{});
      }
    }
    if constexpr (steps.kernel_count > 0) {
      static constexpr auto calls = first_of<steps.kernel_count>(steps.kernels);
      for (const kernel_call& call : calls.items)
        run_kernel(call, {in, block.buffers, block.buffer_bytes}, count);
    }
  }

  template <std::size_t... I, std::size_t... O, int... Stage>
  DOTCAST_VECTOR_PART static void run(const Function& function,
                                      [[maybe_unused]] const void* const* in, void* const* out,
                                      int count, std::index_sequence<I...>,
                                      std::index_sequence<O...>,
                                      std::integer_sequence<int, Stage...>) {
    // Copies, which the compiler knows that no store changes.
    const auto parameters = function.parameters;
    const void* const inputs[] = {in[I]..., nullptr};
    void* const outputs[] = {out[O]...};
    constexpr int buffer_bytes = block_size * plan::widest;
    alignas(64) std::byte buffers[(plan::stages.buffer_count + 1) * buffer_bytes];
    const block_memory block{inputs, buffers, buffer_bytes};
    [[maybe_unused]] const bool in_order[] = {
        (run_stage<Stage>(block, in, parameters, outputs, count,
                          std::make_index_sequence<plan::template steps<Stage>.loop_count>{}),
         true)...};
  }

  /// Takes short floats as floats, and a count that is a multiple of `block_multiple`.
  DOTCAST_VECTOR_PART static void run(const Function& function, const void* const* in,
                                      void* const* out, int count) {
    run(function, in, out, count, std::make_index_sequence<plan::input_count>{},
        std::index_sequence_for<Out...>{},
        std::make_integer_sequence<int, plan::stages.last_stage + 1>{});
  }
};

}  // namespace dotcast::detail
