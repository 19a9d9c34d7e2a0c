// Where each element lies: an offset, and a length and a stride for each axis, in elements.
#pragma once

#include <span>

#include "dotcast/runtime/core/shape.hpp"

namespace dotcast::detail {

/// A layout of any rank, for compiled code.
struct layout_view {
  shape_view shape;
  std::span<const index> strides;
  index offset = 0;

  /// The stride along `axis` once stretched: 0 where the axis is missing or has one element.
  constexpr index stride(std::size_t axis) const {
    return length_of(shape, axis) == 1 ? 0 : strides[axis];
  }
};

template <int Rank>
struct layout {
  static_assert(Rank >= 0 && Rank <= max_rank, "dotcast: arrays have 0 to 8 axes.");

  shape_t<Rank> shape{};
  shape_t<Rank> strides{};
  index offset = 0;

  constexpr operator layout_view() const { return {shape, strides, offset}; }
};

constexpr void fill_row_major(shape_view shape, std::span<index> strides) {
  index stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (shape[axis] > 0) stride *= shape[axis];
  }
}

template <std::size_t Rank>
constexpr layout<Rank> row_major(const std::array<index, Rank>& shape) {
  layout<Rank> dense{shape};
  fill_row_major(shape, dense.strides);
  return dense;
}

template <std::size_t Rank>
constexpr layout<Rank> stretch(const layout_view& from, const std::array<index, Rank>& shape) {
  layout<Rank> stretched{shape, {}, from.offset};
  for (std::size_t axis = 0; axis != Rank; ++axis) stretched.strides[axis] = from.stride(axis);
  return stretched;
}

constexpr bool is_row_major(const layout_view& of) {
  index expected = 1;
  for (std::size_t axis = of.shape.size(); axis-- > 0;) {
    if (of.shape[axis] != 1 && of.strides[axis] != expected) return false;
    expected *= of.shape[axis];
  }
  return true;
}

/// A position on an axis whose length is not known yet.
struct bound {
  index value;
  bool from_end;

  DOTCAST_INLINE constexpr index on(index length) const {
    return from_end ? length + value : value;
  }
};

/// What a view takes from one axis.
struct selector {
  enum { one, range, new_axis } kind;
  bound start, stop;
  index step;
};

/// How many elements a range has, or -1 if it does not run within an axis of `length`.
DOTCAST_INLINE constexpr index count_range(index start, index stop, index step, index length) {
  const bool ascends = step > 0 && 0 <= start && start <= stop && stop <= length;
  const bool descends = step < 0 && -1 <= stop && stop <= start && start < length;
  if (!ascends && !descends) return -1;
  return start == stop ? 0 : (stop - start - (ascends ? 1 : -1)) / step + 1;
}

[[noreturn]] void refuse_position(const char* operation, index position, shape_view shape,
                                  std::size_t axis);
[[noreturn]] void refuse_range(index start, index stop, index step, shape_view shape,
                               std::size_t axis);

constexpr index checked_position(const char* operation, index position, shape_view shape,
                                 std::size_t axis) {
  if (position < 0 || position >= shape[axis]) refuse_position(operation, position, shape, axis);
  return position;
}

/// Writes the shape and strides of a selection, and returns its offset.
constexpr index select(const layout_view& from, std::span<const selector> selectors,
                       std::span<index> shape, std::span<index> strides) {
  index offset = from.offset;
  std::size_t axis = 0;
  std::size_t kept = 0;
  for (const selector& choice : selectors) {
    if (choice.kind == selector::new_axis) {
      shape[kept] = 1;
      strides[kept++] = 0;
      continue;
    }
    const index start = choice.start.on(from.shape[axis]);
    if (choice.kind == selector::one) {
      offset += checked_position("view", start, from.shape, axis) * from.strides[axis];
    } else {
      const index stop = choice.stop.on(from.shape[axis]);
      const index length = count_range(start, stop, choice.step, from.shape[axis]);
      if (length < 0) refuse_range(start, stop, choice.step, from.shape, axis);
      if (length > 0) offset += start * from.strides[axis];
      shape[kept] = length;
      strides[kept++] = from.strides[axis] * (length > 1 ? choice.step : 1);
    }
    ++axis;
  }
  return offset;
}

/// The offset of one element, checked.
index locate(const layout_view& from, std::span<const index> position);

/// Makes `axes` count from the first, and refuses one that is named twice.
void resolve_axes(const char* operation, std::span<index> axes, int rank);

/// Writes strides that give `shape` the elements of `from` in row-major order.
void reshape_strides(const layout_view& from, shape_view shape, std::span<index> strides);

/// Refuses a shape whose last axis is not of `length`.
void check_vec_axis(shape_view shape, index length);

/// Writes the layout in which the last axis of `from` is one element, and returns its offset.
index group_last_axis(const layout_view& from, std::span<index> shape, std::span<index> strides);

}  // namespace dotcast::detail
