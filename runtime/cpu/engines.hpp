// Runs an operation on the CPU.
#pragma once

#include "dotcast/runtime/fold.hpp"

namespace dotcast::detail {

void map_on_cpu(const work& job, std::span<const operand> outputs);

/// Lines are split by their shape alone, so results do not depend on the number of threads.
void fold_on_cpu(const work& job, const fold& how);

}  // namespace dotcast::detail
