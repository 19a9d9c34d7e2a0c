// dc::windows and dc::diff: views of each element with its neighbours.
#pragma once

#include "dotcast/dsl/expression/operators.hpp"
#include "dotcast/runtime/plan/sliding.hpp"

namespace dotcast {
namespace detail {

/// Marks the arrays of a tree as sliding.
template <class Tree>
constexpr auto sliding(const Tree& tree) {
  return map_leaves(tree, []<class Reader, int Rank>(const array_leaf<Reader, Rank>& leaf) {
    return leaf.read_by(sliding_t<Reader>{leaf.reader});
  });
}

template <int Rank>
struct sliding_windows {
  index width, axis;

  constexpr axis_relation relation() const {
    auto relation = axis_relation::same_axes(axis_relation::windows, Rank);
    relation.along = wrapped_axis(axis, Rank);
    relation.cut = 1U << relation.along;
    return relation;
  }

  constexpr layout<Rank + 1> operator()(const layout<Rank>& from) const {
    const auto k = static_cast<std::size_t>(resolve_axis("windows", axis, Rank));
    layout<Rank + 1> to{inserted(from.shape, Rank, width),
                        inserted(from.strides, Rank, from.strides[k]), from.offset};
    to.shape[k] = width < 0 || width > from.shape[k] ? 0 : from.shape[k] - width + 1;
    check_shape("windows", to.shape);
    return to;
  }
};

}  // namespace detail

/// A view of each run of `width` neighbours along `axis`, on a new last axis.
template <detail::has_axes E>
constexpr auto windows(const E& e, index width, detail::axis_of<E> axis = {}) {
  using namespace detail;
  const auto slid = access::viewed(e, sliding_windows<E::rank>{width, axis});
  return make_expression(sliding(tree_of(slid)), slid.shape());
}

/// Lazily, each element less the one before it along `axis`. For bools, whether they differ.
template <detail::has_axes E>
constexpr auto diff(const E& e, detail::axis_of<E> axis = {}) {
  using namespace detail;
  const int along = axis_at_run_time("diff", axis, E::rank);
  const index lost = e.shape()[static_cast<std::size_t>(along)] > 0 ? 1 : 0;
  const auto later = range_along(e, along, range(lost, end));
  const auto earlier = range_along(e, along, range(0, end - lost));
  if constexpr (std::is_same_v<value_t<E>, bool>) {
    return later != earlier;
  } else {
    return later - earlier;
  }
}

}  // namespace dotcast
