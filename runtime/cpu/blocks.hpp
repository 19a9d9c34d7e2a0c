// Feeds a function rectangles of any layout, a block at a time. Operands that are contiguous are
// used where they lie; the others pass through a stage in the L1 cache.
#pragma once

#include <cstddef>
#include <memory>

#include "dotcast/runtime/cpu/rectangles.hpp"
#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

/// The site of an input beyond an open boundary. It gives zeros.
inline constexpr site nowhere{INT64_MIN, 0, 0};

/// Elements that take a few microseconds, or one block of a direct function, which may take any
/// time.
index task_size_for(const producer& source);

/// The most of a transposed input that is turned at a time. It stays in the L2 cache.
inline constexpr index turned_columns = 256, turned_rows = 64;

class block_runner {
 public:
  block_runner(const producer& source, std::span<std::byte* const> outputs);

  /// `sites` has the inputs, then the outputs.
  void run(const site* sites, index columns, index rows);

 private:
  struct rectangle {
    int columns, rows;
  };

  struct port {
    std::byte* data;
    std::byte* stage;
    int size;
    /// The first port with the same elements, whose stage serves this one too.
    int first_use;
    /// What an input's stage holds, so that a stretched one is not staged again.
    site staged_from;
    rectangle staged;

    std::byte* at(index offset) const { return data + offset * size; }
  };

  bool is_memory(int p) const { return p >= input_count_ || source_.inputs[p].is_plain_memory(); }
  bool is_transposed(const site* sites, int p) const {
    return is_memory(p) && sites[p].is_transposed(ports_[p].size);
  }
  void run_turned(const site* sites, index column, index row, rectangle tile);
  void run_as_it_lies(const site* sites, index columns, index rows);
  /// Whether every operand is contiguous or constant along a row.
  bool is_each_row_a_run(const site* sites) const;
  void run_row(const site* sites, index row, index columns);
  void run_block(const site* sites, index column, index row, rectangle block);
  void stage_input(int input, site from, rectangle block);

  const producer& source_;
  int input_count_, port_count_;
  /// The elements that a stage holds.
  int stage_size_ = block_size;
  port ports_[max_operands];
  std::unique_ptr<std::byte[]> large_stages_, turned_tiles_;
  alignas(64) std::byte small_stages_[16 << 10];
};

}  // namespace dotcast::detail
