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

/// The target's rows are contiguous, and the source's columns. Both lengths are whole squares.
template <int Size>
void transpose_squares(std::byte* to, index row_bytes, const std::byte* from, index column_bytes,
                       index columns, index rows) {
  constexpr int side = shuffle_bytes / Size;
  // The hardware does not foresee runs so short and so far apart.
  constexpr index columns_ahead = 16;
  for (index column = 0; column < columns; column += side) {
    for (index row = 0; row < rows; row += side) {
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

  rectangle_copy part(index column, index row, index width, index height) const {
    return {to, target.from(column, row), from, source.from(column, row), width, height};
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
    if (columns == 0) return;
    if (prefers_columns(static_cast<int>(size))) exchange_axes();
    for (index row = 0; row < rows; ++row) {
      copy_run(to + target.from(0, row).offset * size, target.column_stride,
               from + source.from(0, row).offset * size, source.column_stride, columns, size);
    }
  }

  template <class Size>
  [[gnu::noinline]] void run(Size size) {
    if (target.column_stride != 1 && target.row_stride == 1) exchange_axes();
    if constexpr (fits_a_lane<Size>) {
      constexpr index side = shuffle_bytes / Size::value;
      const index width = columns - columns % side;
      const index height = rows - rows % side;
      if (target.column_stride == 1 && source.row_stride == 1 &&
          std::abs(source.column_stride) > 1 && width > 0 && height > 0) {
        transpose_squares<Size::value>(to + target.offset * size, target.row_stride * size,
                                       from + source.offset * size, source.column_stride * size,
                                       width, height);
        part(width, 0, columns - width, height).by_runs(size);
        return part(0, height, columns, rows - height).by_runs(size);
      }
    }
    by_runs(size);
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
