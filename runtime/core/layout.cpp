#include "dotcast/runtime/core/layout.hpp"

#include <algorithm>

#include "dotcast/runtime/core/message.hpp"

namespace dotcast::detail {
void refuse_position(const char* operation, index position, shape_view shape, std::size_t axis) {
  fail<bounds_error>(operation, "index ", position, " is outside axis ", axis, " of shape ",
                     to_string(shape), ".");
}

void refuse_range(index start, index stop, index step, shape_view shape, std::size_t axis) {
  fail<bounds_error>("view", "range(", start, ", ", stop, ", ", step, ") does not run within axis ",
                     axis, " of shape ", to_string(shape), ".");
}

index locate(const layout_view& from, std::span<const index> position) {
  index offset = from.offset;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    offset += checked_position("at", position[axis], from.shape, axis) * from.strides[axis];
  }
  return offset;
}

void resolve_axes(const char* operation, std::span<index> axes, int rank) {
  for (index& axis : axes) axis = resolve_axis(operation, axis, rank);
  for (const index axis : axes) {
    if (std::ranges::count(axes, axis) > 1) {
      fail<bounds_error>(operation, "axis ", axis, " is named twice.");
    }
  }
}

void reshape_strides(const layout_view& from, shape_view shape, std::span<index> strides) {
  check_count("reshape", size_of(from.shape), shape);
  if (size_of(shape) == 0) return fill_row_major(shape, strides);

  // From the fastest axis up: `run` evenly spaced elements are left to deal out to new axes.
  std::size_t unused = from.shape.size();
  index run = 1;
  index stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    while (run % shape[axis] != 0) {
      if (from.shape[--unused] == 1) continue;
      if (run == 1) stride = from.strides[unused];
      if (from.strides[unused] != stride * run) {
        fail<shape_error>("reshape", "shape ", to_string(from.shape), " with strides ",
                          to_string(from.strides), " cannot be viewed as ", to_string(shape),
                          "; reshape dc::copy(a) instead.");
      }
      run *= from.shape[unused];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
}

}  // namespace dotcast::detail
