// dc::histogram, dc::bincount and dc::sum_by.
#pragma once

#include "dotcast/dsl/array/making.hpp"
#include "dotcast/dsl/expression/vec_views.hpp"
#include "dotcast/dsl/verbs/binners/edges.hpp"
#include "dotcast/dsl/verbs/binners/labels.hpp"
#include "dotcast/dsl/verbs/binners/ranges.hpp"
#include "dotcast/dsl/verbs/binners/weights.hpp"
#include "dotcast/dsl/verbs/reductions.hpp"
#include "dotcast/dsl/verbs/slices.hpp"
#include "dotcast/runtime/engines/bins.hpp"

namespace dotcast {

/// `Rank` is the number of axes that were kept. For each line, the four counts add up to its
/// length, or to its weight.
template <class Edge, int Rank, class Count = std::int64_t>
struct histogram_counts {
  /// The kept axes, then the bins.
  array<Count, Rank + 1> counts;
  array<Count, Rank> below, above, nan;
  array<Edge, 1> edges;
};

namespace detail {

template <class Labels, class E>
concept labels_for = (Labels::rank <= E::rank);

template <class W>
struct weighted_by {
  W weights;
};

/// What a binner takes the elements of E as.
template <class E>
using binned_t = std::conditional_t<wide_integer<value_t<E>>, value_t<E>, floating_value_t<E>>;

inline namespace DOTCAST_BUILD {

/// Totals as a T, where they were added up in a wider type.
template <class T, class Totals>
auto narrowed_to(const Totals& totals) {
  if constexpr (std::is_same_v<value_t<Totals>, T>) {
    return totals;
  } else {
    return dotcast::eval(dotcast::cast<T>(totals));
  }
}

/// The totals of the bins, and of the three kinds of values outside them.
template <class Binner, class Input, class E>
auto count_in_range(const E& e, const bins& range, axis_set counted, device where) {
  const fold_input<Input, E> input("histogram", e, where);
  return histogram_with(input, Binner(range), counted, range.count() + 3, range.count());
}

/// Long lines of bytes are counted value by value first, since whole numbers lie on the edges of
/// bins, where a bin is slow to find.
template <class Binner, class Input, class E>
  requires(integer_number<value_t<E>> && sizeof(value_t<E>) == 1)
auto count_in_range(const E& e, const bins& range, axis_set counted, device where) {
  constexpr index values = byte_binner::bins;
  if (size_of(folded_shape<E::rank>(e.shape(), ~counted)) < 16 * values) {
    return count_in_range<Binner, Input>(dotcast::cast<int>(e), range, counted, where);
  }
  const fold_input<value_t<E>, E> input("histogram", e, where);
  const auto counts = histogram_with(input, byte_binner{}, counted, values, values);
  const auto weighted = broadcast_formula<make_tuple_of>(
      dotcast::row(dotcast::iota<int>(values) + int{lowest<value_t<E>>}),
      reshape(counts, {counts.size() / values, values}));
  return count_in_range<weighted_binner<Input, index>, tuple<Input, index>>(weighted, range, 0b10,
                                                                            where);
}

template <class Edge, class Count, class Binner, class Input, class E, class Axes>
auto histogram_of(const E& e, const bins& range, const Axes& axes) {
  constexpr int rank = Axes::template rank_without<E::rank>;
  const axis_set counted = axes.template resolve<E::rank>("histogram");
  const device where = fold_input<Input, E>("histogram", e).where();
  const array<Edge, 1> edges = bin_edges<Edge>(range, where);
  const auto totals = narrowed_to<Count>(count_in_range<Binner, Input>(e, range, counted, where));

  const auto kept = folded_shape<rank>(e.shape(), counted);
  const auto part = [&](index first, index count, const auto& shape) {
    return reshape(totals(dotcast::range(first * size_of(kept), (first + count) * size_of(kept))),
                   shape);
  };
  const index extra = range.count();
  return histogram_counts<Edge, rank, Count>{part(0, extra, inserted(kept, rank, extra)),
                                             part(extra + 1, 1, kept), part(extra, 1, kept),
                                             part(extra + 2, 1, kept), edges};
}

}  // namespace DOTCAST_BUILD
}  // namespace detail

/// Has a histogram add up `w`, which stretches to its elements, in place of counting.
template <detail::numeric_array W>
detail::weighted_by<W> weights(const W& w) {
  return {w};
}

inline namespace DOTCAST_BUILD {

/// Counts along some axes, or over everything. A bin holds its lower edge, and the last one both.
template <detail::real_array E, class... Axes>
auto histogram(const E& e, const bins& range, const Axes&... axes) {
  using namespace detail;
  using T = floating_value_t<E>;
  return histogram_of<T, std::int64_t, range_binner<T>, binned_t<E>>(
      e, range, options_of<>::axes_among(axes...));
}

template <detail::real_array E, class W, class... Axes>
auto histogram(const E& e, const bins& range, const detail::weighted_by<W>& by,
               const Axes&... axes) {
  using namespace detail;
  using T = floating_value_t<E>;
  using weight = computed_value_t<W>;
  check_fits("histogram", by.weights.shape(), e.shape());
  return histogram_of<T, total_t<weight>, weighted_binner<T, weight>, tuple<binned_t<E>, weight>>(
      broadcast_formula<make_tuple_of>(e, dotcast::broadcast_to(by.weights, e.shape())), range,
      options_of<>::axes_among(axes...));
}

/// How often each of 0, ..., count - 1 occurs along some axes: the kept axes, then the counts.
template <detail::integer_array E, class... Axes>
auto bincount(const E& indices, index count, const Axes&... options) {
  using namespace detail;
  const auto axes = options_of<>::axes_among(options...);
  constexpr int rank = decltype(axes)::template rank_without<E::rank>;
  check_label_count("bincount", count, indices.size());
  const axis_set counted = axes.template resolve<E::rank>("bincount");
  using label = label_t<value_t<E>>;
  const fold_input<label, E> input("bincount", indices);
  return reshape(histogram_with(input, label_binner<label>(count), counted, count, count),
                 inserted(folded_shape<rank>(indices.shape(), counted), rank, count));
}

/// Sums the slices of `e` that share a label. `labels` covers the leading axes of `e`; the result
/// has one axis of length `count` in their place.
template <detail::integer_array Labels, detail::numeric_array E>
  requires detail::labels_for<Labels, E>
auto sum_by(const Labels& labels, const E& e, index count) {
  using namespace detail;
  using T = computed_value_t<E>;
  using label = label_t<value_t<Labels>>;
  check_label_count("sum_by", count, labels.size());
  check_same_shape("sum_by", labels.shape(), shape_view(e.shape()).first(Labels::rank));
  const auto labelled = broadcast_formula<make_tuple_of>(labels, e);
  const fold_input<tuple<label, T>, std::remove_const_t<decltype(labelled)>> input("sum_by",
                                                                                   labelled);
  constexpr axis_set summed = all_axes(Labels::rank);
  return narrowed_to<total_t<T>>(
      reshape(histogram_with(input, sum_binner<label, T>(count), summed, count, 0),
              inserted(folded_shape<E::rank - Labels::rank>(e.shape(), summed), 0, count)));
}

template <detail::integer_array Labels, detail::vec_array E>
  requires detail::labels_for<Labels, E>
constexpr auto sum_by(const Labels& labels, const E& e, index count) {
  // Unqualified, so that it finds the overload for fused functions too.
  return dotcast::as_vectors<detail::value_t<E>::size()>(
      sum_by(labels, dotcast::components(e), count));
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
