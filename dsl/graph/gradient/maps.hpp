// The adjoint of a region of maps: its root's cotangent, times its slope by one input.
#pragma once

#include "dotcast/dsl/graph/gradient/cotangents.hpp"
#include "dotcast/dsl/graph/gradient/edges.hpp"

namespace dotcast::detail {

template <class T, bool IsMasked>
constexpr value_id chain_term(tape& program, value_id outer, tangent inner) {
  const traced<T> slope = number_at<T>(program, inner.slope);
  traced<T> term = slope.recorded.is_literal()
                       ? number_at<T>(program, outer) * slope
                       : chain_product<IsMasked>{}(number_at<T>(program, outer), slope);
  if (inner.is_live != no_value) term = where(number_at<bool>(program, inner.is_live), term, 0);
  return term.recorded.id_on(program);
}

/// The map along edge `Number` of a `reverse_plan`, which gives a T. Its operands are the inputs
/// that it reads, and then a cotangent for each part of the root.
template <class Plan, int Number, class T, bool IsMasked>
struct slope_operation {
  static constexpr bool calls_math() { return false; }

  static constexpr value_ids trace(tape& program, const value_ids& operands) {
    constexpr slope_edge edge = Plan::edges[Number];
    const auto facts = Plan::facts_of_types();
    const auto elements = Plan::facts_of_elements();
    const region whole = Plan::region_of(edge.node);
    const value_id* next = operands.begin();
    value_ids inputs;
    list<int> firsts(static_cast<int>(facts.size()), 0);
    for (int number = 0; number < whole.inputs.size(); ++number) {
      const int input = whole.inputs[number];
      firsts[input] = inputs.size();
      if (edge.reads(number)) {
        for (int part = 0; part < facts[input].parts; ++part) inputs.push(*next++);
      } else {
        // No stage has such a leaf, so the slope could not read it unnoticed.
        const value_ids absent = elements[input].load(program, max_operands + number);
        for (const value_id part : absent) inputs.push(part);
      }
    }

    list<int> directions;
    int own = 0;
    for (const slope_edge& each : Plan::edges) {
      const bool is_own = each.input == edge.input && each.part == edge.part;
      if (each.node != edge.node || !(is_own || (edge.has_loop && each.has_loop))) continue;
      if (is_own) own = directions.size();
      directions.push(firsts[each.input] + each.part);
    }
    const list<tangent> tangents = tangents_of(
        typename Plan::passes{}, program, inputs, directions, [&](const value_ids& given) {
          return whole.trace(program, Plan::graph(), facts.data(), given);
        });

    value_id total = no_value;
    for (int i = own; i < tangents.size(); i += directions.size(), ++next) {
      if (tangents[i].slope == no_value || program.is_constant(*next, 0)) continue;
      const traced<T> term =
          program[*next].type == dtype::f32
              ? traced<T>(number_at<float>(
                    program, chain_term<float, IsMasked>(program, *next, tangents[i])))
              : traced<T>(number_at<double>(
                    program, chain_term<double, IsMasked>(program, *next, tangents[i])));
      total =
          (total == no_value ? term : number_at<T>(program, total) + term).recorded.id_on(program);
    }
    return ids_of(program, number_at<T>(program, total));
  }
};

}  // namespace dotcast::detail
