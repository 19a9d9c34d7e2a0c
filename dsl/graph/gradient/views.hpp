// The adjoints of views. Most are views again, so that the adjoint of a stencil is a stencil.
#pragma once

#include "dotcast/dsl/graph/gradient/cotangents.hpp"
#include "dotcast/dsl/verbs/assign.hpp"
#include "dotcast/runtime/plan/adjoints.hpp"

namespace dotcast::detail {

/// A view that a call has recorded, to be applied again.
template <int Rank>
struct recorded_view {
  const void* view = nullptr;
  any_layout (*apply)(const void* view, const layout_view& from) = nullptr;

  static constexpr recorded_view at(const graph_recorder& graph, int node) {
    if (std::is_constant_evaluated()) return {};
    const graph_value& value = graph.values->as_recorded()[node];
    return {value.object.get(), value.apply_view};
  }

  layout<Rank> operator()(const layout_view& from) const {
    return trimmed<Rank>(apply(view, from));
  }
};

/// Puts a view's axes back in the order and direction of its operand's. One that it indexed has
/// length 1.
template <int Rank>
struct restored_axes {
  axis_relation undone;
  axis_set reversed;

  constexpr axis_relation relation() const {
    axis_relation inverse{axis_relation::rearranged};
    std::fill_n(inverse.sources.begin(), Rank, axis_relation::new_axis);
    for (int axis = 0; axis < max_rank; ++axis) {
      if (undone.sources[axis] >= 0) inverse.sources[undone.sources[axis]] = axis;
    }
    return inverse;
  }

  layout<Rank> operator()(const layout_view& from) const {
    const axis_relation inverse = relation();
    layout<Rank> to{.offset = from.offset};
    for (int axis = 0; axis < Rank; ++axis) {
      const int source = inverse.sources[axis];
      to.shape[axis] = source < 0 ? 1 : from.shape[source];
      to.strides[axis] = source < 0 ? 0 : from.strides[source];
      if (contains(reversed, axis)) to = reversal<Rank>{axis}(to);
    }
    return to;
  }
};

/// In windows that are padded by their width less 1, the places that each element was seen in.
template <int Rank>
struct window_diagonals {
  int axis;
  index length, width;

  constexpr axis_relation relation() const {
    auto relation = axis_relation::same_axes(axis_relation::other, Rank - 1);
    relation.cut = 1U << axis;
    return relation;
  }

  layout<Rank> operator()(layout<Rank> skewed) const {
    skewed.shape[axis] = length;
    skewed.shape.back() = width;
    skewed.offset += std::max<index>(width - 1, 0) * skewed.strides[axis];
    skewed.strides.back() -= skewed.strides[axis];
    return skewed;
  }
};

/// `e` from `first` on, along an axis of `length` that is otherwise 0.
template <class E>
constexpr E among_zeros(const E& e, int axis, index first, index length) {
  // The compiler's lengths are all the same, and it must see that this one changes.
  if (std::is_constant_evaluated()) ++length;
  return cut_or<fill_absent>(e, {axis, boundary::open, -first, length}, 0);
}

/// The borders of an axis, in their places.
template <class E>
constexpr E in_place_along(int axis, const borders& ends, const E& e) {
  return dotcast::roll(among_zeros(e, axis, 0, ends.length), -ends.from_end, axis);
}

inline namespace DOTCAST_BUILD {

/// Writes its operand to a view of an array of zeros.
template <int Rank, int ViewRank>
struct embed_verb {
  shape_t<Rank> shape;
  recorded_view<ViewRank> view;

  template <class E>
  auto operator()(const E& e) const {
    auto whole = dotcast::zeros<value_t<E>>(shape).to(device_of(e));
    dotcast::assign(access::viewed(whole, view), e);
    return whole;
  }
};

/// Adds what a cut has beyond the ends of its axis to the borders that it read there.
struct border_verb {
  borders ends;

  template <class E>
  auto operator()(const E& e) const {
    const int axis = ends.cut.axis;
    auto sums = dotcast::zeros<value_t<E>>(shape_after(e.shape(), {axis, {}, 0, ends.count}))
                    .to(device_of(e));
    for (const auto& [beyond, border, repeats] : runs_of(ends)) {
      const auto run = dotcast::eval(range_along(e, axis, beyond));
      range_along(sums, axis, border) += repeats ? dotcast::sum(run, dotcast::dims(axis)) : run;
    }
    return sums;
  }
};

/// For a view whose steps are 1 or -1.
template <int Rank, class E>
constexpr auto slice_adjoint(const axis_relation& relation, int view, int operand, const E& outer) {
  graph_recorder& graph = graph_of(outer);
  const auto shape = shape_of_node<Rank>(graph, operand);
  covered_block block;
  if (!std::is_constant_evaluated())
    block = block_of(recorded_view<E::rank>::at(graph, view)(row_major(shape)), shape, relation);
  const restored_axes<Rank> restore{relation, block.reversed};
  auto placed = access::viewed(outer, restore);
  if constexpr (Rank > 0) {
    for (int axis = 0; axis < Rank; ++axis) {
      if (!contains(relation.cut, axis)) continue;
      placed = restore.relation().sources[axis] == axis_relation::new_axis
                   ? dotcast::where(positions_on(shape, 1U << axis) == block.first[axis], placed, 0)
                   : among_zeros(placed, axis, block.first[axis], shape[axis]);
    }
  }
  return placed;
}

template <axis_relation::kinds Kind, class E>
constexpr E cut_adjoint(int axis, int view, int operand, const E& outer) {
  graph_recorder& graph = graph_of(outer);
  const index length = shape_of_node<E::rank>(graph, operand)[axis];
  borders ends;
  if (!std::is_constant_evaluated())
    ends = borders_of(cut_of(graph.values->as_recorded()[view]), length);
  if constexpr (Kind == axis_relation::rolled) {
    return dotcast::roll(outer, ends.cut.first, axis);
  } else if constexpr (Kind == axis_relation::open_cut) {
    return among_zeros(outer, axis, ends.cut.first, length);
  } else {
    auto relation = axis_relation::same_axes(axis_relation::other, E::rank);
    relation.cut = 1U << axis;
    relation.along = axis;
    const auto find_shape = [&] { return shape_after(outer.shape(), {axis, {}, 0, ends.count}); };
    const auto sums = related(
        add_verb<value_t<E>, E::rank>("borders", border_verb{ends}, find_shape, outer), relation);
    const auto inside = among_zeros(outer, axis, ends.cut.first, length);
    return inside + in_place_along(axis, ends, sums);
  }
}

template <class E>
constexpr auto windows_adjoint(int axis, index length, const E& outer) {
  const index width = outer.shape()[axis] == 0 ? 0 : outer.shape().back();
  const index margin = std::max<index>(width - 1, 0);
  const auto padded = among_zeros(outer, axis, margin, length + margin);
  return dotcast::sum(access::viewed(padded, window_diagonals<E::rank>{axis, length, width}),
                      dotcast::drop(E::rank - 1));
}

/// The node of the adjoint of `view`, whose operand has `Rank` axes.
template <int Rank, axis_relation::kinds Kind, bool HasSteps, stretching Stretches, class E>
constexpr int view_adjoint(const axis_relation& relation, int view, int operand, const E& outer) {
  graph_recorder& graph = graph_of(outer);
  const auto shape = shape_of_node<Rank>(graph, operand);
  const auto finish = [operand](const auto& e) { return stretched_like<Rank>(operand, e); };
  if constexpr (Kind == axis_relation::stretched) {
    return summed_to<Rank, Stretches>(operand, outer);
  } else if constexpr (Kind == axis_relation::reshaped) {
    return access::tree(dotcast::reshape(dotcast::copy(outer), shape)).node;
  } else if constexpr (Kind == axis_relation::windows) {
    return finish(windows_adjoint(relation.along, shape[relation.along], outer));
  } else if constexpr (Kind == axis_relation::rearranged && !HasSteps) {
    return finish(slice_adjoint<Rank>(relation, view, operand, outer));
  } else if constexpr (Kind == axis_relation::rearranged || Kind == axis_relation::other) {
    const embed_verb<Rank, E::rank> verb{shape, recorded_view<E::rank>::at(graph, view)};
    return access::tree(add_verb<value_t<E>, Rank>(
                            "embed", verb, [&] { return shape; }, outer))
        .node;
  } else {
    return finish(cut_adjoint<Kind>(relation.along, view, operand, outer));
  }
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
