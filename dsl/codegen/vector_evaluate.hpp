// Runs a program over blocks of elements, with the CPU's vector units.
#pragma once

#include <cstddef>
#include <utility>

#include "dotcast/dsl/codegen/evaluate.hpp"
#include "dotcast/dsl/codegen/vector_schedule.hpp"
#include "dotcast/runtime/cpu/fast_math.hpp"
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

/// The next block of each array. Memory would idle through the math, so the program's
/// `kernel_count` kernels take turns to ask for these.
struct upcoming_blocks {
  const void* const* starts;
  int count, kernel_count;
};

inline void run_kernel(const kernel_call& call, const block_memory& block, void* output,
                       const upcoming_blocks& upcoming, int count) {
  void* const results = call.buffer == output_buffer ? output : block.buffer(call.buffer);
  const auto to_prefetch = [&](int turn) {
    const int array = call.number + turn * upcoming.kernel_count;
    return array < upcoming.count ? upcoming.starts[array] : results;
  };
  const math_arguments arguments{
      {block.at(call.reads[0]), block.at(call.reads[1]), block.at(call.reads[2])},
      results,
      count,
      static_cast<const bool*>(block.at(call.reads[3])),
      {to_prefetch(0), to_prefetch(1), to_prefetch(2)}};
  active_kernels().math[static_cast<int>(call.code)][call.is_double ? 1 : 0](arguments);
}

/// Programs see short floats as floats, so these pass through memory of their own.
template <class T>
struct as_computed {
  static const void* read(const T* from, int /*count*/) { return from; }
  static void* target(T* to) { return to; }
  static void write(T* /*to*/, int /*count*/) {}
};

template <short_float T>
struct as_computed<T> {
  alignas(64) float values[block_size];

  const void* read(const T* from, int count) {
    active_kernels().of<T>().widen(from, values, count);
    return values;
  }
  void* target(T* /*to*/) { return values; }
  void write(T* to, int count) { active_kernels().of<T>().narrow(values, to, count); }
};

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
  else if constexpr (Action == action::approximate) approximate_lanes(op_tag<Code>{}, out, x);
  else if constexpr (Action == action::unary) apply_to_lanes<Code>(out, x);
  else apply_to_lanes<Code>(out, x, y);
  if (buffer != no_buffer) out.store(block.buffer(buffer), first);
}
// clang-format on

template <class Program, bool... IsComplex>
struct vector_plan {
  static constexpr bool complex_inputs[sizeof...(IsComplex) + 1] = {IsComplex..., false};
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

template <class Function, int VectorBytes, class Inputs = typename Function::inputs,
          class Outputs = typename Function::outputs,
          class OutputNumbers = std::make_index_sequence<std::tuple_size_v<Outputs>>>
struct vector_program;

template <class Function, int VectorBytes, std::size_t... I, class... In, class... Out,
          std::size_t... O>
struct vector_program<Function, VectorBytes, fields<std::index_sequence<I...>, In...>,
                      tuple<Out...>, std::index_sequence<O...>> {
  using body = typename Function::body;
  using plan = vector_plan<body, is_complex<In>...>;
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

  template <class Registers>
  DOTCAST_VECTOR_PART static void store_results(const Registers& r, void* const* outputs,
                                                int first) {
    if constexpr (body::fault != no_value) {
      const auto& fault = at<plan::template steps<plan::stages.last_stage>.fault>(r);
      bool is_faulty = false;
      for (int i = 0; i < lane_count; ++i) is_faulty |= fault.v[i] != 0;
      if (is_faulty) throw_fault({fault_kind::division_by_zero});
    }
    (store_result<Out, parts_before<O, Out...>>(r, outputs[O], first), ...);
  }

  template <int Stage, class Parameters, std::size_t... L>
  DOTCAST_VECTOR_PART static void run_loop(const block_memory& block,
                                           [[maybe_unused]] const Parameters& parameters,
                                           [[maybe_unused]] void* const* outputs, int count,
                                           std::index_sequence<L...>) {
    constexpr const auto& steps = plan::template steps<Stage>;
    for (int first = 0; first < count; first += lane_count) {
      record<lanes<type_of<steps.loop[L].type>, lane_count, mask>...> r;
      [[maybe_unused]] const bool in_order[] = {
          (run_lanes<steps.loop[L].does, steps.loop[L].code, steps.loop[L].bits>(
               at<L>(r), at<steps.loop[L].operands[0]>(r), at<steps.loop[L].operands[1]>(r),
               at<steps.loop[L].operands[2]>(r),
               std::integral_constant<int, steps.loop[L].buffer>::value, block, parameters, first),
           true)...};
      if constexpr (Stage == plan::stages.last_stage) store_results(r, outputs, first);
      // With much to do for each vector, the CPU does not look far enough ahead by itself.
      if constexpr (plan::stages.kernel_count == 0 && body::cost >= 4) {
        constexpr int ahead = 2 * block_size;
        (__builtin_prefetch(static_cast<const In*>(block.inputs[I]) + first + ahead), ...);
        (__builtin_prefetch(static_cast<const Out*>(outputs[O]) + first + ahead), ...);
      }
    }
  }

  template <int Stage, class Parameters>
  DOTCAST_VECTOR_PART static void run_stage(const block_memory& block,
                                            [[maybe_unused]] const Parameters& parameters,
                                            [[maybe_unused]] void* const* outputs,
                                            [[maybe_unused]] const upcoming_blocks& upcoming,
                                            int count) {
    constexpr const auto& steps = plan::template steps<Stage>;
    if constexpr (steps.loop_count > 0) {
      run_loop<Stage>(block, parameters, outputs, count,
                      std::make_index_sequence<steps.loop_count>{});
    }
    if constexpr (steps.kernel_count > 0) {
      static constexpr auto calls = first_of<steps.kernel_count>(steps.kernels);
      // A copy, so that the loops can keep their own pointers in registers.
      const void* const inputs[] = {block.inputs[I]..., nullptr};
      for (const kernel_call& call : calls.items) {
        run_kernel(call, {inputs, block.buffers, block.buffer_bytes}, outputs[0], upcoming, count);
      }
    }
  }

  template <int... Stage>
  DOTCAST_VECTOR_PART static void run(const Function& function,
                                      [[maybe_unused]] const run_input* in, void* const* out,
                                      index total, std::integer_sequence<int, Stage...>) {
    // A copy, which the compiler knows that no store changes.
    const auto parameters = function.parameters;
    constexpr int buffer_bytes = block_size * plan::widest;
    alignas(64) std::byte buffers[(plan::stages.buffer_count + 1) * buffer_bytes];
    [[maybe_unused]] record<as_computed<In>...> readers;
    record<as_computed<Out>...> writers;

    for (index first = 0; first < total; first += block_size) {
      const auto count = static_cast<int>(total - first < block_size ? total - first : block_size);
      const void* const inputs[] = {at<I>(readers).read(in[I].template from<In>(first), count)...,
                                    nullptr};
      void* const outputs[] = {at<O>(writers).target(static_cast<Out*>(out[O]) + first)...};
      const void* const next[] = {in[I].template from<In>(first + count)...,
                                  static_cast<Out*>(out[O]) + first + count...};
      const upcoming_blocks upcoming{next, sizeof...(In) + sizeof...(Out),
                                     plan::stages.kernel_count};
      [[maybe_unused]] const bool in_order[] = {
          (run_stage<Stage>({inputs, buffers, buffer_bytes}, parameters, outputs, upcoming, count),
           true)...};
      (at<O>(writers).write(static_cast<Out*>(out[O]) + first, count), ...);
    }
  }

  /// `count` is a multiple of `most_lanes`.
  DOTCAST_VECTOR_PART static void run(const Function& function, const run_input* in,
                                      void* const* out, index count) {
    run(function, in, out, count, std::make_integer_sequence<int, plan::stages.last_stage + 1>{});
  }
};

}  // namespace dotcast::detail
