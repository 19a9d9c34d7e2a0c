// A flattened expression, as the compiled runtime sees it.
#pragma once

#include <cstdint>
#include <span>

#include "dotcast/runtime/core/dtype.hpp"
#include "dotcast/runtime/core/layout.hpp"
#include "dotcast/runtime/device/buffer.hpp"

namespace dotcast::detail {

/// Arrays in one kernel, read or written. A kernel's parameters hold the strides of each.
inline constexpr int max_operands = 96;

/// The version of an operand that dc::live has freed from the check.
inline constexpr std::uint64_t any_version = ~std::uint64_t{0};

/// Writes the elements at `offset`, `offset + step`, ... on the CPU.
using generate_function = void (*)(const void* reader, const void* data, index offset, index step,
                                   int count, void* out);

struct ghost_cells;
struct remap;

/// An array that a kernel reads or writes, or a generator, whose offsets are mere numbers.
struct operand {
  // g++ would clear an aggregate first, which takes a quarter of a small broadcast's time.
  operand(element_type of_element, const layout_view& positions, buffer* memory = nullptr,
          std::uint64_t seen_version = any_version)
      : element(of_element), layout(positions), storage(memory), version(seen_version) {}

  element_type element;
  layout_view layout;
  /// Null for a generator.
  buffer* storage;
  std::uint64_t version;
  /// Set if elements are computed from their offsets rather than found at them.
  generate_function generate = nullptr;
  const void* reader = nullptr;
  /// Set for readers that can be compared.
  bool (*are_equal)(const void* reader, const void* other) = nullptr;
  /// Set for a reader that crosses a boundary. Makes `self` the source, and gives the way there.
  const remap& (*peel)(operand& self) = nullptr;
  /// Set if such a reader ends in memory. Gives `count` neighbours where they lie, if they do.
  const void* (*find_in_place)(const operand& self, index offset, int count) = nullptr;
  /// Set for a halo, which reads these too.
  ghost_cells* ghosts = nullptr;
  /// Whether the program reads it at offsets of its own, rather than element by element.
  bool is_table = false;
  /// Whether neighbours come cheaper together, as from memory or from one random block.
  bool has_packets = true;
  /// See `steady_reader`.
  bool is_steady = false;

  operand as_table() const {
    operand table = *this;
    table.is_table = true;
    return table;
  }
  bool is_plain_memory() const { return generate == nullptr; }
  bool moves_memory() const { return is_plain_memory() || (peel != nullptr && storage != nullptr); }
  std::byte* data() const { return storage == nullptr ? nullptr : storage->data(); }
};

/// The first of `inputs` that has the same elements in the same places as `inputs[input]`.
std::size_t first_use(std::span<const operand> inputs, std::size_t input);

/// Elements that the CPU computes at a time.
inline constexpr int block_size = 256;

/// Elements side by side; or with a `step` of 0, a block of copies that serves any number of them.
struct run_input {
  const void* data;
  index step;

  template <class T>
  const T* from(index first) const {
    return static_cast<const T*>(data) + first * step;
  }
};

/// Computes `count` results that lie side by side. An output may be an input as well.
using run_function = void (*)(const void* code, const run_input* inputs, void* const* outputs,
                              index count);

/// Gives the elements that an engine stores, reduces, scans or counts.
struct producer {
  const char* name;
  shape_view shape;
  /// Those that are read element by element.
  std::span<const operand> inputs;
  /// The inputs, and then the tables, which are read at computed offsets.
  std::span<const operand> reads;
  std::span<const element_type> results;
  /// The `fused` object: the first argument of `on_cpu` and of every kernel.
  const void* code;
  run_function on_cpu;
  /// Rough instructions for one element.
  int cost;
  /// Whether the function can fault or print.
  bool has_effects;
  /// Whether the only result is the only input, unchanged.
  bool is_identity = false;
  /// The code without its remaps, if it has any and can run in pieces.
  const void* code_for_pieces = nullptr;
};

/// Each stretched element counts once.
double bytes_read_by(const producer& source);

/// Refuses an array that has elements, but no memory.
void check_has_memory(const char* operation, const buffer* storage, shape_view shape);

/// Refuses stale operands and mixed devices, and gives the device that `inputs` and `outputs` are
/// on. Generators alone are on none, and then `otherwise` is asked.
device device_of_operands(const char* operation, std::span<const operand> inputs,
                          std::span<const operand> outputs, device (*otherwise)());

/// Waits for the ghost cells of any halos.
void await_ghosts(std::span<const operand> inputs);

/// Does both. Only a map can do without the second, and work while ghost cells are on their way.
device common_device(const char* operation, std::span<const operand> inputs,
                     std::span<const operand> outputs, device (*otherwise)());

}  // namespace dotcast::detail
