// dc::concatenate and dc::stack.
#pragma once

#include "dotcast/dsl/expression/boundaries.hpp"

namespace dotcast {
namespace detail {

/// Each part is cut from where the whole starts, and gives way to the later ones beyond its end.
template <class First, class... Rest>
constexpr auto joined_from(axis_cut whole, const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return remapped(tree_of(first), first.shape(), whole);
  } else {
    axis_cut later = whole;
    later.first -= first.shape()[static_cast<std::size_t>(whole.axis)];
    return cut_or<choose_present>(first, whole, joined_from(later, rest...));
  }
}

template <class First, class... Rest>
constexpr auto joined(const char* operation, index axis, const First& first, const Rest&... rest) {
  constexpr bool have_one_rank = ((Rest::rank == First::rank) && ...);
  static_assert(have_one_rank,
                "dotcast: arrays that are joined need the same rank. Add an axis with dc::newaxis "
                "or dc::row(v).");
  if constexpr (have_one_rank) {
    const shape_view shapes[] = {first.shape(), rest.shape()...};
    [[maybe_unused]] const auto along = static_cast<std::size_t>(wrapped_axis(axis, First::rank));
    const auto find = [&] {
      const int resolved = resolve_axis(operation, axis, First::rank);
      return axis_cut{resolved, boundary::open, 0, joined_length(operation, shapes, resolved)};
    };
    return joined_from(cut_at_run_time(first, axis, boundary::open, {rest.shape()[along]...}, find),
                       first, rest...);
  } else {
    return first;
  }
}

}  // namespace detail

/// A view of the arrays one after another along `axis`. Their other axes must agree.
template <detail::has_axes First, array_like... Rest>
constexpr auto concatenate(index axis, const First& first, const Rest&... rest) {
  return detail::joined("concatenate", axis, first, rest...);
}

/// The same along a new axis, for arrays of one shape.
template <array_like First, array_like... Rest>
constexpr auto stack(index axis, const First& first, const Rest&... rest) {
  using namespace detail;
  if (!std::is_constant_evaluated()) (check_same_shape("stack", first.shape(), rest.shape()), ...);
  const int along = axis_at_run_time("stack", axis, First::rank + 1);
  return joined("stack", along, with_axis_at(first, along), with_axis_at(rest, along)...);
}

}  // namespace dotcast
