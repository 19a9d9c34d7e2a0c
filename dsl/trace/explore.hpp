// Traces a function that branches: it runs once for each path, and the results are joined by
// selects.
#pragma once

#include <utility>

#include "dotcast/dsl/trace/traced_parts.hpp"

namespace dotcast::detail {

/// The results of the current path. A loop's body is traced once however often it runs, so it must
/// leave nothing behind: without it, the rest must come out the same.
template <class Run>
constexpr value_ids run_path(tape& program, const Run& run) {
  path& current = *program.current_path;
  current.loops = {};
  value_ids results = run();
  const int branches = current.branches.size();
  for (int loop = 0; loop < current.loops.size() && program.problem == obstacle::none; ++loop) {
    current.loops_met = 0;
    current.skipped_loop = loop;
    if (run() != results || current.branches.size() != branches)
      program.problem = obstacle::outer_assignment;
  }
  current.skipped_loop = -1;
  return results;
}

/// Explores every path that starts with the first `forced` of the current branches.
template <class Run>
constexpr value_ids explore_paths(tape& program, const Run& run, int forced) {
  path& current = *program.current_path;
  value_ids results = run_path(program, run);
  if (++current.paths_seen > max_paths) program.problem = obstacle::too_many_paths;
  const auto goes_on = [&] { return program.problem == obstacle::none && program.met == nullptr; };
  for (int last = current.branches.size(); last-- > forced && goes_on();) {
    while (current.branches.size() > last + 1) current.branches.pop();
    current.branches[last].taken = !current.branches[last].taken;
    const value_id condition = current.branches[last].condition;
    const value_ids otherwise = explore_paths(program, run, last + 1);
    for (int i = 0; i < results.size(); ++i) {
      results[i] =
          program.emit(op::select, program[results[i]].type, condition, results[i], otherwise[i]);
    }
  }
  return results;
}

template <class F, class... X>
using traced_result_t = decltype(as_result(std::declval<F&>()(std::declval<presented_t<X>>()...)));

template <class F, class... X>
constexpr traced_result_t<F, X...> explore(tape& program, F f, const X&... x) {
  path own;
  path* const outer = std::exchange(program.current_path, &own);
  const value_ids results =
      explore_paths(program, [&] { return ids_of(program, as_result(f(presented(x)...))); }, 0);
  program.current_path = outer;
  return from_ids<traced_result_t<F, X...>>(program, results.begin());
}

/// A `[=]` lambda that captures nothing is empty, but has no default constructor.
template <class F>
constexpr F stateless() {
  if constexpr (std::is_default_constructible_v<F>) {
    return F{};
  } else {
    struct nothing {};
    return __builtin_bit_cast(F, nothing{});
  }
}

}  // namespace dotcast::detail
