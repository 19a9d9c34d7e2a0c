// Takes a recording through the passes that every program needs.
#pragma once

#include <utility>

#include "dotcast/dsl/program/expand.hpp"
#include "dotcast/dsl/program/faults.hpp"
#include "dotcast/dsl/program/guards.hpp"
#include "dotcast/dsl/program/hoist.hpp"

namespace dotcast::detail {

/// Instructions in their final order, with nothing unused.
struct listing {
  list<instruction> code;
  slots results;
  slot fault = no_slot;
};

template <class Code>
constexpr listing renumbered(const Code& code, const slots& roots) {
  listing ordered;
  slots positions(code.size(), no_slot);
  const auto renumber = [&](slot& old) {
    if (old != no_slot) old = positions[old];
  };
  for (const slot old : post_order(code, roots)) {
    instruction step = code[old];
    for (slot& operand : step.operands) renumber(operand);
    renumber(step.guard);
    positions[old] = ordered.code.size();
    ordered.code.push(step);
  }
  for (const slot root : roots) ordered.results.push(positions[root]);
  return ordered;
}

/// The host runs `prelude` once; its results are the parameters of `body`, run for each element.
struct compilation {
  obstacle problem;
  listing prelude, body;
};

/// `Recording::record(tape&)` gives the slots of the results.
template <class Recording>
constexpr compilation compile() {
  tape program;
  slots roots = Recording::record(program);
  if (program.problem != obstacle::none) return {program.problem, {}, {}};
  expand_composites(program, roots);
  const slot fault = track_faults(program, roots);
  if (fault != no_slot) roots.push(fault);
  const slots parameters = hoist_uniforms(program, roots);
  listing body = renumbered(add_guards(program, roots), roots);
  if (fault != no_slot) body.fault = body.results.pop();
  return {obstacle::none, renumbered(program, parameters), std::move(body)};
}

}  // namespace dotcast::detail
