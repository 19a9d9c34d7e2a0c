// Refuses the ways in which a container hands out its elements. An array's may lie on a GPU, and an
// expression has none yet.
#pragma once

#include "dotcast/runtime/core/compiler.hpp"

namespace dotcast::detail {

/// Enough for a range `for` to reach the message. It is no iterator, so no library takes an array
/// for a range.
template <class T>
struct refused_iterator {
  bool operator==(const refused_iterator&) const = default;
  void operator++() {}

  T operator*() const {
    static_assert(never<T>,
                  "dotcast: an array has no iterators. Loop over a.to_vector(), or better, "
                  "broadcast the loop's body.");
    return {};
  }
};

template <class T, class Index>
T refuse_subscript() {
  static_assert(never<Index>,
                "dotcast: an array has no []. Read an element with a.at(i), and write one with "
                "a(i) = x. To select by an array, use dc::gather or dc::filter.");
  return {};
}

}  // namespace dotcast::detail
