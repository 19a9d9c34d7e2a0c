// The CPU's engine of row programs: it runs all their stages on one slab of lines, then on the
// next.
#pragma once

#include "dotcast/runtime/engines/graph_values.hpp"

namespace dotcast::detail {

/// Allocates the result, which is the last of `stages`, and has `run_slab` fill each part of it.
/// Declines a call that is not on the CPU, or is one slab.
bool try_in_slabs(graph_values& values, const graph_view& graph, std::span<const placement> stages,
                  std::size_t element_size, void (*run_slab)(graph_values& slab));

}  // namespace dotcast::detail
