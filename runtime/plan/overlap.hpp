// Decides whether writing one array can change what is read from another.
#pragma once

#include <span>

#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

/// Exact, unless the search would take too long; then true.
bool may_share_memory(const operand& a, const operand& b);

/// Whether different positions may name one element, as in a stretched view.
bool repeats_elements(const layout_view& layout);

/// False if each element of `output` is read, if at all, only to compute that same element.
bool needs_temporary(std::span<const operand> inputs, const operand& output);

}  // namespace dotcast::detail
