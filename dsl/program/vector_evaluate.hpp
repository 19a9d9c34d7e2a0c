// Runs a program on a block of elements, with the CPU's vector units.
#pragma once

#include <cstddef>
#include <utility>

#include "dotcast/dsl/program/evaluate.hpp"
#include "dotcast/dsl/program/vector_schedule.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/cpu/vectors.hpp"

namespace dotcast::detail {

template <class Program, class Inputs, class Outputs>
struct vector_plan;

template <class Program, std::size_t... I, class... In, class... Out>
struct vector_plan<Program, fields<std::index_sequence<I...>, In...>, tuple<Out...>> {
  static constexpr bool complex_inputs[sizeof...(In) + 1] = {is_complex<In>..., false};

  static constexpr bool is_in_memory(const instruction& step) {
    return step.code == op::load && !complex_inputs[leaf_of(step.bits)];
  }

  static constexpr auto stages = make_schedule<Program>(is_in_memory);

  template <int Stage>
  static constexpr auto steps = steps_of_stage<Program>(stages, Stage);

  template <std::size_t Output>
  static constexpr int first_result = parts_before<Output, Out...>;

  static constexpr int widest = [] {
    int bytes = 4;
    for (const instruction& step : Program::code) {
      if (bytes_of(step.type) > bytes) bytes = bytes_of(step.type);
    }
    return bytes;
  }();
};

/// One block on its way through a program. Nothing here depends on the instruction set.
template <class Function>
class block_frame {
 public:
  using body = typename Function::body;
  using plan = vector_plan<body, typename Function::inputs, typename Function::outputs>;
  static constexpr std::size_t output_count = std::tuple_size_v<typename Function::outputs>;

  template <std::size_t Output>
  using output_t = std::tuple_element_t<Output, typename Function::outputs>;

  template <slot Slot>
  DOTCAST_VECTOR_PART void* buffer() {
    return buffers_[plan::stages.buffer[Slot]];
  }

  /// Where a kernel finds a slot's values.
  template <slot Slot>
  DOTCAST_VECTOR_PART const void* values(const void* const* inputs) {
    if constexpr (Slot == no_slot) {
      return nullptr;
    } else if constexpr (plan::stages.buffer[Slot] == no_buffer) {
      return inputs[leaf_of(body::code[Slot].bits)];
    } else {
      return buffer<Slot>();
    }
  }

  template <slot Slot>
  DOTCAST_VECTOR_PART void run_kernel(const void* const* inputs, int count) {
    constexpr instruction step = body::code[Slot];
    const vector_kernels::math_forms& forms = active_kernels().math[static_cast<int>(step.code)];
    const math_kernel kernel = step.type == dtype::f64 ? forms.for_double
                               : is_approximate(step)  ? forms.fast
                                                       : forms.for_float;
    kernel(values<step.operands[0]>(inputs), values<step.operands[1]>(inputs),
           values<step.operands[2]>(inputs), buffer<Slot>(), count,
           static_cast<const bool*>(values<step.guard>(inputs)));
  }

 private:
  alignas(64) std::byte buffers_[plan::stages.buffer_count + 1][block_size * plan::widest];
};

template <class Function, int VectorBytes>
struct vector_program {
  using frame = block_frame<Function>;
  using body = typename frame::body;
  using plan = typename frame::plan;
  static constexpr int lane_count = VectorBytes / plan::widest;
  static constexpr auto each_lane = std::make_index_sequence<lane_count>{};

  template <slot Slot>
  using lanes_at = lanes<type_of<body::code[Slot].type>, lane_count, signed_of_size<plan::widest>>;

  template <slot... Slots>
  struct registers : field<Slots, lanes_at<Slots>>... {};

  // clang-format off
  template <int Stage, slot Slot, class Registers, class Parameters>
  DOTCAST_VECTOR_PART static void run_step(Registers& r, frame& block, const Parameters& parameters,
                                           const void* const* inputs, int first) {
    constexpr instruction step = body::code[Slot];
    constexpr slot a = step.operands[0];
    constexpr slot b = step.operands[1];
    constexpr bool is_due = plan::stages.stage[Slot] == Stage && !is_primitive(step.code);
    auto& out = at<Slot>(r);
    if constexpr (step.code == op::constant) out.fill(constant_value<type_of<step.type>, step.bits>);
    else if constexpr (step.code == op::parameter) out.fill(at<leaf_of(step.bits)>(parameters));
    else if constexpr (plan::is_in_memory(step)) out.load(inputs[leaf_of(step.bits)], first);
    else if constexpr (step.code == op::load) load_part<part_of(step.bits)>(out, inputs[leaf_of(step.bits)], first, each_lane);
    else if constexpr (!is_due) out.load(block.template buffer<Slot>(), first);
    else if constexpr (step.code == op::select) blend(out, at<a>(r).v, at<b>(r), at<step.operands[2]>(r));
    else if constexpr (b == no_slot) apply_to_lanes<step.code>(out, at<a>(r));
    else apply_to_lanes<step.code>(out, at<a>(r), at<b>(r));
    if constexpr (is_due && plan::stages.buffer[Slot] != no_buffer) out.store(block.template buffer<Slot>(), first);
  }
  // clang-format on

  template <class Registers, std::size_t... Output>
  DOTCAST_VECTOR_PART static void store_results(const Registers& r, void* const* outputs, int first,
                                                std::index_sequence<Output...>) {
    (store_result<Output>(r, outputs[Output], first), ...);
    if constexpr (body::fault != no_slot) {
      bool is_faulty = false;
      for (int i = 0; i < lane_count; ++i) is_faulty |= at<body::fault>(r).v[i] != 0;
      if (is_faulty) throw_fault({fault_kind::division_by_zero});
    }
  }

  template <std::size_t Output, class Registers>
  DOTCAST_VECTOR_PART static void store_result(const Registers& r, void* to, int first) {
    constexpr int result = plan::template first_result<Output>;
    const auto& leading = at<body::results::items[result]>(r);
    if constexpr (is_complex<typename frame::template output_t<Output>>) {
      store_complex(leading, at<body::results::items[result + 1]>(r), to, first, each_lane);
    } else {
      leading.store(to, first);
    }
  }

  template <int Stage, class Parameters, std::size_t... L, std::size_t... K>
  DOTCAST_VECTOR_PART static void run_stage(frame& block, [[maybe_unused]] const Parameters& parameters,
                                            const void* const* inputs, void* const* outputs, int count,
                                            std::index_sequence<L...>, std::index_sequence<K...>) {
    constexpr const auto& steps = plan::template steps<Stage>;
    if constexpr (sizeof...(L) > 0) {
      for (int first = 0; first < count; first += lane_count) {
        registers<steps.loop[L]...> r;
        [[maybe_unused]] const bool in_order[] = {
            (run_step<Stage, steps.loop[L]>(r, block, parameters, inputs, first), true)...};
        if constexpr (Stage == plan::stages.last_stage) {
          store_results(r, outputs, first, std::make_index_sequence<frame::output_count>{});
        }
      }
    }
    (block.template run_kernel<steps.kernels[K]>(inputs, count), ...);
  }

  template <std::size_t... I, std::size_t... Output, int... Stage>
  DOTCAST_VECTOR_PART static void run(const Function& function, [[maybe_unused]] const void* const* in,
                                      void* const* out, int count, std::index_sequence<I...>,
                                      std::index_sequence<Output...>, std::integer_sequence<int, Stage...>) {
    // Copies, which the compiler knows that no store changes.
    const auto parameters = function.parameters;
    const void* const inputs[] = {in[I]..., nullptr};
    void* const outputs[] = {out[Output]...};
    frame block;
    [[maybe_unused]] const bool in_order[] = {
        (run_stage<Stage>(block, parameters, inputs, outputs, count,
                          std::make_index_sequence<plan::template steps<Stage>.loop_count>{},
                          std::make_index_sequence<plan::template steps<Stage>.kernel_count>{}),
         true)...};
  }

  /// Takes short floats as floats, and a count that is a multiple of `block_multiple`.
  DOTCAST_VECTOR_PART static void run(const Function& function, const void* const* in, void* const* out,
                                      int count) {
    run(function, in, out, count, std::make_index_sequence<std::size(plan::complex_inputs) - 1>{},
        std::make_index_sequence<frame::output_count>{},
        std::make_integer_sequence<int, plan::stages.last_stage + 1>{});
  }
};

}  // namespace dotcast::detail
