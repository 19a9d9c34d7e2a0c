// Reads and writes NumPy's .npy files.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

/// The file's elements as `wanted`, in row-major order on `where`. `shape` gives the rank that is
/// expected, and receives the lengths.
std::shared_ptr<buffer> load_npy(const std::string& path, element_type wanted,
                                 std::span<index> shape, device where);

void save_npy(const std::string& path, const operand& array);

}  // namespace dotcast::detail
