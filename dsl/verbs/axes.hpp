// The options that name axes: dc::dims, dc::drop and dc::on_device.
#pragma once

#include <array>
#include <concepts>

#include "dotcast/runtime/plan/lines.hpp"

namespace dotcast {
namespace detail {

template <std::size_t Count, bool Keeps>
struct axis_list {
  std::array<index, Count> axes;

  template <int Rank>
  static constexpr int rank_without = Rank - static_cast<int>(Count);
  template <int Rank>
  static constexpr int result_rank = Keeps ? Rank : rank_without<Rank>;

  template <int Rank>
  axis_set resolve(const char* operation) const {
    static_assert(rank_without<Rank> >= 0, "dotcast: more axes are named than the array has.");
    auto resolved = axes;
    resolve_axes(operation, resolved, Rank);
    axis_set set = 0;
    for (const index axis : resolved) set |= 1U << axis;
    return set;
  }
};

template <bool StaysOnDevice>
struct every_axis {
  template <int Rank>
  static constexpr int rank_without = 0;
  template <int Rank>
  static constexpr int result_rank = 0;

  template <int Rank>
  static axis_set resolve(const char* /*operation*/) {
    return all_axes(Rank);
  }
};

using to_host = every_axis<false>;

template <class T>
concept axis_choice = requires { T::template rank_without<0>; };

/// `shape` with 1 for `axes`, or without them if `Rank` is lower.
template <int Rank>
shape_t<Rank> folded_shape(shape_view shape, axis_set axes) {
  shape_t<Rank> folded{};
  auto next = folded.begin();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!contains(axes, axis)) {
      *next++ = shape[axis];
    } else if (folded.size() == shape.size()) {
      *next++ = 1;
    }
  }
  return folded;
}

}  // namespace detail

/// Reduces these axes, and keeps them with length 1.
template <std::integral... Axes>
constexpr detail::axis_list<sizeof...(Axes), true> dims(Axes... axes) {
  return {{static_cast<index>(axes)...}};
}

/// Reduces these axes, and removes them.
template <std::integral... Axes>
constexpr detail::axis_list<sizeof...(Axes), false> drop(Axes... axes) {
  return {{static_cast<index>(axes)...}};
}

/// Reduces everything into an array of rank 0, without waiting.
inline constexpr detail::every_axis<true> on_device{};

}  // namespace dotcast
