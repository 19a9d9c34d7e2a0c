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

void check_vec_axis(shape_view shape, index length) {
  if (shape.back() == length) return;
  fail<shape_error>("as_vectors", "a vec of ", length,
                    " needs a last axis of that length, but the ", "shape is ", to_string(shape),
                    ".");
}

index group_last_axis(const layout_view& from, std::span<index> shape, std::span<index> strides) {
  const index length = from.shape.back();
  bool is_grouped = from.offset % length == 0 && (length == 1 || from.strides[shape.size()] == 1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = from.shape[axis];
    strides[axis] = from.strides[axis] / length;
    is_grouped = is_grouped && (shape[axis] == 1 || from.strides[axis] % length == 0);
  }
  if (!is_grouped && size_of(shape) > 0) {
    fail<shape_error>("as_vectors", "shape ", to_string(from.shape), " with strides ",
                      to_string(from.strides), " and offset ", from.offset,
                      " does not lie in memory as whole vecs. Take dc::copy(a), or +a to read it ",
                      "in place.");
  }
  return from.offset / length;
}

}  // namespace dotcast::detail
