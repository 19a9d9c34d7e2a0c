// How the threads of a kernel share a map that is cut into pieces.
//
// A block has a tile of threads. Each thread finds its piece on every axis once, and then takes a
// run of elements along one axis. On that axis the pieces start on whole tiles, so no run meets
// two.
#pragma once

#include "dotcast/runtime/core/fast_divisor.hpp"
#include "dotcast/runtime/device/kernel.hpp"
#include "dotcast/runtime/plan/tuning.hpp"

namespace dotcast::detail {

inline constexpr int max_grid_axes = 4;
inline constexpr int max_grid_pieces = 32;
inline constexpr int max_grid_operands = 64;

struct grid_axis {
  /// A block's tile is its number, over `blocks_below`, modulo `tiles`.
  fast_divisor<int> blocks_below, tiles;
  /// The coordinates of a tile, and the bits of a thread's number that give its first there.
  int tile, thread_shift, thread_bits;
  int first_piece, last_piece;
};

struct grid_piece {
  int first, end;
  /// A bit for each operand that lies beyond an open boundary.
  std::uint64_t absent;
};

struct piece_grid {
  int rank;
  /// The axis of the runs comes first.
  grid_axis axes[max_grid_axes];
  grid_piece pieces[max_grid_pieces];
  /// A block has the L2 cache fetch these operands for the one that is `blocks_ahead`.
  std::uint8_t prefetched[max_grid_operands];
  int prefetched_count, blocks_ahead;
  /// log2 of the threads whose elements share a sector. One asks for them all.
  int sector_bits;
};

/// A `piece_term`, in the grid's coordinates. For memory it counts bytes, and gives an address.
struct grid_term {
  index origin, stride;

  DOTCAST_KERNEL_PART index at(int coordinate) const {
    return origin + stride * static_cast<unsigned>(coordinate);
  }
};

/// The pieces that a kernel has room for. A launch takes longer for each.
DOTCAST_INLINE constexpr int piece_capacity(int operands) {
  const int wanted = operands + 10 < max_grid_pieces ? operands + 10 : max_grid_pieces;
  return wanted * operands <= 1024 ? wanted : 1024 / operands;
}

struct piece_tuning {
  /// The elements that a thread loads at a time.
  int batch;
  int resident_blocks;
};

/// `arrays` are read or written. Each takes registers for its address and its batch.
constexpr piece_tuning tune_pieces(program_profile program, int arrays) {
  const std::size_t bytes = arrays * std::max<std::size_t>(program.widest, 4);
  const int batch = program.cost > 200                ? 1
                    : bytes > 64                      ? 2
                    : bytes > 36 || program.cost > 60 ? 4
                                                      : 8;
  return {batch, bytes > 100 || program.cost > 200 ? 1 : bytes > 28 ? 2 : 3};
}

/// One operand, along a thread's run.
struct run_cursor {
  index next;
  int jump;
};

struct run_extent {
  /// Not positive for a thread that hangs over the end of a piece.
  int count;
  std::uint64_t absent;
};

/// Calls `use(k, piece, coordinate)` with the piece of each axis k that a thread lies in.
template <class Use>
DOTCAST_KERNEL_PART run_extent visit_pieces(const piece_grid& grid, int block, int thread,
                                            const Use& use) {
  run_extent run{};
  DOTCAST_UNROLL
  for (int k = 0; k < max_grid_axes; ++k) {
    if (k > 0 && k >= grid.rank) break;
    const grid_axis& axis = grid.axes[k];
    const int tile = axis.tiles.divide(axis.blocks_below.divide(block).quotient).remainder;
    const int coordinate =
        tile * axis.tile + (thread >> axis.thread_shift & ((1 << axis.thread_bits) - 1));
    int number = axis.first_piece;
    DOTCAST_NO_UNROLL
    for (int next = number + 1; next <= axis.last_piece; ++next)
      number += coordinate >= grid.pieces[next].first ? 1 : 0;
    const grid_piece& piece = grid.pieces[number];
    const int end = piece.end < (tile + 1) * axis.tile ? piece.end : (tile + 1) * axis.tile;
    if (k == 0) run.count = ((end - coordinate - 1) >> axis.thread_bits) + 1;
    if (coordinate >= end) run.count = 0;
    run.absent |= piece.absent;
    use(k, number, coordinate);
  }
  return run;
}

}  // namespace dotcast::detail
