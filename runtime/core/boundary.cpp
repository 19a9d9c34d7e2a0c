#include "dotcast/runtime/core/boundary.hpp"

#include <algorithm>

#include "dotcast/runtime/core/message.hpp"

namespace dotcast::detail {
namespace {

/// Leaves room for a period of twice the length, on either side.
constexpr index longest_axis = index{1} << 60;

index checked_sum(const char* operation, index length, index more) {
  if (more > longest_axis - length)
    fail<shape_error>(operation, "an axis would have more than 2^60 elements.");
  return length + more;
}

}  // namespace

axis_cut cut_for_shift(const char* operation, shape_view shape, index by, index axis,
                       boundary beyond) {
  const int along = resolve_axis(operation, axis, static_cast<int>(shape.size()));
  const index length = checked_sum(operation, 0, shape[static_cast<std::size_t>(along)]);
  const index period = continued_axis{length, beyond}.period();
  return {along, beyond, -(period > 0 ? by % period : std::clamp(by, -length, length)), length};
}

axis_cut cut_for_pad(const char* operation, shape_view shape, index before, index after, index axis,
                     boundary beyond) {
  const int along = resolve_axis(operation, axis, static_cast<int>(shape.size()));
  const index length = shape[static_cast<std::size_t>(along)];
  if (before < 0 || after < 0) {
    fail<shape_error>(operation, "the width ", std::min(before, after),
                      " is negative. To cut an axis, take a dc::range of it.");
  }
  if (length == 0 && (before > 0 || after > 0) && beyond != boundary::open) {
    fail<shape_error>(operation, "axis ", along, " of shape ", to_string(shape),
                      " is empty, so it has no edge to pad from. Pad it with a scalar.");
  }
  return {along, beyond, -before,
          checked_sum(operation, checked_sum(operation, length, before), after)};
}

index joined_length(const char* operation, std::span<const shape_view> shapes, int axis) {
  const auto joined = static_cast<std::size_t>(axis);
  index length = 0;
  for (const shape_view shape : shapes) {
    for (std::size_t other = 0; other < shape.size(); ++other) {
      if (other == joined || shape[other] == shapes[0][other]) continue;
      fail<shape_error>(operation, "shapes ", to_string(shapes[0]), " and ", to_string(shape),
                        " do not join along axis ", axis, ", since they differ on axis ", other,
                        " (", shapes[0][other], " against ", shape[other], ").");
    }
    length = checked_sum(operation, length, shape[joined]);
  }
  return length;
}

void refuse_filler(const char* operation, const std::string& filler) {
  fail<domain_error>(operation, "the elements' type cannot hold ", filler,
                     ". Widen them with dc::cast<T>(e).");
}

}  // namespace dotcast::detail
