// What the passes over a user's function share: telling its instructions from those around it.
#pragma once

#include "dotcast/dsl/ir/loops.hpp"
#include "dotcast/dsl/trace/traced_parts.hpp"
#include "dotcast/dsl/transform/expand.hpp"

namespace dotcast::detail {

/// Traces a function on marked copies of its arguments. All that depends on them comes after the
/// marks, and a pass sees nothing of how the arguments were computed.
class marked_trace {
 public:
  template <class F, class... X>
  constexpr marked_trace(tape& program, const F& f, const X&... x)
      : marked_trace(ids_of(program, x...), program, [&](const value_ids& marks) {
          return call_on_marks<X...>(program, f, marks, std::index_sequence_for<X...>{});
        }) {}

  /// `trace(marks)` gives the results.
  template <class Trace>
  constexpr marked_trace(value_ids inputs, tape& program, const Trace& trace)
      : program_(program),
        depth_(program.pass_depth++),
        first_(program.size()),
        inputs_(std::move(inputs)) {
    for (int i = 0; i < inputs_.size(); ++i) {
      inputs_[i] =
          source_reader{&program, op::input, depth_, inputs_[i]}(i, program[inputs_[i]].type)
              .position;
      if (inputs_[i] < first_) first_ = inputs_[i];
    }
    results = trace(inputs_);
    --program.pass_depth;
  }

  value_ids results;

  constexpr value_id first() const { return first_; }
  constexpr value_id input(int part) const { return inputs_[part]; }

  /// Has the results read the arguments themselves again.
  constexpr void unmark() {
    rewrite(program_, results, first_, [this](const instruction& step) {
      const bool is_mark = step.code == op::input && leaf_of(step.bits) == depth_;
      return is_mark ? step.operands[0] : program_.emit(step);
    });
  }

  template <class Result>
  constexpr Result unmarked() {
    unmark();
    return from_ids<Result>(program_, results.begin());
  }

 private:
  // Not a lambda, in which nvcc 12 would not expand X in step with I.
  template <class... X, class F, std::size_t... I>
  static constexpr value_ids call_on_marks(tape& program, const F& f,
                                           [[maybe_unused]] const value_ids& marks,
                                           std::index_sequence<I...> /*numbers*/) {
    return ids_of(program, f(from_ids<X>(program, marks.begin() + parts_before<I, X...>)...));
  }

  tape& program_;
  int depth_;
  value_id first_;
  value_ids inputs_;
};

/// A pass that replaces instructions one at a time, by `Rule<T>{program}(instruction)`.
template <template <class> class Rule>
struct rule_pass {
  template <class Result, class... X>
  using result = Result;

  template <class F, class... X>
  static constexpr auto apply(tape& program, const F& f, const X&... x) {
    marked_trace traced(program, f, x...);
    rewrite<F>(program, traced);
    return traced.unmarked<decltype(f(x...))>();
  }

  /// Depends on F, so that files without such a pass do not instantiate the rule.
  template <class F>
  static constexpr void rewrite(tape& program, marked_trace& traced) {
    using single = std::conditional_t<never<F>, void, float>;
    using wide = std::conditional_t<never<F>, void, double>;
    rewrite_with_loops(program, traced.results, traced.first(), [&](const instruction& step) {
      if (!is_floating(step.type)) return program.emit(step);
      return step.type == dtype::f32 ? Rule<single>{program}(step) : Rule<wide>{program}(step);
    });
  }
};

}  // namespace dotcast::detail
