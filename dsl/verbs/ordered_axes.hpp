// Sorts and selections work on rows. These move an expression's axes there, and back.
#pragma once

#include "dotcast/dsl/verbs/eval.hpp"
#include "dotcast/dsl/verbs/options.hpp"
#include "dotcast/runtime/math/order_keys.hpp"

namespace dotcast {

inline constexpr detail::direction ascending = detail::direction::ascending;
inline constexpr detail::direction descending = detail::direction::descending;

namespace detail {

template <class Option>
concept names_axis = std::integral<Option> || requires(Option option) { only_axis(option); };

/// The axis among the options of a sort.
template <int Rank, class... Options>
int sorted_axis(const char* operation, const Options&... options) {
  constexpr int axes = (0 + ... + names_axis<Options>);
  constexpr int directions = occurrences_of<direction, Options...>;
  constexpr bool are_known =
      axes <= 1 && directions <= 1 && axes + directions == sizeof...(Options);
  static_assert(are_known,
                "dotcast: the options of a sort or top_k are an axis, and dc::ascending or "
                "dc::descending. To sort by a key, write dc::gather(e, dc::argsort(key)).");
  static_assert(!are_known || axes == 1 || Rank == 1,
                "dotcast: name the axis. Only a vector needs none.");
  index axis = 0;
  [[maybe_unused]] const auto take = [&]<class Option>([[maybe_unused]] const Option& option) {
    if constexpr (std::integral<Option>) {
      axis = static_cast<index>(option);
    } else if constexpr (names_axis<Option>) {
      axis = only_axis(option);
    }
  };
  (take(options), ...);
  return resolve_axis(operation, axis, Rank);
}

/// The permutation that puts `axes` after the others.
template <int Rank>
shape_t<Rank> with_axes_last(axis_set axes) {
  shape_t<Rank> order{};
  auto next = order.begin();
  for (const bool is_moved : {false, true}) {
    for (std::size_t axis = 0; axis != order.size(); ++axis) {
      if (contains(axes, axis) == is_moved) *next++ = static_cast<index>(axis);
    }
  }
  return order;
}

/// A row-major array, in which the last axis of `rows` is `axis`.
template <class T, int Rank>
array<T, Rank> with_last_axis_at(const array<T, Rank>& rows, int axis) {
  if (axis == Rank - 1) return rows;
  shape_t<Rank> order{};
  for (int k = 0; k < Rank; ++k)
    order[static_cast<std::size_t>(k)] = k == axis ? Rank - 1 : k < axis ? k : k - 1;
  const auto moved = dotcast::permute(rows, order);
  return make_array<T>(copy_to_device(operand_of(moved), rows.device()), row_major(moved.shape()));
}

inline namespace DOTCAST_BUILD {

/// The elements of `e` in row-major memory, to be read. An array that lies so is not copied.
template <class E>
auto dense(const E& e) {
  if constexpr (is_array<E>) {
    return is_row_major(access::positions(e)) ? read_only(e) : read_only(dotcast::copy(e));
  } else {
    return read_only(evaluate_as<this_build, value_t<E>>(e, default_device));
  }
}

/// The same, with `axes` last.
template <class E>
auto rows_along(const E& e, axis_set axes) {
  return dense(dotcast::permute(e, with_axes_last<E::rank>(axes)));
}

}  // namespace DOTCAST_BUILD
}  // namespace detail
}  // namespace dotcast
