// dc::gather and dc::take_along.
#pragma once

#include "dotcast/dsl/expression/indexed.hpp"

namespace dotcast {
namespace detail {

template <class Indices, class E>
concept indices_into = E::rank > 0 && !std::same_as<value_t<Indices>, bool>;

template <class Indices, class E>
concept indices_along = indices_into<Indices, E> && Indices::rank == E::rank;

struct checked_index {
  template <class Wanted>
  constexpr auto operator()(const Wanted& wanted, const traced<index>& extent,
                            const traced<index>& position) const {
    const traced<index> wide(wanted);
    return tuple(wide, is_within(fault_kind::gather, wide, extent, position));
  }
};

/// `e` with the axes `taken` in place of `axis`. `indices` stretch to the result.
template <class E, std::size_t Taken, class Indices>
auto at_checked_index(const E& e, int axis, const std::array<index, Taken>& taken,
                      const Indices& indices) {
  const auto positions =
      generated("gather", position_reader<index>{}, spliced(e.shape(), axis, taken));
  return at_index(e, axis, taken,
                  broadcast_formula<checked_index>(
                      indices, e.shape()[static_cast<std::size_t>(axis)], positions));
}

template <class E, class Indices>
auto gathered(const E& e, const Indices& indices, index axis) {
  const int along = resolve_axis("gather", axis, E::rank);
  return at_checked_index(e, along, indices.shape(),
                          shifted<E::rank - 1 + Indices::rank>(indices, along));
}

/// The other axes stretch to one another.
template <std::size_t Rank>
std::array<index, Rank> shape_taken_along(std::array<index, Rank> source,
                                          const std::array<index, Rank>& indices, index axis) {
  const auto along = static_cast<std::size_t>(resolve_axis("take_along", axis, Rank));
  const std::array given = source;
  for (std::size_t k = 0; k < Rank; ++k) {
    if (k == along || source[k] == 1) source[k] = indices[k];
    if (indices[k] != 1 && indices[k] != source[k]) refuse_pair(given, indices, k);
  }
  return source;
}

template <class E, class Indices>
auto taken_along(const E& e, const Indices& indices, index axis) {
  auto shape = shape_taken_along(e.shape(), indices.shape(), axis);
  const int along = resolve_axis("take_along", axis, E::rank);
  const auto k = static_cast<std::size_t>(along);
  const index taken = std::exchange(shape[k], e.shape()[k]);
  return at_checked_index(broadcast_to(e, shape), along, std::array{taken}, indices);
}

}  // namespace detail

/// Lazily, the slices of `e` along `axis` that `indices` names. Their axes take its place.
template <array_like E, detail::integer_array Indices>
  requires detail::indices_into<Indices, E>
auto gather(const E& e, const Indices& indices, index axis = 0) {
  return detail::gathered(e, indices, axis);
}

/// Lazily, for each of `indices`, the element that it names in its own line along `axis`.
template <array_like E, detail::integer_array Indices>
  requires detail::indices_along<Indices, E>
auto take_along(const E& e, const Indices& indices, detail::axis_of<E> axis = {}) {
  return detail::taken_along(e, indices, axis);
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
