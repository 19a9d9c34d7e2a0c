// Takes a recording through the passes that every program needs.
#pragma once

#include <utility>

#include "dotcast/dsl/transform/expand.hpp"
#include "dotcast/dsl/transform/faults.hpp"
#include "dotcast/dsl/transform/guards.hpp"
#include "dotcast/dsl/transform/hoist.hpp"

namespace dotcast::detail {

/// Instructions in their final order, with nothing unused.
struct listing {
  list<instruction> code;
  value_ids results;
};

template <class Code>
constexpr listing renumbered(const Code& code, const value_ids& roots) {
  listing ordered;
  value_ids positions(code.size(), no_value);
  const auto renumber = [&](value_id& old) {
    if (old != no_value) old = positions[old];
  };
  for (const value_id old : post_order(code, roots)) {
    instruction step = code[old];
    for (value_id& operand : step.operands) renumber(operand);
    renumber(step.guard);
    positions[old] = ordered.code.size();
    ordered.code.push(step);
  }
  for (const value_id root : roots) ordered.results.push(positions[root]);
  return ordered;
}

/// The host runs `prelude` once; its results are the parameters of `body`, run for each element.
struct compilation {
  obstacle problem;
  listing prelude, body;
};

/// `Recording::record(tape&)` gives the values of the results.
template <class Recording>
constexpr compilation compile() {
  tape program;
  value_ids results = Recording::record(program);
  if (program.problem != obstacle::none) return {program.problem, {}, {}};
  expand_composites(program, results);
  // Faults come first, so that no direct function is called with what a faulty step gave.
  value_ids roots = track_faults(program, results);
  for (const value_id result : results) roots.push(result);
  const value_ids parameters = hoist_uniforms(program, roots);
  listing body = renumbered(add_guards(program, roots), roots);
  for (int i = results.size(); i-- > 0;) results[i] = body.results.pop();
  body.results = std::move(results);
  return {obstacle::none, renumbered(program, parameters), std::move(body)};
}

}  // namespace dotcast::detail
