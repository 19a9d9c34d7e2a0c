// What reverse mode does not go through. Each part of an element asks, and all get one message.
#pragma once

#include "dotcast/runtime/core/complex.hpp"

namespace dotcast::detail {

template <class T>
constexpr void check_real_product() {
  static_assert(!is_complex<T>,
                "dotcast: dc::grad does not go through prod or cumprod of complex numbers. Take "
                "the exp of a sum of logs.");
}

template <class T>
constexpr void check_real_nans() {
  static_assert(!is_complex<T>,
                "dotcast: dc::grad does not go through dc::skip_nan of complex numbers. Replace "
                "the NaNs with dc::where.");
}

template <class Operation>
constexpr void refuse_own_operation() {
  static_assert(never<Operation>,
                "dotcast: dc::grad does not go through dc::reduce or dc::scan. Use a named "
                "reduction, or dc::accumulate.");
}

template <class T>
constexpr void refuse_spans() {
  static_assert(never<T>,
                "dotcast: dc::grad does not go through dc::ref, dc::eachrow or dc::eachcol. Read "
                "the array with dc::gather, or wrap it in dc::stop_gradient.");
}

}  // namespace dotcast::detail
