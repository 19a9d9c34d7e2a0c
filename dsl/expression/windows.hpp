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

/// `e` without its first element along `axis`, or without its last.
template <class E>
constexpr auto without_one(const E& e, index axis, bool is_first) {
  return access::viewed(e, [axis, is_first](layout<E::rank> rest) {
    const auto k = static_cast<std::size_t>(resolve_axis("diff", axis, E::rank));
    if (rest.shape[k] > 1 && is_first) rest.offset += rest.strides[k];
    if (rest.shape[k] > 0) --rest.shape[k];
    return rest;
  });
}

}  // namespace detail

/// A view of each run of `width` neighbours along `axis`, on a new last axis.
template <detail::has_axes E>
constexpr auto windows(const E& e, index width, detail::axis_of<E> axis = {}) {
  using namespace detail;
  const auto slid = access::viewed(e, [width, axis](const layout<E::rank>& from) {
    const auto k = static_cast<std::size_t>(resolve_axis("windows", axis, E::rank));
    layout<E::rank + 1> to{inserted(from.shape, E::rank, width),
                           inserted(from.strides, E::rank, from.strides[k]), from.offset};
    to.shape[k] = width < 0 || width > from.shape[k] ? 0 : from.shape[k] - width + 1;
    check_shape("windows", to.shape);
    return to;
  });
  return make_expression(sliding(tree_of(slid)), slid.shape());
}

/// Lazily, each element less the one before it along `axis`. For bools, whether they differ.
template <detail::has_axes E>
constexpr auto diff(const E& e, detail::axis_of<E> axis = {}) {
  using namespace detail;
  if constexpr (std::is_same_v<value_t<E>, bool>) {
    return without_one(e, axis, true) != without_one(e, axis, false);
  } else {
    return without_one(e, axis, true) - without_one(e, axis, false);
  }
}

}  // namespace dotcast
