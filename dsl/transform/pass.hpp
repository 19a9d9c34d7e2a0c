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
      : program_(program),
        depth_(program.pass_depth++),
        first_(program.size()),
        inputs_(ids_of(program, x...)) {
    for (int i = 0; i < inputs_.size(); ++i) {
      inputs_[i] =
          source_reader{&program, op::input, depth_, inputs_[i]}(i, program[inputs_[i]].type)
              .position;
      if (inputs_[i] < first_) first_ = inputs_[i];
    }
    results = call_on_marks<X...>(f, std::index_sequence_for<X...>{});
    --program.pass_depth;
  }

  value_ids results;

  constexpr value_id first() const { return first_; }
  constexpr value_id input(int part) const { return inputs_[part]; }

  /// The results, reading the arguments themselves again.
  template <class Result>
  constexpr Result unmarked() {
    rewrite(program_, results, first_, [this](const instruction& step) {
      const bool is_mark = step.code == op::input && leaf_of(step.bits) == depth_;
      return is_mark ? step.operands[0] : program_.emit(step);
    });
    return from_ids<Result>(program_, results.begin());
  }

 private:
  // Not a lambda, in which nvcc 12 would not expand X in step with I.
  template <class... X, class F, std::size_t... I>
  constexpr value_ids call_on_marks(const F& f, std::index_sequence<I...> /*numbers*/) {
    return ids_of(program_, f(from_ids<X>(program_, inputs_.begin() + parts_before<I, X...>)...));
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
    // Depends on F, so that files without such a pass do not instantiate the rule.
    using single = std::conditional_t<never<F>, void, float>;
    using wide = std::conditional_t<never<F>, void, double>;
    rewrite_with_loops(program, traced.results, traced.first(), [&](const instruction& step) {
      if (!is_floating(step.type)) return program.emit(step);
      return step.type == dtype::f32 ? Rule<single>{program}(step) : Rule<wide>{program}(step);
    });
    return traced.unmarked<decltype(f(x...))>();
  }
};

}  // namespace dotcast::detail
