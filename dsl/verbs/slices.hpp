// dc::eachrow, dc::eachcol and dc::ref: arrays whose elements are spans.
#pragma once

#include "dotcast/dsl/verbs/eval.hpp"

namespace dotcast {
namespace detail {

template <class T, int Rank>
struct span_reader {
  using element = span<T, Rank>;
  static constexpr bool has_packets = false;
  static constexpr int cost = 1;

  pack<index, Rank> lengths, strides;

  DOTCAST_INLINE element at(const void* data, index offset) const {
    return element({static_cast<const T*>(data) + offset, lengths, strides});
  }
};

/// The first `Outer` axes of `a`, with a span over the others as each element.
template <int Outer, class T, int Rank>
auto spans_of(const array<T, Rank>& a) {
  static_assert(Outer < Rank,
                "dotcast: eachrow and eachcol take a matrix, and ref at least a vector.");
  const auto whole = tree_of(a);
  span_reader<std::remove_const_t<T>, std::max(Rank - Outer, 1)> reader{};
  std::copy_n(a.shape().begin() + Outer, Rank - Outer, reader.lengths.items);
  std::copy_n(a.strides().begin() + Outer, Rank - Outer, reader.strides.items);
  layout<Outer> outer{.offset = whole.positions.offset};
  std::copy_n(a.shape().begin(), Outer, outer.shape.begin());
  std::copy_n(a.strides().begin(), Outer, outer.strides.begin());
  const operand checked = operand_of(a);
  common_device("eachrow", {&checked, 1}, {}, [] { return cpu; });
  return make_expression(
      array_leaf<decltype(reader), Outer>{reader, outer, whole.storage, whole.version},
      outer.shape);
}

/// A span points into memory, so an expression is evaluated first.
template <int Outer, array_like E, class Build>
auto spans_over(const E& e, Build /*build*/) {
  return spans_of<Outer>(dotcast::eval(e));
}

}  // namespace detail

inline namespace DOTCAST_BUILD {

/// A vector of the slices of `a` along its first axis.
template <array_like A>
constexpr auto eachrow(const A& a) {
  return spans_over<1>(a, detail::this_build{});
}

template <array_like A>
  requires(A::rank == 2)
constexpr auto eachcol(const A& a) {
  return eachrow(transpose(a));
}

/// All of `a` as one scalar argument.
template <array_like A>
constexpr auto ref(const A& a) {
  return spans_over<0>(a, detail::this_build{});
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
