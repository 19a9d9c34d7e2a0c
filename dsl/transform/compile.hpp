// Takes a recording through the passes that every program needs.
#pragma once

#include <utility>

#include "dotcast/dsl/ir/loops.hpp"
#include "dotcast/dsl/transform/expand.hpp"
#include "dotcast/dsl/transform/faults.hpp"
#include "dotcast/dsl/transform/guards.hpp"
#include "dotcast/dsl/transform/hoist.hpp"

namespace dotcast::detail {

/// Where one program lies in a compilation. Its loops have the blocks from `first_inner` on.
struct block_extent {
  int first_step, steps, first_result, results, first_inner, inner;
};

/// The host runs the prelude once; its results are the parameters of the body, which runs for each
/// element.
enum { prelude_block, body_block, first_loop_block };

/// Programs with their instructions in the final order, and nothing unused.
struct compilation {
  obstacle problem = obstacle::none;
  list<instruction> code;
  value_ids results;
  list<block_extent> blocks;
};

/// The raises, and then the results. Faults come first, so that no direct function is called with
/// what a faulty step gave.
constexpr value_ids roots_with_faults(tape& program, value_ids& results) {
  expand_composites(program, results);
  value_ids roots = track_faults(program, results);
  for (const value_id result : results) roots.push(result);
  return roots;
}

/// Appends a block whose results are the last `results` of `roots`. Its loops' blocks wait in
/// `inner_blocks`, each as the chain of its results.
template <class Code>
constexpr void add_block(compilation& done, value_ids& inner_blocks, tape& program,
                         const Code& code, const value_ids& roots, int results) {
  block_extent block{
      done.code.size(), 0, done.results.size(), results, first_loop_block + inner_blocks.size(), 0};
  value_ids positions(code.size(), no_value);
  const auto renumber = [&](value_id& old) {
    if (old != no_value) old = positions[old];
  };
  for (const value_id old : post_order(code, roots)) {
    instruction step = code[old];
    for (value_id& operand : step.operands) renumber(operand);
    renumber(step.guard);
    if (step.code == op::state) done.problem = obstacle::outer_assignment;
    if (step.code == op::loop) {
      const instruction body = program[static_cast<value_id>(step.bits)];
      inner_blocks.push(program.emit(op::argument, dtype::boolean, body.operands[0]));
      inner_blocks.push(body.operands[1]);
      step.bits = static_cast<std::uint64_t>(std::exchange(block.inner, block.inner + 2));
    }
    positions[old] = block.steps++;
    done.code.push(step);
  }
  for (int i = roots.size() - results; i < roots.size(); ++i)
    done.results.push(positions[roots[i]]);
  done.blocks.push(block);
}

/// `Recording::record(tape&)` gives the values of the results.
template <class Recording>
constexpr compilation compile() {
  tape program;
  value_ids results = Recording::record(program);
  compilation done{program.problem, {}, {}, {}};
  if (done.problem != obstacle::none) return done;
  value_ids inner_blocks;
  value_ids roots = roots_with_faults(program, results);
  const value_ids parameters = hoist_uniforms(program, roots);
  add_block(done, inner_blocks, program, program, parameters, parameters.size());
  for (int next = 0;; ++next) {
    add_block(done, inner_blocks, program, add_guards(program, roots), roots, results.size());
    if (next == inner_blocks.size()) return done;
    results = items_of(program, inner_blocks[next]);
    roots = roots_with_faults(program, results);
  }
}

}  // namespace dotcast::detail
