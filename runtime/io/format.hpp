// Arrays as text.
#pragma once

#include <iosfwd>

#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

/// Writes nested brackets, with the stream's precision. A large array shows only its corners.
void write_array(std::ostream& out, const operand& array);

void write_shape(std::ostream& out, shape_view shape);

}  // namespace dotcast::detail
