#include "dotcast/runtime/cpu/blocks.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <type_traits>

namespace dotcast::detail {
namespace {

/// A side of a transposed block: a cache line of floats.
constexpr int tile_side = 16;

/// Calls `action` with `size` as a constant if it is a common one, so that memcpy is one move.
template <class Action>
void with_size(int size, Action action) {
  switch (size) {
    case 1: return action(std::integral_constant<index, 1>{});
    case 2: return action(std::integral_constant<index, 2>{});
    case 4: return action(std::integral_constant<index, 4>{});
    case 8: return action(std::integral_constant<index, 8>{});
    case 16: return action(std::integral_constant<index, 16>{});
    default: return action(index{size});
  }
}

template <class Size>
void copy_run(std::byte* __restrict to, index to_stride, const std::byte* __restrict from,
              index from_stride, int count, Size size) {
  if (to_stride == 1 && from_stride == 1 && count == tile_side) {
    std::memcpy(to, from, tile_side * size);
  } else if (to_stride == 1 && from_stride == 1 && count > 4) {
    std::memcpy(to, from, static_cast<std::size_t>(count * size));
  } else if (to_stride == 1 && from_stride == 0) {
    for (int i = 0; i < count; ++i) std::memcpy(to + i * size, from, size);
  } else {
    for (int i = 0; i < count; ++i) {
      std::memcpy(to + i * to_stride * size, from + i * from_stride * size, size);
    }
  }
}

void copy_rectangle(std::byte* to, site at, const std::byte* from, site source, int columns,
                    int rows, int element_size) {
  with_size(element_size, [&](auto size) {
    for (int row = 0; row < rows; ++row) {
      copy_run(to + (at.offset + row * at.row_stride) * size, at.column_stride,
               from + (source.offset + row * source.row_stride) * size, source.column_stride,
               columns, size);
    }
  });
}

/// A block's math touches no array, so memory would idle through it unless asked for the next.
void prefetch_block(const void* current, int element_size) {
  constexpr int cache_line = 64;
  const int bytes = element_size * block_size;
  for (int byte = bytes; byte < 2 * bytes; byte += cache_line) {
    __builtin_prefetch(static_cast<const std::byte*>(current) + byte);
  }
}

bool is_transposed(const site& at) {
  return at.row_stride != 0 && std::abs(at.row_stride) < std::abs(at.column_stride);
}

}  // namespace

block_runner::block_runner(const work& job, std::span<std::byte* const> outputs)
    : job_(job), port_count_(static_cast<int>(job.inputs.size() + outputs.size())) {
  port* next = ports_;
  for (const operand& input : job.inputs)
    *next++ = {input.data(), nullptr, input.element.size, 0, {}};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    *next++ = {outputs[i], nullptr, job.results[i].size, 0, {}};
  }
  std::size_t bytes = 0;
  for (int p = 0; p < port_count_; ++p)
    bytes += static_cast<std::size_t>(ports_[p].size) * block_size;
  std::byte* stage = small_stages_;
  if (bytes > sizeof(small_stages_)) {
    large_stages_ = std::make_unique_for_overwrite<std::byte[]>(bytes + 64);
    stage = large_stages_.get() + 64 - reinterpret_cast<std::uintptr_t>(large_stages_.get()) % 64;
  }
  for (int p = 0; p < port_count_; ++p) {
    ports_[p].stage = stage;
    stage += index{ports_[p].size} * block_size;
  }
}

void block_runner::run(const site* sites, index columns, index rows) {
  const bool is_tiled = rows > 1 && std::any_of(sites, sites + port_count_, is_transposed);
  const int width = static_cast<int>(std::min<index>(columns, is_tiled ? tile_side : block_size));
  int height = rows == 1 ? 1 : block_size / width;
  if (height > block_multiple) height -= height % block_multiple;

  for (index row = 0; row < rows; row += height) {
    const int rows_here = static_cast<int>(std::min<index>(height, rows - row));
    const bool is_long = rows_here == 1 && columns >= block_size;
    for (index column = is_long ? run_in_place(sites, row, columns) : 0; column < columns;) {
      int columns_here = static_cast<int>(std::min<index>(width, columns - column));
      // Only the last few elements of a long row need padding, and so a stage.
      if (rows_here == 1 && columns_here > 2 * block_multiple) {
        columns_here -= columns_here % block_multiple;
      }
      run_block(sites, column, row, {columns_here, rows_here});
      column += columns_here;
    }
  }
}

index block_runner::run_in_place(const site* sites, index row, index columns) {
  const int input_count = static_cast<int>(job_.inputs.size());
  void* pointers[max_operands];
  bool is_any_staged = false;
  for (int p = 0; p < port_count_; ++p) {
    const site at{sites[p].offset + row * sites[p].row_stride, sites[p].column_stride, 0};
    if (p < input_count && at.column_stride == 0) {
      stage_input(p, at, {block_size, 1});
      pointers[p] = ports_[p].stage;
      is_any_staged = true;
    } else if (at.column_stride == 1 && (p >= input_count || job_.inputs[p].is_plain_memory())) {
      pointers[p] = ports_[p].data + at.offset * ports_[p].size;
    } else {
      return 0;
    }
  }
  const index whole = columns - columns % block_multiple;
  const index most = job_.takes_long_blocks && !is_any_staged ? index{1} << 20 : block_size;
  for (index done = 0; done < whole; done += most) {
    for (int p = 0; p < port_count_ && most == block_size; ++p) {
      if (sites[p].column_stride == 1) prefetch_block(pointers[p], ports_[p].size);
    }
    job_.block(job_.code, pointers, pointers + input_count,
               static_cast<int>(std::min(most, whole - done)));
    for (int p = 0; p < port_count_; ++p) {
      pointers[p] =
          static_cast<std::byte*>(pointers[p]) + most * sites[p].column_stride * ports_[p].size;
    }
  }
  return whole;
}

void block_runner::run_block(const site* sites, index column, index row, rectangle block) {
  const int count = block.columns * block.rows;
  const int input_count = static_cast<int>(job_.inputs.size());
  const auto place = [&](int p) {
    site at = sites[p];
    at.offset += column * at.column_stride + row * at.row_stride;
    return at;
  };

  void* pointers[max_operands];
  for (int p = 0; p < port_count_; ++p) {
    const site at = place(p);
    const bool is_input = p < input_count;
    const bool is_in_place = count % block_multiple == 0 && at.column_stride == 1 &&
                             (block.rows == 1 || at.row_stride == block.columns) &&
                             (!is_input || job_.inputs[p].is_plain_memory());
    pointers[p] = is_in_place ? ports_[p].data + at.offset * ports_[p].size : ports_[p].stage;
    if (is_input && !is_in_place) stage_input(p, at, block);
  }
  job_.block(job_.code, pointers, pointers + input_count, count);
  for (int p = input_count; p < port_count_; ++p) {
    if (pointers[p] != ports_[p].stage) continue;
    copy_rectangle(ports_[p].data, place(p), ports_[p].stage, {0, 1, block.columns}, block.columns,
                   block.rows, ports_[p].size);
  }
}

void block_runner::stage_input(int input, site from, rectangle block) {
  port& to = ports_[input];
  if (to.staged_offset == from.offset && to.staged.columns == block.columns &&
      to.staged.rows == block.rows) {
    return;
  }
  to.staged_offset = from.offset;
  to.staged = block;

  const operand& array = job_.inputs[input];
  const int count = block.columns * block.rows;
  if (array.is_plain_memory()) {
    copy_rectangle(to.stage, {0, 1, block.columns}, to.data, from, block.columns, block.rows,
                   to.size);
  } else {
    if (from.row_stride == from.column_stride * block.columns) block = {count, 1};
    for (index row = 0; row < block.rows; ++row) {
      array.generate(array.reader, to.data, from.offset + row * from.row_stride, from.column_stride,
                     block.columns, to.stage + row * block.columns * to.size);
    }
  }
  // Padding repeats the last element, so it can raise no error of its own.
  with_size(to.size, [&](auto size) {
    for (int i = count; i % block_multiple != 0; ++i)
      std::memcpy(to.stage + i * size, to.stage + (count - 1) * size, size);
  });
}

}  // namespace dotcast::detail
