// The header of a .npy file: a Python dictionary that gives the type, order and shape.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dotcast/runtime/core/dtype.hpp"
#include "dotcast/runtime/core/shape.hpp"

namespace dotcast::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// No numeric array needs a longer header.
inline constexpr std::size_t max_npy_header = std::size_t{1} << 16;

struct npy_header {
  element_type element{};
  bool is_big_endian = false;
  bool is_fortran_order = false;
  std::vector<index> shape;
  /// Where the elements start in the file.
  std::size_t data_offset = 0;
};

/// `start` is the start of the file, up to `max_npy_header` bytes. Throws io_error with the cause.
npy_header parse_npy_header(std::string_view start);

/// All that precedes the elements of a row-major, little-endian array.
std::string format_npy_header(element_type element, shape_view shape);

}  // namespace dotcast::detail
