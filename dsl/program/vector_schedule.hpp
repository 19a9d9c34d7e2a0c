// Plans a program for the CPU's vector units.
//
// Arithmetic is inlined, and math functions are the runtime's kernels, which take a whole block.
// So a program runs in stages: a loop of arithmetic over the block, then the kernels that it feeds.
// Values that cross from one stage to another wait in buffers.
#pragma once

#include "dotcast/dsl/program/list.hpp"
#include "dotcast/dsl/program/program.hpp"

namespace dotcast::detail {

inline constexpr int no_buffer = -1;

/// Cheaper to get again in each stage than to keep.
constexpr bool is_refetched(op code) {
  return code == op::constant || code == op::load || code == op::parameter;
}

/// The slots that a step reads. Only a kernel heeds its guard.
constexpr pack<slot, 4> reads_of(const instruction& step) {
  return {{step.operands[0], step.operands[1], step.operands[2],
           is_primitive(step.code) ? step.guard : no_slot}};
}

template <int Length>
struct schedule {
  int last_stage = 0;
  int buffer_count = 0;
  int stage[Length] = {};
  int buffer[Length] = {};
};

/// `is_in_memory(step)` says whether a kernel can read a load straight from its array.
template <class Program>
constexpr auto make_schedule(bool (*is_in_memory)(const instruction&)) {
  constexpr int length = Program::length;
  const instruction* code = Program::code;
  schedule<length> plan;

  // Kernels run as early as they can, which makes for the fewest stages.
  for (slot i = 0; i < length; ++i) {
    for (const slot read : reads_of(code[i]).items) {
      if (read == no_slot) continue;
      const int ready = plan.stage[read] + (is_primitive(code[read].code) ? 1 : 0);
      if (ready > plan.stage[i]) plan.stage[i] = ready;
    }
    const int done = plan.stage[i] + (is_primitive(code[i].code) ? 1 : 0);
    if (done > plan.last_stage) plan.last_stage = done;
  }

  // Arithmetic runs as late as it can, which makes for the fewest buffers.
  list<int> first_use(length, plan.last_stage);
  list<int> last_use(length, 0);
  list<bool> feeds_kernel(length, false);
  for (const slot result : Program::results::items) {
    if (result != no_slot) last_use[result] = plan.last_stage;
  }
  if (Program::fault != no_slot) last_use[Program::fault] = plan.last_stage;
  for (slot i = length; i-- > 0;) {
    if (!is_primitive(code[i].code)) plan.stage[i] = first_use[i];
    for (const slot read : reads_of(code[i]).items) {
      if (read == no_slot) continue;
      if (plan.stage[i] < first_use[read]) first_use[read] = plan.stage[i];
      if (plan.stage[i] > last_use[read]) last_use[read] = plan.stage[i];
      feeds_kernel[read] = feeds_kernel[read] || is_primitive(code[i].code);
    }
  }

  list<int> spare;
  for (int stage = 0; stage <= plan.last_stage; ++stage) {
    for (slot i = 0; i < length; ++i) {
      if (plan.stage[i] != stage) continue;
      const bool is_kept = is_refetched(code[i].code)
                               ? feeds_kernel[i] && !is_in_memory(code[i])
                               : feeds_kernel[i] || is_primitive(code[i].code) || last_use[i] > stage;
      plan.buffer[i] = !is_kept ? no_buffer : spare.size() > 0 ? spare.pop() : plan.buffer_count++;
    }
    for (slot i = 0; i < length; ++i) {
      if (last_use[i] == stage && plan.stage[i] <= stage && plan.buffer[i] != no_buffer) {
        spare.push(plan.buffer[i]);
      }
    }
  }
  return plan;
}

template <int Length>
struct stage_steps {
  int loop_count = 0, kernel_count = 0;
  slot loop[Length] = {};
  slot kernels[Length] = {};
};

/// What a stage's loop computes or fetches, in order, and the kernels that follow it.
template <class Program, class Schedule>
constexpr auto steps_of_stage(const Schedule& plan, int stage) {
  stage_steps<Program::length> steps;
  list<bool> is_in_loop(Program::length, false);
  for (slot i = 0; i < Program::length; ++i) {
    const instruction& step = Program::code[i];
    if (plan.stage[i] != stage) continue;
    if (is_primitive(step.code)) {
      steps.kernels[steps.kernel_count++] = i;
    } else if (!is_refetched(step.code) || plan.buffer[i] != no_buffer) {
      is_in_loop[i] = true;
      for (const slot operand : step.operands) {
        if (operand != no_slot) is_in_loop[operand] = true;
      }
    }
  }
  if (stage == plan.last_stage) {
    for (const slot result : Program::results::items) {
      if (result != no_slot) is_in_loop[result] = true;
    }
    if (Program::fault != no_slot) is_in_loop[Program::fault] = true;
  }
  for (slot i = 0; i < Program::length; ++i) {
    if (is_in_loop[i]) steps.loop[steps.loop_count++] = i;
  }
  return steps;
}

}  // namespace dotcast::detail
