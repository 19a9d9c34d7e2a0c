// dc::sort, dc::argsort and dc::unique. NaN is greater than infinity, -0 equals 0, and ties keep
// their order.
#pragma once

#include "dotcast/dsl/array/making.hpp"
#include "dotcast/dsl/expression/boundaries.hpp"
#include "dotcast/dsl/expression/gather.hpp"
#include "dotcast/dsl/expression/generators.hpp"
#include "dotcast/dsl/expression/rng.hpp"
#include "dotcast/dsl/verbs/filter.hpp"
#include "dotcast/dsl/verbs/ordered_axes.hpp"
#include "dotcast/runtime/engines/sort.hpp"

namespace dotcast {

template <class T>
struct unique_counts {
  array<T, 1> values;
  array<std::int64_t, 1> counts;
};

namespace detail {

template <class E>
concept sortable = real_array<E> && has_axes<E>;

/// Whether an element of a sorted vector is unlike the one before it.
struct starts_run {
  template <class X, class Position>
  constexpr auto operator()(const X& x, const X& before, const Position& position) const {
    if constexpr (floating_number<X>) {
      return one_of(position == 0, both(x != before, before == before));
    } else {
      return one_of(position == 0, x != before);
    }
  }
};

struct without_negative_zero {
  template <class X>
  constexpr X operator()(const X& x) const {
    return where(x == X(), X(), x);
  }
};

template <class T, int Rank>
array<T, Rank> sorted_rows(const char* operation, const array<const T, Rank>& rows,
                           direction order) {
  auto values = allocate_array<T>(operation, rows.shape(), rows.device());
  sort_rows(operation, operand_of(rows), order, operand_of(values), {element_type_of<index>, {}});
  return values;
}

template <class T, int Rank>
array<index, Rank> order_of_rows(const char* operation, const array<const T, Rank>& rows,
                                 direction order) {
  auto positions = allocate_array<index>(operation, rows.shape(), rows.device());
  sort_rows(operation, operand_of(rows), order, {element_type_of<T>, {}}, operand_of(positions));
  return positions;
}

/// The order of random keys, which are too wide for their ties to matter.
template <class Build, class Rng>
array<index, 1> random_permutation(Rng& random, index count) {
  check_shape("permutation", std::array{count}, sizeof(index));
  const auto keys = random.template integers<std::uint64_t>(0, highest<std::uint64_t>, {count});
  return order_of_rows<std::uint64_t, 1>(
      "permutation", evaluate_as<Build, std::uint64_t>(keys, default_device), ascending);
}

}  // namespace detail

inline namespace DOTCAST_BUILD {

/// A new array with each line along an axis in order. The options are that axis, which a vector
/// does not need, and dc::descending.
template <detail::sortable E, class... Options>
auto sort(const E& e, const Options&... options) {
  using namespace detail;
  const int axis = sorted_axis<E::rank>("sort", options...);
  return with_last_axis_at(
      sorted_rows("sort", rows_along(e, 1U << axis), option_among(ascending, options...)), axis);
}

/// The indices that sort each line, for dc::take_along.
template <detail::sortable E, class... Options>
auto argsort(const E& e, const Options&... options) {
  using namespace detail;
  const int axis = sorted_axis<E::rank>("argsort", options...);
  return with_last_axis_at(
      order_of_rows("argsort", rows_along(e, 1U << axis), option_among(ascending, options...)),
      axis);
}

/// The distinct values of all of `e` in order, and how often each occurs. Waits for their number.
template <detail::real_array E>
auto unique(const E& e) {
  using namespace detail;
  using T = value_t<E>;
  const index size = e.size();
  const auto sorted = sorted_rows("unique", dotcast::reshape(dense(e), {size}), ascending);
  if (size == 0) return unique_counts<T>{sorted, dotcast::empty<index>({0}, sorted.device())};
  const auto starts = dotcast::findall(dotcast::eval(broadcast_formula<starts_run>(
      sorted, dotcast::shift(sorted, 1, 0, edge), dotcast::iota(size))));
  return unique_counts<T>{broadcast_formula<without_negative_zero>(dotcast::gather(sorted, starts)),
                          dotcast::shift(starts, -1, 0, size) - starts};
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
