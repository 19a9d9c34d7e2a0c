// Checks of an index, in a traced function.
#pragma once

#include "dotcast/dsl/trace/math/primitives.hpp"
#include "dotcast/runtime/device/fault.hpp"

namespace dotcast::detail {

template <class T>
concept traced_index = traced_real<T> && integer_number<T> && !std::is_same_v<T, traced<bool>>;

/// Whether 0 <= `wanted` < `extent`. Where it is not, whatever depends on this raises `kind`.
constexpr traced<bool> is_within(fault_kind kind, const traced<index>& wanted,
                                 const traced<index>& extent, const traced<index>& element) {
  return record_with<traced<bool>>(op::check_index, static_cast<std::uint64_t>(kind), wanted,
                                   extent, element);
}

}  // namespace dotcast::detail
