// Records a loop of a traced function. Its condition and its body are functions of the states.
#pragma once

#include "dotcast/dsl/ir/loops.hpp"
#include "dotcast/dsl/trace/explore.hpp"

namespace dotcast::detail {

template <class State, class Condition, class Body>
struct loop_functions;

/// `Body` gives the `State` types exactly.
template <class... State, class Condition, class Body>
struct loop_functions<tuple<State...>, Condition, Body> {
  const Condition& condition;
  const Body& body;

  /// The condition and the next states.
  constexpr value_ids trace(tape& program, const value_ids& states) const {
    return trace(program, from_ids<tuple<State...>>(program, states.begin()),
                 std::index_sequence_for<State...>{});
  }

 private:
  template <std::size_t... I>
  constexpr value_ids trace(tape& program, const tuple<State...>& states,
                            std::index_sequence<I...>) const {
    const auto goes_on = explore(program, condition, at<I>(states)...);
    return ids_of(program, traced<bool>(goes_on), explore(program, body, at<I>(states)...));
  }
};

/// The tape of any part of `x`, or null if all are literals.
template <class X>
constexpr tape* tape_in(const X& x) {
  return [&]<int... Part>(std::integer_sequence<int, Part...>) {
    tape* found = nullptr;
    ((found = found != nullptr ? found : part_at<Part>(x).recorded.on), ...);
    return found;
  }(std::make_integer_sequence<int, part_count<X>>{});
}

/// States that start as literals are on no tape, and the functions' captures cannot be seen. So the
/// functions are tried on a probe, to learn the tape of the values that they read, if any.
template <class State, class Functions>
constexpr tape* tape_read_by(const Functions& functions, const State& first) {
  tape* const probe = new tape;
  probe->is_probe = true;
  {
    const open_loop opened(*probe, ids_of(*probe, first));
    functions.trace(*probe, opened.states);
  }
  probe->is_probe = false;
  tape* found = probe->met;
  while (found != nullptr && found->owner != nullptr) found = found->owner;
  if (found == nullptr || found == probe) {
    delete probe;
    return nullptr;
  }
  probe->owner = found;
  found->probes.push(probe);
  return found;
}

/// Gives the loop's instruction.
template <class State, class Functions>
constexpr value_id record_loop(tape& program, const Functions& functions, const State& first) {
  path& current = *program.current_path;
  const bool is_replay = current.skipped_loop >= 0;
  if (is_replay && current.loops_met++ == current.skipped_loop)
    return current.loops[current.skipped_loop];
  open_loop opened(program, ids_of(program, first));
  value_ids body = functions.trace(program, opened.states);
  // A body that changes what it reads comes out otherwise the second time.
  if (!is_replay && program.problem == obstacle::none &&
      functions.trace(program, opened.states) != body)
    program.problem = obstacle::outer_assignment;
  const value_id loop = opened.close(std::move(body));
  if (!is_replay) current.loops.push(loop);
  return loop;
}

/// The final states.
template <class... State, class Condition, class Body>
constexpr tuple<State...> trace_loop(tuple<State...> states, const Condition& condition,
                                     const Body& body) {
  const loop_functions<tuple<State...>, Condition, Body> functions{condition, body};
  tape* program = tape_in(states);
  if (program == nullptr) program = tape_read_by(functions, states);
  if (program != nullptr) {
    const value_ids outcomes = outcomes_of(*program, record_loop(*program, functions, states));
    return from_ids<tuple<State...>>(*program, outcomes.begin());
  }
  // Nothing in it depends on an argument, so the compiler runs it.
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    while (condition(presented(at<I>(states))...)) states = body(presented(at<I>(states))...);
  }(std::index_sequence_for<State...>{});
  return states;
}

}  // namespace dotcast::detail
