#include "dotcast/runtime/cpu/rectangles.hpp"

#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/cpu/shuffles.hpp"

namespace dotcast::detail {
namespace {

/// Calls `action` with `size` as a constant if it is a common one, so that memcpy is one move.
template <class Action>
void with_size(int size, Action action) {
  switch (size) {
    case 1: return action(std::integral_constant<index, 1>{});
    case 2: return action(std::integral_constant<index, 2>{});
    case 4: return action(std::integral_constant<index, 4>{});
    case 8: return action(std::integral_constant<index, 8>{});
    case 12: return action(std::integral_constant<index, 12>{});
    case 16: return action(std::integral_constant<index, 16>{});
    default: return action(index{size});
  }
}

template <class Size>
concept fits_a_lane = Size::value <= 8;

template <class Size>
void copy_run(std::byte* __restrict to, index to_stride, const std::byte* __restrict from,
              index from_stride, index count, Size size) {
  if (to_stride == 1 && from_stride == 1) {
    std::memcpy(to, from, static_cast<std::size_t>(count * size));
    return;
  }
  if constexpr (fits_a_lane<Size>) {
    if (to_stride == 1 && std::abs(from_stride) <= max_packed_stride &&
        count * size >= shuffle_bytes) {
      const auto& of_size = active_kernels().pack_strided[std::countr_zero(unsigned{Size::value})];
      return of_size[max_packed_stride + from_stride](to, from, count);
    }
  }
#pragma GCC unroll 4
  for (index i = 0; i < count; ++i)
    std::memcpy(to + i * to_stride * size, from + i * from_stride * size, size);
}

/// The target's rows are contiguous, and the source's columns. The last squares may overlap others.
template <int Size>
void transpose_squares(std::byte* to, index row_bytes, const std::byte* from, index column_bytes,
                       index columns, index rows) {
  constexpr int side = shuffle_bytes / Size;
  // The hardware does not foresee runs so short and so far apart.
  constexpr index columns_ahead = 16;
  for (index next_column = 0; next_column < columns; next_column += side) {
    const index column = std::min(next_column, columns - side);
    for (index next_row = 0; next_row < rows; next_row += side) {
      const index row = std::min(next_row, rows - side);
      const std::byte* const corner = from + column * column_bytes + row * Size;
      if (row * Size % cache_line_bytes == 0 && column + columns_ahead < columns) {
        for (int k = 0; k < side; ++k)
          __builtin_prefetch(corner + (columns_ahead + k) * column_bytes);
      }
      transpose_square<Size>(to + row * row_bytes + column * Size, row_bytes, corner, column_bytes);
    }
  }
}

struct rectangle_copy {
  std::byte* to;
  site target;
  const std::byte* from;
  site source;
  index columns, rows;

  void exchange_axes() {
    std::swap(columns, rows);
    std::swap(target.column_stride, target.row_stride);
    std::swap(source.column_stride, source.row_stride);
  }

  rectangle_copy below(index row) const {
    return {to, target.from(0, row), from, source.from(0, row), columns, rows - row};
  }

  /// Whether runs had better go down: to be longer, or to use up each cache line at once, because a
  /// power-of-two stride would evict it.
  bool prefers_columns(int size) const {
    const bool are_rows_whole = target.column_stride == 1 && source.column_stride == 1;
    if (columns < (are_rows_whole ? 5 : 8)) return rows > columns;
    return rows >= 8 && (target.is_transposed(size) || source.is_transposed(size));
  }

  template <class Size>
  void by_runs(Size size) {
    if (prefers_columns(static_cast<int>(size))) exchange_axes();
    for (index row = 0; row < rows; ++row) {
      copy_run(to + target.from(0, row).offset * size, target.column_stride,
               from + source.from(0, row).offset * size, source.column_stride, columns, size);
    }
  }

  /// Whether the source's rows fit a vector, and only lack their gaps in the target.
  bool closes_gaps(index size) const {
    return target.column_stride == 1 && source.column_stride == 1 && target.row_stride == columns &&
           source.row_stride > columns && columns * size <= shuffle_bytes && rows >= most_lanes;
  }

  bool turns_squares(index side) const {
    // Two lanes are too few to beat the packing of each row.
    const index least_stride = side == 2 ? max_packed_stride / 2 : 1;
    return target.column_stride == 1 && source.row_stride == 1 &&
           std::abs(source.column_stride) > least_stride && columns >= side && rows >= side;
  }

  template <class Size>
  [[gnu::noinline]] void run(Size size) {
    if (target.column_stride != 1 && target.row_stride == 1) exchange_axes();
    std::byte* const first_target = to + target.offset * size;
    const std::byte* const first_source = from + source.offset * size;
    if constexpr (fits_a_lane<Size>) {
      if (turns_squares(shuffle_bytes / Size::value)) {
        return transpose_squares<Size::value>(first_target, target.row_stride * size, first_source,
                                              source.column_stride * size, columns, rows);
      }
    }
    const index packed = closes_gaps(size)
                             ? active_kernels().pack_rows(first_target, first_source,
                                                          static_cast<int>(columns * size),
                                                          source.row_stride * size, rows)
                             : 0;
    if (packed < rows) below(packed).by_runs(size);
  }
};

}  // namespace

void copy_rectangle(std::byte* to, site target, const std::byte* from, site source, index columns,
                    index rows, int element_size) {
  if (rows > 1) {
    return with_size(element_size, [&](auto size) {
      rectangle_copy{to, target, from, source, columns, rows}.run(size);
    });
  }
  with_size(element_size, [&](auto size) {
    copy_run(to + target.offset * size, target.column_stride, from + source.offset * size,
             source.column_stride, columns, size);
  });
}

}  // namespace dotcast::detail
