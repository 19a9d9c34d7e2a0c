// Runs a program over blocks of elements, with the CPU's vector units.
#pragma once

#include <cstddef>
#include <utility>

#include "dotcast/dsl/codegen/masked_evaluate.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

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
      {to_prefetch(0), to_prefetch(1), to_prefetch(2)},
      call.bits};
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

template <class Program, bool... IsCompound>
struct vector_plan {
  static constexpr bool compound_inputs[sizeof...(IsCompound) + 1] = {IsCompound..., false};
  static constexpr auto stages = make_schedule<Program>(compound_inputs);

  template <int Stage>
  static constexpr auto steps = steps_of_stage<Program>(stages, compound_inputs, Stage);

  struct results {
    static constexpr const auto& items = steps<stages.last_stage>.results;
  };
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
  using plan = vector_plan<body, is_compound<In>...>;
  static constexpr int lane_count = VectorBytes / body::widest;
  using mask = signed_of_size<body::widest>;

  using environment = vector_environment<typename Function::inputs, decltype(Function::parameters),
                                         decltype(Function::callees)>;

  /// `Results::items` tells where in `r` the results are.
  template <class Results, class T, int First, class Registers, int... Part>
  DOTCAST_VECTOR_PART static void store_result(const Registers& r, void* to, int first,
                                               std::integer_sequence<int, Part...>) {
    if constexpr (is_compound<T>) {
      store_parts(static_cast<T*>(to) + first, std::make_index_sequence<lane_count>{},
                  at<Results::items[First + Part]>(r)...);
    } else {
      at<Results::items[First]>(r).store(to, first);
    }
  }

  template <class Results, class Registers>
  DOTCAST_VECTOR_PART static void store_results(const Registers& r, void* const* outputs,
                                                int first) {
    (store_result<Results, Out, parts_before<O, Out...>>(
         r, outputs[O], first, std::make_integer_sequence<int, part_count<Out>>{}),
     ...);
  }

  DOTCAST_VECTOR_PART static void run_with_loops(const block_memory& block,
                                                 const environment& given, void* const* outputs,
                                                 int count) {
    using flags = lanes<bool, lane_count, mask>;
    flags all;
    all.fill(true);
    for (int first = 0; first < count; first += lane_count) {
      typename masked_program<body, flags>::registers r;
      masked_program<body, flags>::run(r, from_block<flags, environment>{all, given, block, first});
      store_results<typename body::results>(r, outputs, first);
    }
  }

  template <int Stage, std::size_t... L>
  DOTCAST_VECTOR_PART static void run_loop(const block_memory& block,
                                           [[maybe_unused]] const environment& given,
                                           [[maybe_unused]] void* const* outputs, int count,
                                           std::index_sequence<L...>) {
    constexpr const auto& steps = plan::template steps<Stage>;
    for (int first = 0; first < count; first += lane_count) {
      record<lanes<type_of<steps.loop[L].type>, lane_count, mask>...> r;
      [[maybe_unused]] const bool in_order[] = {
          (run_lanes<steps.loop[L].does, steps.loop[L].code, steps.loop[L].bits>(
               at<L>(r), at<steps.loop[L].operands[0]>(r), at<steps.loop[L].operands[1]>(r),
               at<steps.loop[L].operands[2]>(r), at<steps.loop[L].operands[3]>(r),
               std::integral_constant<int, steps.loop[L].buffer>::value, block, given, first),
           true)...};
      if constexpr (Stage == plan::stages.last_stage)
        store_results<typename plan::results>(r, outputs, first);
      // With much to do for each vector, the CPU does not look far enough ahead by itself.
      if constexpr (plan::stages.kernel_count == 0 && body::cost >= 4) {
        constexpr int ahead = 2 * block_size;
        (__builtin_prefetch(static_cast<const In*>(block.inputs[I]) + first + ahead), ...);
        (__builtin_prefetch(static_cast<const Out*>(outputs[O]) + first + ahead), ...);
      }
    }
  }

  template <int Stage>
  DOTCAST_VECTOR_PART static void run_stage(const block_memory& block,
                                            [[maybe_unused]] const environment& given,
                                            [[maybe_unused]] void* const* outputs,
                                            [[maybe_unused]] const upcoming_blocks& upcoming,
                                            int count) {
    constexpr const auto& steps = plan::template steps<Stage>;
    if constexpr (steps.loop_count > 0) {
      run_loop<Stage>(block, given, outputs, count, std::make_index_sequence<steps.loop_count>{});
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

  /// A program with loops has no stages, so its `plan` is never worked out.
  template <int Buffers, int Kernels, int... Stage>
  DOTCAST_VECTOR_PART static void run_blocks(const Function& function,
                                             [[maybe_unused]] const run_input* in, void* const* out,
                                             index total, std::integer_sequence<int, Stage...>) {
    const environment given{function.parameters, function.callees};
    constexpr int buffer_bytes = block_size * body::widest;
    alignas(64) std::byte buffers[(Buffers + 1) * buffer_bytes];
    [[maybe_unused]] record<as_computed<In>...> readers;
    record<as_computed<Out>...> writers;

    for (index first = 0; first < total; first += block_size) {
      const auto count = static_cast<int>(total - first < block_size ? total - first : block_size);
      const void* const inputs[] = {at<I>(readers).read(in[I].template from<In>(first), count)...,
                                    nullptr};
      void* const outputs[] = {at<O>(writers).target(static_cast<Out*>(out[O]) + first)...};
      const void* const next[] = {in[I].template from<In>(first + count)...,
                                  static_cast<Out*>(out[O]) + first + count...};
      [[maybe_unused]] const upcoming_blocks upcoming{next, sizeof...(In) + sizeof...(Out),
                                                      Kernels};
      if constexpr (body::has_loops) {
        run_with_loops({inputs, buffers, buffer_bytes}, given, outputs, count);
      } else {
        [[maybe_unused]] const bool in_order[] = {
            (run_stage<Stage>({inputs, buffers, buffer_bytes}, given, outputs, upcoming, count),
             true)...};
      }
      (at<O>(writers).write(static_cast<Out*>(out[O]) + first, count), ...);
    }
  }

  /// `count` is a multiple of `most_lanes`.
  DOTCAST_VECTOR_PART static void run(const Function& function, const run_input* in,
                                      void* const* out, index count) {
    if constexpr (body::has_loops) {
      run_blocks<0, 0>(function, in, out, count, std::integer_sequence<int>{});
    } else {
      run_blocks<plan::stages.buffer_count, plan::stages.kernel_count>(
          function, in, out, count, std::make_integer_sequence<int, plan::stages.last_stage + 1>{});
    }
  }
};

}  // namespace dotcast::detail
