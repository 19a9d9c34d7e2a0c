// Reads the nested braces that an array can be written as.
#pragma once

#include <initializer_list>
#include <memory>

#include "dotcast/runtime/core/shape.hpp"

namespace dotcast::detail {

template <class T, int Depth>
struct nested_list {
  using type = std::initializer_list<typename nested_list<T, Depth - 1>::type>;
};
template <class T>
struct nested_list<T, 0> {
  using type = T;
};

/// The shape and the row-major values of nested braces.
template <class T, int Rank>
struct braced_values {
  shape_t<Rank> shape{};
  std::unique_ptr<T[]> values;
  index count = 0;

  template <class List>
  explicit braced_values(const List& list) {
    measure<0>(list);
    values = std::make_unique<T[]>(static_cast<std::size_t>(size_of(shape)));
    collect<0>(list);
  }

  template <int Axis, class List>
  void measure(const List& list) {
    if constexpr (Axis < Rank) {
      shape[Axis] = static_cast<index>(list.size());
      if (list.size() > 0) measure<Axis + 1>(*list.begin());
    }
  }

  template <int Axis, class List>
  void collect(const List& list) {
    if constexpr (Axis == Rank) {
      values[static_cast<std::size_t>(count++)] = list;
    } else {
      const auto length = static_cast<index>(list.size());
      check_same_shape("array", {&shape[Axis], 1}, {&length, 1});
      for (const auto& inner : list) collect<Axis + 1>(inner);
    }
  }
};

}  // namespace dotcast::detail
