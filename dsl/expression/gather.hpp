// dc::gather.
#pragma once

#include "dotcast/dsl/expression/indexed.hpp"

namespace dotcast {
namespace detail {

template <class Indices, class E>
concept indices_into = E::rank > 0 && !std::same_as<value_t<Indices>, bool>;

struct checked_index {
  template <class Wanted>
  constexpr auto operator()(const Wanted& wanted, const traced<index>& extent,
                            const traced<index>& position) const {
    const traced<index> wide(wanted);
    return tuple(wide, is_within(fault_kind::gather, wide, extent, position));
  }
};

template <class E, class Indices>
auto gathered(const E& e, const Indices& indices, index axis) {
  const int along = resolve_axis("gather", axis, E::rank);
  const auto positions =
      generated("gather", position_reader<index>{}, spliced(e.shape(), along, indices.shape()));
  return at_index(
      e, along, indices.shape(),
      broadcast_formula<checked_index>(shifted<E::rank - 1 + Indices::rank>(indices, along),
                                       e.shape()[static_cast<std::size_t>(along)], positions));
}

}  // namespace detail

/// Lazily, the slices of `e` along `axis` that `indices` names. Their axes take its place.
template <array_like E, detail::integer_array Indices>
  requires detail::indices_into<Indices, E>
auto gather(const E& e, const Indices& indices, index axis = 0) {
  return detail::gathered(e, indices, axis);
}

template <array_like E, detail::integer_array Mask>
  requires(E::rank > 0 && std::same_as<detail::value_t<Mask>, bool>)
[[deprecated(
    "dotcast: gather takes a mask for the indices 0 and 1. To select by it, write dc::filter(e, "
    "mask); for indices, dc::cast<int>(mask).")]]
auto gather(const E& e, const Mask& mask, index axis = 0) {
  return detail::gathered(e, mask, axis);
}

}  // namespace dotcast
