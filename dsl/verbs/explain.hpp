// dc::explain: what an expression compiles to and how it would run, without running it.
#pragma once

#include "dotcast/dsl/verbs/assign.hpp"
#include "dotcast/dsl/verbs/reducers/custom.hpp"
#include "dotcast/runtime/io/report.hpp"

namespace dotcast {
namespace detail {

template <class Results, class... Blocks, class... Steps>
program_view view_of_program(program<Results, type_list<Blocks...>, Steps...> whole) {
  return {{whole.code, sizeof...(Steps)},
          {Results::items, Results::size},
          {view_of_program(Blocks{})...}};
}

inline namespace DOTCAST_BUILD {

template <class Outputs, class E>
explanation explain_into(const E& e, shape_view shape, std::span<const operand> outputs,
                         const std::string& order = {}) {
  const auto& tree = tree_ref(e);
  const auto flat = flatten_tree<Outputs>(tree);
  const program_view program = view_of_program(typename decltype(flat.code.function)::body{});
  return explain_map(make_map_job(flat.code, flat.as_producer("explain", shape), outputs), program,
                     common_device("explain", flat.reads, outputs, default_device), order);
}

}  // namespace DOTCAST_BUILD
}  // namespace detail

inline namespace DOTCAST_BUILD {

/// Explains dc::eval(e).
template <array_like E>
explanation explain(const E& e) {
  return detail::explain_into<detail::outputs_t<detail::tree_t<const E&>>>(e, e.shape(), {});
}

/// Explains dc::assign(destination, e), which may need a temporary.
template <class T, int Rank, detail::broadcastable E>
explanation explain(const array<T, Rank>& destination, const E& e) {
  detail::check_destinations(e, destination);
  const detail::operand output = detail::operand_of(destination);
  return detail::explain_into<tuple<T>>(e, destination.shape(), {&output, 1});
}

/// Explains the elements of dc::reduce or dc::scan, and whether they are combined in parallel.
template <class Operation, detail::scalar Identity, array_like E>
  requires(detail::kind_of<Operation> != detail::function_kind::refused)
explanation explain(const Operation& operation, const Identity& identity, const E& e) {
  using namespace detail;
  const auto& elements = combined_elements<scalar_t<Identity>, Operation>(e);
  const auto reducer = make_reducer<decltype(elements)>("explain", operation, identity);
  const char* obstacle = obstacle_to_merging(reducer);
  return explain_into<typename outputs_of<decltype(reducer.neutral)>::type>(
      elements, e.shape(), {},
      obstacle == nullptr ? "in parallel" : std::string("in order, because ") + obstacle);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
