// Numbers and their types as text.
#pragma once

#include <cstring>
#include <string>

#include "dotcast/runtime/core/dtype.hpp"

namespace dotcast::detail {

template <class T>
T read_as(const void* number) {
  T value;
  std::memcpy(static_cast<void*>(&value), number, sizeof(T));
  return value;
}

/// The shortest text that reads back as the same number.
std::string format_number(dtype type, const void* number);

std::string join_complex(const std::string& real, const std::string& imag);

/// "float", "complex<double>" or "struct".
std::string name_of(element_type element);

}  // namespace dotcast::detail
