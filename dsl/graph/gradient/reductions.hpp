// The adjoints of the reductions.
#pragma once

#include "dotcast/dsl/graph/gradient/cotangents.hpp"

namespace dotcast::detail {
inline namespace DOTCAST_BUILD {

/// One part of a reduction's operand, of its results and of their cotangent. Each adjoint gives
/// what stretches to the operand's shape.
template <class T, int Rank, int ResultRank, axis_set Axes, int Part>
struct reduced_lines {
  static constexpr auto axes = kept_axes_of<Axes>();

  graph_recorder& graph;
  int operand, reduction;
  cotangent given;

  constexpr auto x() const { return part_of_node<Part, T, Rank>(graph, operand); }
  constexpr auto outer() const { return lined_up(node_as<T, ResultRank>(graph, given.node)); }

  template <int ResultPart = Part>
  constexpr auto result() const {
    return lined_up(part_of_node<ResultPart, T, ResultRank>(graph, reduction));
  }

  template <class Slope>
  constexpr auto times(const Slope& slope) const {
    return chained(outer(), slope, given.is_masked);
  }

  /// 1 / (the length of a line less `lost`)
  constexpr double share(index lost = 0) const {
    if (std::is_constant_evaluated()) return 0;
    const auto shape = shape_of_node<Rank>(graph, operand);
    double count = 1;
    for (std::size_t axis = 0; axis != Rank; ++axis)
      count *= contains(Axes, axis) ? static_cast<double>(shape[axis]) : 1;
    const double degrees = count - static_cast<double>(lost);
    return degrees > 0 ? 1 / degrees : not_a_number<double>;
  }

  /// Puts back the axes that were dropped, unless they are the last.
  template <class E>
  static constexpr auto lined_up(const E& e) {
    if constexpr (ResultRank == Rank || (Axes & all_axes(ResultRank)) == 0) {
      return e;
    } else {
      std::array<selector, Rank> choices{};
      for (std::size_t axis = 0; axis != Rank; ++axis)
        choices[axis] = contains(Axes, axis) ? selector_of(newaxis) : selector_of(all);
      return selected<Rank>(e, choices);
    }
  }
};

/// Which part of the results has the cotangent for a part of the operand.
template <class Reducer, int Part>
inline constexpr int result_part = Part;
template <class T>
inline constexpr int result_part<split_logsumexp_reducer<T>, 0> = 1;

/// Whether reducing lines, and then their results, is the same as reducing all.
template <class Reducer>
inline constexpr bool is_total = false;
template <std::floating_point T, bool Averages>
inline constexpr bool is_total<sum_reducer<T, Averages>> = true;
template <>
inline constexpr bool is_total<double_mean_reducer<double>> = true;

/// Whether a reducer passes its cotangent on to some of its values only.
template <class Reducer>
inline constexpr bool selects_values = false;
template <op Code, class T>
inline constexpr bool selects_values<extremum_reducer<Code, T>> = true;
template <class Reducer, int N>
inline constexpr bool selects_values<component_reducer<Reducer, N>> = selects_values<Reducer>;

template <class T, bool Averages, class Lines>
constexpr auto adjoint_of(const sum_reducer<T, Averages>& /*reducer*/, const Lines& lines) {
  if constexpr (Averages) {
    return lines.outer() * lines.share();
  } else {
    return lines.outer();
  }
}

template <class T, class Lines>
constexpr auto adjoint_of(const double_mean_reducer<T>& /*reducer*/, const Lines& lines) {
  return lines.outer() * lines.share();
}

template <op Code, class T, class Lines>
constexpr auto adjoint_of(const extremum_reducer<Code, T>& /*reducer*/, const Lines& lines) {
  const auto x = lines.x();
  const auto first = reduce_with(Code == op::min ? "minimum" : "maximum",
                                 position_reducer<Code, computed_t<T>>{}, x, Lines::axes);
  const auto positions = positions_on(x.shape(), named_axes<x.rank>(Lines::axes));
  return dotcast::where(positions == first, lines.outer(), 0);
}

struct softmax_weight {
  template <class T>
  constexpr T operator()(const T& x, const T& largest, const T& rest) const {
    return where(largest == -infinity<stored_t<T>>, 0, exp(x - largest - rest));
  }
};

template <class T, class Lines>
constexpr auto adjoint_of(const split_logsumexp_reducer<T>& /*reducer*/, const Lines& lines) {
  return lines.times(broadcast_formula<softmax_weight>(lines.x(), lines.template result<0>(),
                                                       lines.template result<1>()));
}

/// For a component of a vec. Numbers are recorded in two terms already.
template <class T, class Lines>
constexpr auto adjoint_of(const logsumexp_reducer<T>& /*reducer*/, const Lines& lines) {
  const auto x = lines.x();
  const auto terms = reduce_with("logsumexp", split_logsumexp_reducer<T>{}, x, Lines::axes);
  const int node = access::tree(terms).node;
  return lines.times(
      broadcast_formula<softmax_weight>(x, part_of_node<0, T, x.rank>(lines.graph, node),
                                        part_of_node<1, T, x.rank>(lines.graph, node)));
}

template <class T, bool TakesRoot, class Lines>
constexpr auto adjoint_of(const variance_reducer<T, TakesRoot>& reducer, const Lines& lines) {
  const auto x = lines.x();
  const auto gaps = (x - dotcast::mean(x, Lines::axes)) * lines.share(reducer.lost_degrees);
  if constexpr (TakesRoot) {
    const auto spread = lines.result();
    return lines.times(dotcast::where(spread == 0, 0, gaps / spread));
  } else {
    return lines.times(gaps + gaps);
  }
}

/// The product of the other values of a line. Zeros are counted apart, and where one is left, their
/// sum stands for it, which gives the second derivative too.
struct product_of_others {
  template <class T, class Count>
  constexpr T operator()(const T& x, const traced<double>& nonzero_product, const Count& zeros,
                         const T& sum_of_zeros) const {
    const T others = dotcast::cast<stored_t<T>>(nonzero_product / where(x == 0, 1, x));
    const Count other_zeros = where(x == 0, zeros - 1, zeros);
    return where(other_zeros == 0, others,
                 where(other_zeros == 1, others * (sum_of_zeros - where(x == 0, x, 0)), 0));
  }
};

template <std::floating_point T, class Lines>
constexpr auto adjoint_of(const product_reducer<T>& /*reducer*/, const Lines& lines) {
  const auto x = lines.x();
  const auto is_zero = x == 0;
  return lines.times(broadcast_formula<product_of_others>(
      x, dotcast::prod(dotcast::cast<double>(dotcast::where(is_zero, 1, x)), Lines::axes),
      dotcast::count(is_zero, Lines::axes),
      dotcast::sum(dotcast::where(is_zero, x, 0), Lines::axes)));
}

template <class T, class Lines>
constexpr auto adjoint_of(const product_reducer<complex<T>>& /*reducer*/, const Lines& lines) {
  static_assert(never<T>,
                "dotcast: dc::grad does not go through prod or cumprod of complex numbers. Take "
                "the exp of a sum of logs.");
  return lines.outer();
}

template <class Reducer, int N, class Lines>
constexpr auto adjoint_of(const component_reducer<Reducer, N>& reducer, const Lines& lines) {
  return adjoint_of(reducer.each, lines);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
