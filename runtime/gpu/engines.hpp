// Plans an operation for a GPU and launches its kernels.
#pragma once

#include "dotcast/runtime/fold.hpp"
#include "dotcast/runtime/map.hpp"

namespace dotcast::detail {

void map_on_gpu(const work& job, const map_kernels& kernels, std::span<const operand> outputs,
                device where);
void reduce_on_gpu(const work& job, const fold& how, device where);
void scan_on_gpu(const work& job, const fold& how, device where);
void tally_on_gpu(const work& job, const fold& how, const tally_shape& table, device where);

}  // namespace dotcast::detail
