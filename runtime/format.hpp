// Numbers and arrays as text.
#pragma once

#include <iosfwd>
#include <string>

#include "dotcast/runtime/work.hpp"

namespace dotcast::detail {

/// The shortest text that reads back as the same number.
std::string format_number(dtype type, const void* number);

std::string join_complex(const std::string& real, const std::string& imag);

/// "float", "complex<double>" or "struct".
std::string name_of(element_type element);

/// Writes nested brackets, with the stream's precision. A large array shows only its corners.
void write_array(std::ostream& out, const operand& array);

}  // namespace dotcast::detail
