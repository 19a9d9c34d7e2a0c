// The engine of sorts. It takes row-major arrays of real numbers.
#pragma once

#include "dotcast/runtime/math/order_keys.hpp"
#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

/// Sorts along the last axis, stably. `values` and `positions` are new arrays of the same shape, or
/// have no memory if they are not wanted.
void sort_rows(const char* operation, const operand& rows, direction order, const operand& values,
               const operand& positions);

}  // namespace dotcast::detail
