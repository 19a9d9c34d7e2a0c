// A sum that keeps its rounding errors, of numbers or of vectors of them.
#pragma once

#include "dotcast/runtime/core/compiler.hpp"

namespace dotcast::detail {

template <class T>
struct compensated {
  T total, lost;

  /// Knuth's two-sum.
  DOTCAST_INLINE compensated plus(const compensated& more) const {
    const T sum = total + more.total;
    const T taken = sum - total;
    return {sum, lost + (more.lost + ((total - (sum - taken)) + (more.total - taken)))};
  }
};

}  // namespace dotcast::detail
