// The engine of scatters: a reduction whose reducer writes to the destination as it goes.
#pragma once

#include "dotcast/runtime/device/fault.hpp"
#include "dotcast/runtime/engines/reduce.hpp"

namespace dotcast::detail {

DOTCAST_INLINE void refuse_index(index wanted, index extent, index position) {
  raise({fault_kind::scatter, wanted, 0, extent, position});
}

/// Refuses a destination in which several positions name one element.
void check_scatter_target(const char* operation, const operand& destination);

/// Whether `source` reads some element of `destination`.
bool reads_from(const producer& source, const operand& destination);

/// Checks new row-major indices against `extent`. On a GPU, where writes have no order, it also
/// replaces by -1 each that is bad, or that a later one repeats.
void keep_last_indices(const operand& indices, index extent);

/// The CPU takes the elements in row-major order.
void run_scatter(reduce_job job, const operand& destination);

}  // namespace dotcast::detail
