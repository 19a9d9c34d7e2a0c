// The adjoints of the reductions.
#pragma once

#include "dotcast/dsl/graph/gradient/cotangents.hpp"
#include "dotcast/dsl/graph/gradient/refusals.hpp"

namespace dotcast::detail {
inline namespace DOTCAST_BUILD {

/// One part of a reduction's operand, of its results and of their cotangent. Each adjoint gives
/// what stretches to the operand's shape.
template <class T, int Rank, int ResultRank, axis_set Axes, int Part, bool SkipsNan>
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

  /// Another reduction of the same lines.
  template <class Reducer, class E>
  constexpr auto reduce(const char* name, std::type_identity<Reducer> /*reducer*/,
                        const E& e) const {
    return reduce_with(name, std::conditional_t<SkipsNan, skip_nan_reducer<Reducer>, Reducer>{}, e,
                       axes);
  }

  /// 1 / (the number of values in a line, less `lost`)
  constexpr auto share(index lost = 0) const {
    if constexpr (SkipsNan) {
      const auto degrees = dotcast::cast<T>(dotcast::count(!isnan(x()), axes) - lost);
      return dotcast::where(degrees > 0, 1 / degrees, not_a_number<T>);
    } else {
      const auto shape = shape_of_node<Rank>(graph, operand);
      double count = 1;
      for (std::size_t axis = 0; axis != Rank; ++axis)
        count *= contains(Axes, axis) ? static_cast<double>(shape[axis]) : 1;
      const double degrees = count - static_cast<double>(lost);
      return std::is_constant_evaluated() ? 0 : degrees > 0 ? 1 / degrees : not_a_number<double>;
    }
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
template <class Reducer, int Part>
inline constexpr int result_part<skip_nan_reducer<Reducer>, Part> = result_part<Reducer, Part>;

template <class Reducer>
inline constexpr bool skips_nans = false;
template <class Reducer>
inline constexpr bool skips_nans<skip_nan_reducer<Reducer>> = true;
template <class Reducer, int N, class Numbers>
inline constexpr bool skips_nans<component_reducer<Reducer, N, Numbers>> = skips_nans<Reducer>;

/// Whether reducing lines, and then their results, is the same as reducing all.
template <class Reducer>
inline constexpr bool is_total = false;
template <std::floating_point T, bool Averages>
inline constexpr bool is_total<sum_reducer<T, Averages>> = true;
template <>
inline constexpr bool is_total<double_mean_reducer<double>> = true;

/// The node of `whole`, the reduction of all of `e`, by way of its lines along `Axes` if it can.
template <axis_set Axes, class Reducer, class E>
constexpr int total_by_lines(std::type_identity<Reducer> /*reducer*/, const E& e, int whole) {
  if constexpr (is_total<Reducer>) {
    const auto lines = reduce_with("sum", Reducer{}, e, kept_axes_of<Axes>());
    return access::tree(reduce_with("sum", Reducer{}, lines, on_device)).node;
  } else {
    return whole;
  }
}

/// Whether a reducer passes its cotangent on to some of its values only.
template <class Reducer>
inline constexpr bool selects_values = skips_nans<Reducer>;
template <op Code, class T>
inline constexpr bool selects_values<extremum_reducer<Code, T>> = true;
template <class Reducer, int N, class Numbers>
inline constexpr bool selects_values<component_reducer<Reducer, N, Numbers>> =
    selects_values<Reducer>;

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
  const auto first = lines.reduce(Code == op::min ? "argmin" : "argmax",
                                  std::type_identity<position_reducer<Code, computed_t<T>>>{}, x);
  const auto positions = positions_on(x.shape(), named_axes<x.rank>(Lines::axes));
  return dotcast::where(positions == first, lines.outer(), 0);
}

struct softmax_weight {
  template <class T>
  constexpr T operator()(const T& x, const T& largest, const T& rest) const {
    // A line of minus infinities has weights of 0. This choice is made once for the line.
    constexpr auto beyond = infinity<stored_t<T>>;
    return exp(x - where(largest == -beyond, beyond, largest) - rest);
  }
};

template <class T, class Lines>
constexpr auto adjoint_of(const split_logsumexp_reducer<T>& /*reducer*/, const Lines& lines) {
  return lines.times(broadcast_formula<softmax_weight>(lines.x(), lines.template result<0>(),
                                                       lines.template result<1>()));
}

/// For a component of a vec, or beside NaNs. The plain case is recorded in two terms already.
template <class T, class Lines>
constexpr auto adjoint_of(const logsumexp_reducer<T>& /*reducer*/, const Lines& lines) {
  const auto x = lines.x();
  const auto terms = lines.reduce("logsumexp", std::type_identity<split_logsumexp_reducer<T>>{}, x);
  const int node = access::tree(terms).node;
  return lines.times(
      broadcast_formula<softmax_weight>(x, part_of_node<0, T, x.rank>(lines.graph, node),
                                        part_of_node<1, T, x.rank>(lines.graph, node)));
}

template <class T, bool TakesRoot, class Lines>
constexpr auto adjoint_of(const variance_reducer<T, TakesRoot>& reducer, const Lines& lines) {
  index lost = 0;
  if (!std::is_constant_evaluated()) lost = reducer.lost_degrees;
  const auto x = lines.x();
  const auto gaps =
      (x - lines.reduce("mean", std::type_identity<mean_reducer<T, T>>{}, x)) * lines.share(lost);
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
      x,
      lines.reduce("prod", std::type_identity<product_reducer<double>>{},
                   dotcast::cast<double>(dotcast::where(is_zero, 1, x))),
      dotcast::count(is_zero, Lines::axes),
      dotcast::sum(dotcast::where(is_zero, x, 0), Lines::axes)));
}

template <class T, class Lines>
constexpr auto adjoint_of(const product_reducer<complex<T>>& /*reducer*/, const Lines& lines) {
  check_real_product<complex<T>>();
  return lines.outer();
}

template <class Reducer, class Lines>
constexpr auto adjoint_of(const skip_nan_reducer<Reducer>& reducer, const Lines& lines) {
  check_real_nans<typename Reducer::input>();
  return dotcast::where(isnan(lines.x()), 0, adjoint_of(reducer.inner, lines));
}

template <class Reducer, int N, class Numbers, class Lines>
constexpr auto adjoint_of(const component_reducer<Reducer, N, Numbers>& reducer,
                          const Lines& lines) {
  return adjoint_of(reducer.each, lines);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
