// Copies a rectangle of elements from one layout to another.
#pragma once

#include <cstddef>
#include <cstdlib>

#include "dotcast/runtime/core/index.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"

namespace dotcast::detail {

/// Where an operand's part of a rectangle lies.
struct site {
  index offset, column_stride, row_stride;

  bool operator==(const site&) const = default;

  site from(index column, index row) const {
    return {offset + column * column_stride + row * row_stride, column_stride, row_stride};
  }

  /// Whether going along a row would use little of each cache line, and going down would use more.
  bool is_transposed(int element_size) const {
    return row_stride != 0 && std::abs(row_stride) < std::abs(column_stride) &&
           std::abs(column_stride) * element_size > cache_line_bytes / 2;
  }
};

/// The two must not overlap, nor be empty.
void copy_rectangle(std::byte* to, site target, const std::byte* from, site source, index columns,
                    index rows, int element_size);

}  // namespace dotcast::detail
