// Views: other layouts over the same elements. A view of an expression is that view of each array
// in it, so it stays lazy.
#pragma once

#include <utility>

#include "dotcast/dsl/array/concepts.hpp"
#include "dotcast/dsl/array/selectors.hpp"
#include "dotcast/runtime/plan/axis_relation.hpp"

namespace dotcast {
namespace detail {

/// An axis that may be left out, if it is a vector's.
template <int Rank>
struct named_axis {
  index axis = 0;

  constexpr named_axis() {
    static_assert(Rank == 1, "dotcast: name the axis. Only a vector needs none.");
  }
  template <std::integral Integer>
  constexpr named_axis(Integer named) : axis(static_cast<index>(named)) {}
  constexpr operator index() const { return axis; }
};

template <class A>
using axis_of = std::type_identity_t<named_axis<A::rank>>;

// A view is a change of layout. A fused function applies it later, so each keeps copies of what it
// needs, and tells reverse mode how its axes relate.
template <int NewRank, std::size_t Count>
struct selection {
  std::array<selector, Count> selectors;

  constexpr axis_relation relation() const { return relation_of(selectors); }

  constexpr layout<NewRank> operator()(const layout_view& from) const {
    layout<NewRank> to;
    to.offset = select(from, selectors, to.shape, to.strides);
    return to;
  }
};

template <int Rank>
struct permutation_of_axes {
  shape_t<Rank> axes;

  constexpr axis_relation relation() const {
    axis_relation relation{axis_relation::rearranged};
    for (std::size_t k = 0; k != axes.size(); ++k)
      relation.sources[k] = wrapped_axis(axes[k], Rank);
    return relation;
  }

  layout<Rank> operator()(const layout<Rank>& from) const {
    auto resolved = axes;
    resolve_axes("permute", resolved, Rank);
    layout<Rank> to = from;
    for (std::size_t k = 0; k != resolved.size(); ++k) {
      to.shape[k] = from.shape[static_cast<std::size_t>(resolved[k])];
      to.strides[k] = from.strides[static_cast<std::size_t>(resolved[k])];
    }
    return to;
  }
};

template <int Rank>
struct reversal {
  index axis;

  static constexpr axis_relation relation() {
    return axis_relation::same_axes(axis_relation::rearranged, Rank);
  }

  constexpr layout<Rank> operator()(layout<Rank> turned) const {
    const auto k = static_cast<std::size_t>(resolve_axis("reverse", axis, Rank));
    if (turned.shape[k] > 1) {
      turned.offset += (turned.shape[k] - 1) * turned.strides[k];
      turned.strides[k] *= -1;
    }
    return turned;
  }
};

/// Unlike other views, it may fail for some strides.
template <std::size_t Rank>
struct reshape_to {
  std::array<index, Rank> shape;

  static constexpr axis_relation relation() { return {axis_relation::reshaped}; }

  layout<Rank> operator()(const layout_view& from) const {
    layout<Rank> to{shape, {}, from.offset};
    infer_length(size_of(from.shape), to.shape);
    reshape_strides(from, to.shape, to.strides);
    return to;
  }
};

template <std::size_t Rank>
struct stretch_to {
  std::array<index, Rank> shape;

  static constexpr axis_relation relation() { return {axis_relation::stretched}; }

  constexpr layout<Rank> operator()(const layout_view& from) const {
    if (!std::is_constant_evaluated()) check_stretches_to(from.shape, shape);
    return stretch(from, shape);
  }
};

template <int NewRank, class A, std::size_t Count>
constexpr auto selected(const A& a, const std::array<selector, Count>& selectors) {
  return access::viewed(a, selection<NewRank, Count>{selectors});
}

/// `a` with a new axis of length 1, at `axis`.
template <class A>
constexpr auto with_axis_at(const A& a, int axis) {
  std::array<selector, A::rank + 1> choices{};
  choices.fill(selector_of(all));
  choices[static_cast<std::size_t>(axis)] = selector_of(newaxis);
  return selected<A::rank + 1>(a, choices);
}

/// The part of `a` that `range` takes of one axis.
template <class A>
constexpr auto range_along(const A& a, int axis, const selector& range) {
  std::array<selector, A::rank> choices{};
  choices.fill(selector_of(all));
  choices[static_cast<std::size_t>(axis)] = range;
  return selected<A::rank>(a, choices);
}

/// `axis`, counted from the first. While the compiler traces a fused function, nothing can throw.
constexpr int axis_at_run_time(const char* operation, index axis, int rank) {
  return std::is_constant_evaluated() ? wrapped_axis(axis, rank)
                                      : resolve_axis(operation, axis, rank);
}

template <class A, class... Selectors>
constexpr auto select_from(const A& a, Selectors... selectors) {
  constexpr bool has_mask = (bool_array<Selectors> || ...);
  static_assert(!has_mask,
                "dotcast: a mask gives no view. To write where it holds, use "
                "dc::assign(a, dc::where(mask, x, a)); to read, dc::filter(a, mask).");
  constexpr bool are_selectors =
      ((axis_selector<Selectors> || std::same_as<Selectors, newaxis_t>) && ...);
  static_assert(are_selectors || has_mask,
                "dotcast: a view takes integers, dc::all, dc::range and dc::newaxis. To index with "
                "an array, write dc::gather(a, indices, axis).");
  if constexpr (are_selectors) {
    static_assert((0 + ... + (std::same_as<Selectors, newaxis_t> ? 0 : 1)) == A::rank,
                  "dotcast: a view needs one index, range or dc::all for each axis.");
    const std::array<selector, sizeof...(Selectors)> choices{selector_of(selectors)...};
    return selected<kept_axes<Selectors...>>(a, choices);
  } else {
    return a;
  }
}

/// `a` with `before` new axes in front of its own.
template <int NewRank, class A>
constexpr auto shifted(const A& a, int before) {
  std::array<selector, static_cast<std::size_t>(NewRank)> choices{};
  for (int axis = 0; axis < NewRank; ++axis) {
    const bool is_own = axis >= before && axis < before + A::rank;
    choices[static_cast<std::size_t>(axis)] = is_own ? selector_of(all) : selector_of(newaxis);
  }
  return selected<NewRank>(a, choices);
}

/// An array of vecs as one of their numbers, with one more axis.
template <class T, int Rank>
auto numbers_of(const array<T, Rank>& a) {
  using number = typename T::value_type;
  const layout<Rank>& outer = access::positions(a);
  layout<Rank + 1> all{.offset = outer.offset * T::size()};
  all.shape.fill(T::size());
  all.strides.fill(1);
  for (std::size_t axis = 0; axis != Rank; ++axis) {
    all.shape[axis] = outer.shape[axis];
    all.strides[axis] = outer.strides[axis] * T::size();
  }
  return make_array<std::conditional_t<std::is_const_v<T>, const number, number>>(
      access::storage(a), all);
}

}  // namespace detail

/// A vector laid along `Axis`, with 1 for the axes before it.
template <int Axis, array_like A>
constexpr auto along(const A& vector) {
  static_assert(A::rank == 1 && Axis >= 0, "dotcast: dc::row and dc::along<Axis> take a vector.");
  return detail::shifted<Axis + 1>(vector, Axis);
}

/// A vector as a matrix of one row.
template <array_like A>
constexpr auto row(const A& vector) {
  return along<1>(vector);
}

/// Axis k of the result is axis `axes[k]` of `a`.
template <array_like A>
constexpr auto permute(const A& a, const detail::shape_t<A::rank>& axes) {
  return detail::access::viewed(a, detail::permutation_of_axes<A::rank>{axes});
}

template <array_like A, std::integral... Axes>
constexpr auto permute(const A& a, Axes... axes) {
  static_assert(sizeof...(Axes) == A::rank, "dotcast: dc::permute needs each axis once.");
  return permute(a, detail::shape_t<A::rank>{static_cast<index>(axes)...});
}

/// Reverses the order of the axes. A vector becomes a row, as in Julia.
template <array_like A>
constexpr auto transpose(const A& a) {
  if constexpr (A::rank == 1) {
    return row(a);
  } else {
    detail::shape_t<A::rank> axes{};
    index next = A::rank;
    for (index& axis : axes) axis = --next;
    return permute(a, axes);
  }
}

template <array_like A>
constexpr auto reverse(const A& a, index axis = 0) {
  return detail::access::viewed(a, detail::reversal<A::rank>{axis});
}

/// The same elements in row-major order, in another shape, of which one length may be -1. Throws
/// shape_error if no strides can express that.
template <array_like A, std::size_t Rank = 0>
constexpr auto reshape(const A& a, const std::array<index, Rank>& shape) {
  return detail::access::viewed(a, detail::reshape_to<Rank>{shape});
}

template <array_like A, std::size_t Rank>
constexpr auto reshape(const A& a, const detail::extent (&shape)[Rank]) {
  return reshape(a, detail::to_shape(shape));
}

/// `a`, stretched to `shape` as a broadcast would stretch it.
template <array_like A, std::size_t Rank = 0>
constexpr auto broadcast_to(const A& a, const std::array<index, Rank>& shape) {
  return detail::access::viewed(a, detail::stretch_to<Rank>{shape});
}

template <array_like A, std::size_t Rank>
constexpr auto broadcast_to(const A& a, const detail::extent (&shape)[Rank]) {
  return broadcast_to(a, detail::to_shape(shape));
}

}  // namespace dotcast
