// Computes every element of an expression into arrays.
#pragma once

#include <span>

#include "dotcast/runtime/work.hpp"

namespace dotcast::detail {

struct map_kernels {
  kernel_finder contiguous = nullptr;
  kernel_finder strided = nullptr;
  packet_shape contiguous_packets;
  packet_shape strided_packets;

  bool exist() const { return contiguous != nullptr; }
};

/// Writes to new arrays, which nothing overlaps.
void run_map(const work& job, const map_kernels& kernels, std::span<const operand> outputs,
             device where);

/// Writes to a user's arrays, as if all reads came before all writes.
void run_assignment(const work& job, const map_kernels& kernels, std::span<const operand> outputs);

/// Copies between arrays of one shape and type on one device, which do not overlap.
void copy_elements(const operand& from, const operand& to);

/// Waits, and copies an array to the host in row-major order.
void copy_to_host(const char* operation, const operand& from, void* to);

/// The elements of an array in new row-major memory on `where`.
std::shared_ptr<buffer> copy_to_device(const operand& from, device where);

}  // namespace dotcast::detail
