#include "dotcast/runtime/cpu/blocks.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/math/op.hpp"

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

bool is_transposed(const site& at) {
  return at.row_stride != 0 && std::abs(at.row_stride) < std::abs(at.column_stride);
}

void copy_rectangle(std::byte* to, site at, const std::byte* from, site source, int columns,
                    int rows, int element_size) {
  // Each cache line is used up at once, because a power-of-two stride would evict it.
  if (rows > 1 && (is_transposed(at) || is_transposed(source))) {
    std::swap(columns, rows);
    std::swap(at.column_stride, at.row_stride);
    std::swap(source.column_stride, source.row_stride);
  }
  with_size(element_size, [&](auto size) {
    for (int row = 0; row < rows; ++row) {
      copy_run(to + (at.offset + row * at.row_stride) * size, at.column_stride,
               from + (source.offset + row * source.row_stride) * size, source.column_stride,
               columns, size);
    }
  });
}

}  // namespace

index task_size_for(const producer& source) {
  constexpr int direct_call_cost = row_of(op::call).cost;
  const auto cost = static_cast<unsigned>(std::clamp(source.cost, 16, direct_call_cost));
  return std::bit_floor(unsigned{block_size} * direct_call_cost / cost);
}

block_runner::block_runner(const producer& source, std::span<std::byte* const> outputs)
    : source_(source),
      input_count_(static_cast<int>(source.inputs.size())),
      port_count_(input_count_ + static_cast<int>(outputs.size())) {
  port* next = ports_;
  for (std::size_t i = 0; i < source.inputs.size(); ++i) {
    const operand& input = source.inputs[i];
    *next++ = {
        input.data(), nullptr, input.element.size, static_cast<int>(first_use(source.inputs, i)),
        {},           {}};
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    *next++ = {outputs[i], nullptr, source.results[i].size, input_count_ + static_cast<int>(i),
               {},         {}};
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
  if (is_each_row_a_run(sites) && (columns >= block_size / 2 || rows == 1)) {
    for (index row = 0; row < rows; ++row) run_row(sites, row, columns);
    return;
  }
  const bool is_tiled = rows > 1 && std::any_of(sites, sites + port_count_, is_transposed);
  const int width = static_cast<int>(std::min<index>(columns, is_tiled ? tile_side : block_size));
  int height = block_size / width;
  if (height > most_lanes) height -= height % most_lanes;
  for (index row = 0; row < rows; row += height) {
    for (index column = 0; column < columns; column += width) {
      run_block(sites, column, row,
                {static_cast<int>(std::min<index>(width, columns - column)),
                 static_cast<int>(std::min<index>(height, rows - row))});
    }
  }
}

bool block_runner::is_each_row_a_run(const site* sites) const {
  for (int p = 0; p < port_count_; ++p) {
    const index stride = sites[p].column_stride;
    if (!(stride == 0 && p < input_count_) && !(stride == 1 && is_memory(p))) return false;
  }
  return true;
}

void block_runner::run_row(const site* sites, index row, index columns) {
  run_input inputs[max_operands];
  void* outputs[max_operands];
  for (int p = 0; p < port_count_; ++p) {
    const site at{sites[p].offset + row * sites[p].row_stride, sites[p].column_stride, 0};
    if (at.column_stride == 0)
      stage_input(p, at, {static_cast<int>(std::min<index>(columns, block_size)), 1});
    std::byte* const first = at.column_stride == 0 ? ports_[p].stage : ports_[p].at(at.offset);
    if (p < input_count_) {
      inputs[p] = {first, at.column_stride};
    } else {
      outputs[p - input_count_] = first;
    }
  }
  source_.on_cpu(source_.code, inputs, outputs, columns);
}

void block_runner::run_block(const site* sites, index column, index row, rectangle block) {
  const auto place = [&](int p) {
    site at = sites[p];
    at.offset += column * at.column_stride + row * at.row_stride;
    return at;
  };

  run_input inputs[max_operands];
  void* outputs[max_operands];
  for (int p = 0; p < port_count_; ++p) {
    if (ports_[p].first_use < p) {
      inputs[p] = inputs[ports_[p].first_use];
      continue;
    }
    const site at = place(p);
    const bool is_one_run =
        at.column_stride == 1 && (block.rows == 1 || at.row_stride == block.columns);
    if (is_one_run && !is_memory(p) && source_.inputs[p].find_in_place != nullptr) {
      const operand& input = source_.inputs[p];
      inputs[p] = {input.find_in_place(input, at.offset, block.columns * block.rows), 1};
      if (inputs[p].data != nullptr) continue;
    }
    const bool is_in_place = is_one_run && is_memory(p);
    std::byte* const first = is_in_place ? ports_[p].at(at.offset) : ports_[p].stage;
    if (p < input_count_) {
      if (!is_in_place) stage_input(p, at, block);
      inputs[p] = {first, 1};
    } else {
      outputs[p - input_count_] = first;
    }
  }
  source_.on_cpu(source_.code, inputs, outputs, index{block.columns} * block.rows);
  for (int p = input_count_; p < port_count_; ++p) {
    if (outputs[p - input_count_] != ports_[p].stage) continue;
    copy_rectangle(ports_[p].data, place(p), ports_[p].stage, {0, 1, block.columns}, block.columns,
                   block.rows, ports_[p].size);
  }
}

void block_runner::stage_input(int input, site from, rectangle block) {
  port& to = ports_[input];
  if (to.staged_from == from && to.staged.columns == block.columns && to.staged.rows == block.rows)
    return;
  to.staged_from = from;
  to.staged = block;

  const operand& array = source_.inputs[input];
  if (from == nowhere) {
    std::memset(to.stage, 0, static_cast<std::size_t>(block.columns) * block.rows * to.size);
  } else if (array.is_plain_memory()) {
    copy_rectangle(to.stage, {0, 1, block.columns}, to.data, from, block.columns, block.rows,
                   to.size);
  } else {
    if (from.row_stride == from.column_stride * block.columns)
      block = {block.columns * block.rows, 1};
    for (index row = 0; row < block.rows; ++row) {
      array.generate(array.reader, to.data, from.offset + row * from.row_stride, from.column_stride,
                     block.columns, to.stage + row * block.columns * to.size);
    }
  }
}

}  // namespace dotcast::detail
