// What a GPU's kernels are compiled for: how many elements a thread takes, and in how many
// registers. These follow from the program alone. The choices that depend on shapes are in
// gpu_plans.hpp.
#pragma once

#include <algorithm>

#include "dotcast/runtime/core/index.hpp"

namespace dotcast::detail {

/// A thread takes `count` packets of `width` elements at a time.
struct packet_shape {
  int width = 1;
  int count = 1;
  int elements() const { return width * count; }
};

/// Whether a function has a loop that is copied for each step of a batch.
template <class Function>
concept runs_in_batches = Function::has_batches;

struct program_profile {
  int cost, length, inputs;
  bool reads_memory;
  bool has_batches = false;
  bool computes_inputs = false;
  /// The size of the largest element that moves in packets, or 0.
  std::size_t widest = 0;

  /// The same, once elements of these sizes move in packets too.
  constexpr program_profile moving(std::initializer_list<std::size_t> sizes) const {
    program_profile wider = *this;
    for (const std::size_t size : sizes) {
      wider.widest = std::max(wider.widest, size == 0 || std::has_single_bit(size) ? size : 16);
    }
    return wider;
  }
};

/// Blocks that must fit a multiprocessor together, to hide the wait for memory. That limits
/// registers to 64, which a large function would overflow. Batches would take all that they got.
constexpr int resident_blocks_for(program_profile program) {
  if ((program.has_batches || program.computes_inputs) && program.length <= 400) return 2;
  return program.reads_memory && program.inputs <= 6 && program.cost <= 200 ? 4 : 1;
}

/// About `elements` elements, in packets of up to 16 bytes. Each element is another copy of the
/// program, so a long or direct function gets few: it has enough to do while memory answers.
constexpr packet_shape packets_for(program_profile program, int elements, int most_width = 16) {
  const int fitting = program.widest == 0 ? 4 : static_cast<int>(16 / program.widest);
  const int width =
      program.length > 400 || program.has_batches ? 1 : std::clamp(fitting, 1, most_width);
  if (program.cost > 200) elements = program.computes_inputs && program.length <= 400 ? 4 : 1;
  return {width, std::max(elements / width, 1)};
}

/// With no memory to wait for, what a thread spends on starting shows.
constexpr packet_shape contiguous_packets(program_profile program) {
  return packets_for(program, program.cost > 80 && !program.reads_memory ? 8 : 4);
}

constexpr packet_shape strided_packets(program_profile program) {
  return packets_for(program, program.cost > 40 || program.inputs > 8 ? 4 : 8);
}

/// Up to 16 elements, in at most four packets; fewer where many inputs fill the registers.
constexpr packet_shape fold_packets(program_profile program, int most_elements = 16) {
  const int elements = std::min(program.inputs <= 2 ? 16 : 8, most_elements);
  const packet_shape packets = packets_for(program, elements, std::min(most_elements, 16));
  return {packets.width, std::min(packets.count, 4)};
}

/// A fragment of small elements has too few bytes in flight to hide the wait for memory.
DOTCAST_INLINE constexpr bool prefetches_in_folds(program_profile program) {
  return program.reads_memory && program.widest <= 2;
}

/// A thread of a pass over rows and columns keeps a state for each of its columns.
constexpr packet_shape crossed_packets(program_profile program, std::size_t state_bytes) {
  return fold_packets(program, state_bytes <= 24 ? 8 : 4);
}

constexpr int resident_crossed_blocks(program_profile program, std::size_t state_bytes) {
  return std::min(resident_blocks_for(program), state_bytes <= 8 ? 4 : 2);
}

/// The elements that a thread of a row program takes at a time.
constexpr int row_batch(program_profile program) {
  return program.cost > 200 ? 1 : program.inputs * program.widest <= 16 ? 8 : 4;
}

/// Tiles leave little of the L1 cache, so a spilled register costs more than a lost block.
constexpr int resident_row_blocks(program_profile program) { return program.cost > 200 ? 2 : 3; }

/// The values of one line in a thread's tile, whose states take up to 32 registers, or half as many
/// beside many other inputs.
constexpr packet_shape tile_packets(program_profile program, std::size_t state_bytes) {
  const int width = packets_for(program, 4, 4).width;
  return {width, (state_bytes <= 4 && program.inputs <= 3 ? 8 : 4) / width};
}

/// The pairs that a thread takes at a time, whose inputs take up to 64 registers.
constexpr int pair_run(std::size_t input_bytes) {
  return input_bytes <= 32 ? 8 : input_bytes <= 64 ? 4 : 2;
}

/// A thread that runs down whole lines takes four of them, or more if their elements are so small
/// that finding them would cost more than loading them.
constexpr packet_shape line_packets(program_profile program, std::size_t state_bytes,
                                    std::size_t result_bytes) {
  const bool is_light = program.cost <= 20;
  const int lines = is_light && program.widest <= 2 && state_bytes <= 8 ? 8 : 4;
  return packets_for(program.moving({result_bytes}), lines, is_light && state_bytes <= 4 ? 16 : 4);
}

}  // namespace dotcast::detail
