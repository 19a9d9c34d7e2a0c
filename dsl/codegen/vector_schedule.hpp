// Plans a program for the CPU's vector units.
//
// Arithmetic is inlined, and math functions are the runtime's kernels, which take a whole block.
// So a program runs in stages: a loop of arithmetic over the block, then the kernels that it feeds.
// Values that cross from one stage to another wait in buffers.
#pragma once

#include "dotcast/dsl/ir/list.hpp"
#include "dotcast/dsl/ir/program.hpp"
#include "dotcast/runtime/cpu/inlined_math.hpp"

namespace dotcast::detail {

inline constexpr int no_buffer = -1;
/// In place of a buffer, for a kernel that gives the program's only result.
inline constexpr int output_buffer = -2;

/// The values that a step reads. Only a kernel or a fault heeds its guard.
constexpr pack<value_id, 4> reads_of(const instruction& step) {
  return {{step.operands[0], step.operands[1], step.operands[2],
           needs_kernel(step) || step.code == op::raise ? step.guard : no_value}};
}

template <int Length>
struct schedule {
  int last_stage = 0;
  int buffer_count = 0;
  int kernel_count = 0;
  int stage[Length] = {};
  int buffer[Length] = {};
};

/// Whether a kernel can read a step's values straight from an array.
constexpr bool is_in_memory(const instruction& step, const bool* compound_inputs) {
  return step.code == op::load && !compound_inputs[leaf_of(step.bits)];
}

template <class Program>
constexpr auto make_schedule(const bool* compound_inputs) {
  constexpr int length = Program::length;
  const instruction* code = Program::code;
  schedule<length> plan;

  // Kernels run as early as they can, which makes for the fewest stages.
  for (value_id i = 0; i < length; ++i) {
    for (const value_id read : reads_of(code[i]).items) {
      if (read == no_value) continue;
      const int ready = plan.stage[read] + (needs_kernel(code[read]) ? 1 : 0);
      if (ready > plan.stage[i]) plan.stage[i] = ready;
    }
    const int done = plan.stage[i] + (needs_kernel(code[i]) ? 1 : 0);
    if (done > plan.last_stage) plan.last_stage = done;
    if (needs_kernel(code[i])) ++plan.kernel_count;
  }

  // Arithmetic runs as late as it can, which makes for the fewest buffers.
  list<int> first_use(length, plan.last_stage);
  list<int> last_use(length, 0);
  list<bool> feeds_kernel(length, false);
  for (const value_id result : Program::results::items) {
    if (result != no_value) last_use[result] = plan.last_stage;
  }

  for (value_id i = length; i-- > 0;) {
    if (!needs_kernel(code[i])) plan.stage[i] = first_use[i];
    for (const value_id read : reads_of(code[i]).items) {
      if (read == no_value) continue;
      if (plan.stage[i] < first_use[read]) first_use[read] = plan.stage[i];
      if (plan.stage[i] > last_use[read]) last_use[read] = plan.stage[i];
      feeds_kernel[read] = feeds_kernel[read] || needs_kernel(code[i]);
    }
  }

  list<int> spare;
  for (int stage = 0; stage <= plan.last_stage; ++stage) {
    for (value_id i = 0; i < length; ++i) {
      if (plan.stage[i] != stage) continue;
      const bool is_kept = has(code[i].code, op_trait::refetched)
                               ? feeds_kernel[i] && !is_in_memory(code[i], compound_inputs)
                               : feeds_kernel[i] || needs_kernel(code[i]) || last_use[i] > stage;
      plan.buffer[i] = !is_kept ? no_buffer : spare.size() > 0 ? spare.pop() : plan.buffer_count++;
    }
    for (value_id i = 0; i < length; ++i) {
      if (last_use[i] == stage && plan.stage[i] <= stage && plan.buffer[i] != no_buffer) {
        spare.push(plan.buffer[i]);
      }
    }
  }
  const value_id result = Program::results::items[0];
  if (Program::results::size == 1 && !Program::has_effects && needs_kernel(code[result])) {
    plan.buffer[result] = output_buffer;
  }
  return plan;
}

enum class action { reload, load_part, approximate, precise_tanh, unary, other };

/// For a step that is inlined.
constexpr action action_for(const instruction& step, bool loads_part) {
  if (loads_part) return action::load_part;
  if (has(step.code, op_trait::primitive))
    return is_approximate(step) ? action::approximate : action::precise_tanh;
  return step.operands[1] == no_value ? action::unary : action::other;
}

/// A step of a stage's loop. Operands are positions in that loop.
struct loop_step {
  action does;
  op code;
  dtype type;
  std::uint64_t bits;
  std::size_t operands[4];
  /// The buffer to reload from, or else to save to.
  int buffer;
};

struct place {
  int buffer = no_buffer;
  int input = -1;
};

struct kernel_call {
  op code;
  bool is_double;
  std::uint64_t bits;
  place reads[4];
  int buffer;
  /// How many calls the program has before this one.
  int number;
};

template <int Length, int Results>
struct stage_steps {
  int loop_count = 0, kernel_count = 0;
  loop_step loop[Length] = {};
  kernel_call kernels[Length] = {};
  /// Positions in the last stage's loop.
  std::size_t results[Results] = {};
};

template <int Count>
constexpr pack<kernel_call, Count> first_of(const kernel_call* calls) {
  pack<kernel_call, Count> some{};
  for (int i = 0; i < Count; ++i) some[i] = calls[i];
  return some;
}

template <class Schedule>
constexpr kernel_call call_for(const instruction* code, const Schedule& plan, value_id position) {
  const instruction& step = code[position];
  kernel_call call{step.code, step.type == dtype::f64, step.bits, {}, plan.buffer[position], 0};
  for (value_id i = 0; i < position; ++i) call.number += needs_kernel(code[i]) ? 1 : 0;
  for (int k = 0; k < 4; ++k) {
    const value_id read = reads_of(step)[k];
    if (read != no_value) call.reads[k] = {plan.buffer[read], leaf_of(code[read].bits)};
  }
  return call;
}

/// What a stage's loop computes or fetches, in order, and the kernels that follow it.
template <class Program, class Schedule>
constexpr auto steps_of_stage(const Schedule& plan, const bool* compound_inputs, int stage) {
  stage_steps<Program::length, Program::results::size> steps;
  list<int> positions(Program::length, -1);
  const auto add = [&](value_id i, bool is_due) {
    const instruction& step = Program::code[i];
    loop_step& added = steps.loop[steps.loop_count];
    positions[i] = steps.loop_count++;
    if (!is_due && !has(step.code, op_trait::refetched)) {
      added = {action::reload, op::load, step.type, 0, {}, plan.buffer[i]};
      return;
    }
    const bool is_part = step.code == op::load && !is_in_memory(step, compound_inputs);
    added = {action_for(step, is_part),          step.code, step.type, step.bits, {},
             is_due ? plan.buffer[i] : no_buffer};
    for (int k = 0; k < 4; ++k) {
      const value_id read = reads_of(step)[k];
      if (read != no_value) added.operands[k] = static_cast<std::size_t>(positions[read]);
    }
  };
  const auto fetch = [&](value_id i) {
    if (i != no_value && positions[i] < 0) add(i, false);
    return static_cast<std::size_t>(i == no_value ? 0 : positions[i]);
  };

  for (value_id i = 0; i < Program::length; ++i) {
    const instruction& step = Program::code[i];
    if (plan.stage[i] != stage) continue;
    if (needs_kernel(step)) {
      steps.kernels[steps.kernel_count++] = call_for(Program::code, plan, i);
    } else if (!has(step.code, op_trait::refetched) || plan.buffer[i] != no_buffer) {
      for (const value_id read : reads_of(step).items) fetch(read);
      add(i, true);
    }
  }
  if (stage == plan.last_stage && plan.buffer[Program::results::items[0]] != output_buffer) {
    for (int r = 0; r < Program::results::size; ++r)
      steps.results[r] = fetch(Program::results::items[r]);
  }
  return steps;
}

}  // namespace dotcast::detail
