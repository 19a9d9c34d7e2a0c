// Shapes, and Julia's rule for combining them.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>

#include "dotcast/runtime/core/index.hpp"

namespace dotcast::detail {

template <int Rank>
using shape_t = std::array<index, static_cast<std::size_t>(Rank)>;
using shape_view = std::span<const index>;

/// One length in a braced shape, which may mix integer types.
struct extent {
  template <std::integral Integer>
  constexpr extent(Integer length) : value(static_cast<index>(length)) {}
  index value;
};

template <std::size_t Rank>
constexpr std::array<index, Rank> to_shape(const extent (&extents)[Rank]) {
  std::array<index, Rank> shape{};
  for (std::size_t axis = 0; axis < Rank; ++axis) shape[axis] = extents[axis].value;
  return shape;
}

constexpr index size_of(shape_view shape) {
  index size = 1;
  for (const index length : shape) size *= length;
  return size;
}

/// Missing trailing axes count as 1.
constexpr index length_of(shape_view shape, std::size_t axis) {
  return axis < shape.size() ? shape[axis] : 1;
}

std::string to_string(shape_view shape);

[[noreturn]] void refuse_shape(const char* operation, shape_view shape);
[[noreturn]] void refuse_pair(shape_view a, shape_view b, std::size_t axis);

/// Refuses negative lengths, and a size in bytes that overflows.
constexpr void check_shape(const char* operation, shape_view shape, std::size_t element_size = 1) {
  auto room = static_cast<index>(INT64_MAX / element_size);
  // An empty array still has strides, so its other axes must fit too.
  for (const index length : shape) {
    if (length < 0 || length > room) refuse_shape(operation, shape);
    if (length > 1) room /= length;
  }
}

/// Writes the shape that all of `shapes` stretch to.
constexpr void combine_shapes(std::span<const shape_view> shapes, std::span<index> combined) {
  for (std::size_t axis = 0; axis < combined.size(); ++axis) {
    const shape_view* longest = nullptr;
    for (const shape_view& shape : shapes) {
      if (length_of(shape, axis) == 1) continue;
      if (longest == nullptr) longest = &shape;
      if ((*longest)[axis] != shape[axis]) refuse_pair(*longest, shape, axis);
    }
    combined[axis] = longest == nullptr ? 1 : (*longest)[axis];
  }
  check_shape("broadcast", combined);
}

/// Refuses a source that does not stretch to `destination`, which never grows.
void check_fits(const char* operation, shape_view source, shape_view destination);

/// Refuses a shape that does not hold exactly `count` elements.
void check_count(const char* operation, index count, shape_view shape);

void check_same_shape(const char* operation, shape_view first, shape_view second);

/// Refuses a source that does not stretch to `shape`.
void check_stretches_to(shape_view source, shape_view shape);

/// Replaces a length of -1 by the one that gives `shape` `count` elements.
void infer_length(index count, std::span<index> shape);

[[noreturn]] void refuse_axis(const char* operation, index axis, int rank);

/// Turns an axis that may count from the last into one that counts from the first.
constexpr int resolve_axis(const char* operation, index axis, int rank) {
  if (axis < -rank || axis >= rank) refuse_axis(operation, axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

/// `values` with one more, at `axis`.
template <std::size_t Rank>
constexpr std::array<index, Rank + 1> inserted(const std::array<index, Rank>& values,
                                               std::size_t axis, index value) {
  std::array<index, Rank + 1> longer{};
  for (std::size_t k = 0; k <= Rank; ++k)
    longer[k] = k == axis ? value : values[k < axis ? k : k - 1];
  return longer;
}

}  // namespace dotcast::detail
