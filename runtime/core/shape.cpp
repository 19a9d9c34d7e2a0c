#include "dotcast/runtime/core/shape.hpp"

#include <algorithm>

#include "dotcast/runtime/core/message.hpp"

namespace dotcast::detail {
namespace {

bool stretch_together(index a, index b) { return a == b || a == 1 || b == 1; }

// People who come from NumPy expect axes to line up from the last.
const char* advice(shape_view a, shape_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  if (a.size() == b.size() || !std::equal(b.rbegin(), b.rend(), a.rbegin(), stretch_together)) {
    return "";
  }
  if (a.size() == 2) {
    return "\nAxes line up from the first; to apply the vector along each row, write dc::row(v).";
  }
  return "\nAxes line up from the first; to line up from the last, add leading axes with "
         "dc::row(v), dc::along<Axis>(v) or dc::newaxis.";
}

}  // namespace

void refuse_pair(shape_view a, shape_view b, std::size_t axis) {
  fail<shape_error>("broadcast", "shapes ", to_string(a), " and ", to_string(b),
                    " do not fit on axis ", axis, " (", a[axis], " against ", b[axis], ").",
                    advice(a, b));
}

std::string to_string(shape_view shape) {
  std::ostringstream out;
  out << '(';
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    out << (axis > 0 ? ", " : "") << shape[axis];
  out << ')';
  return out.str();
}

void refuse_shape(const char* operation, shape_view shape) {
  if (std::ranges::min(shape) < 0)
    fail<shape_error>(operation, "shape ", to_string(shape), " has a negative length.");
  fail<shape_error>(operation, "the size of shape ", to_string(shape), " overflows 64 bits.");
}

void check_fits(const char* operation, shape_view source, shape_view destination) {
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    if (source[axis] == 1 || source[axis] == length_of(destination, axis)) continue;
    fail<shape_error>(operation, "shape ", to_string(source), " does not fit the destination's ",
                      to_string(destination), " on axis ", axis, " (", source[axis], " against ",
                      length_of(destination, axis), "); a destination never grows.",
                      source.size() < destination.size() ? advice(source, destination) : "");
  }
}

void check_count(const char* operation, index count, shape_view shape) {
  check_shape(operation, shape);
  if (size_of(shape) == count) return;
  fail<shape_error>(operation, count, " elements do not make shape ", to_string(shape),
                    ", which has ", size_of(shape), ".");
}

void check_same_shape(const char* operation, shape_view first, shape_view second) {
  if (std::ranges::equal(first, second)) return;
  fail<shape_error>(operation, "shapes ", to_string(first), " and ", to_string(second),
                    " must be the same.");
}

void check_stretches_to(shape_view source, shape_view shape) {
  check_shape("broadcast_to", shape);
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    if (source[axis] == 1 || source[axis] == length_of(shape, axis)) continue;
    fail<shape_error>("broadcast_to", "shape ", to_string(source), " does not stretch to ",
                      to_string(shape), " on axis ", axis, " (", source[axis], " against ",
                      length_of(shape, axis), ").", advice(source, shape));
  }
}

void infer_length(index count, std::span<index> shape) {
  const auto open = std::ranges::find(shape, -1);
  if (open == shape.end()) return;
  const std::string asked = to_string(shape);
  if (std::ranges::count(shape, -1) > 1)
    fail<shape_error>("reshape", "shape ", asked, " has more than one length of -1.");
  *open = 1;
  check_shape("reshape", shape);
  const index others = size_of(shape);
  if (others == 0 || count % others != 0) {
    fail<shape_error>("reshape", "no single length in place of -1 gives shape ", asked, " ", count,
                      " elements.");
  }
  *open = count / others;
}

void refuse_axis(const char* operation, index axis, int rank) {
  fail<bounds_error>(operation, "axis ", axis, " is out of range for rank ", rank, ".");
}

}  // namespace dotcast::detail
