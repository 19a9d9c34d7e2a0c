#include "dotcast/runtime/device/fault.hpp"

#include "dotcast/runtime/core/message.hpp"

namespace dotcast::detail {

void throw_fault(const fault& found) {
  const std::string outside = text(" is outside an extent of ", found.extent,
                                   ", while computing element ", found.element, ".");
  switch (found.kind) {
    case fault_kind::span_index: fail<bounds_error>("span", "index ", found.first, outside);
    case fault_kind::inexact:
      fail<domain_error>(
          "reduce", "a floating identity makes the elements doubles, but a double cannot hold ",
          found.second != 0 ? text(found.first) : text(static_cast<std::uint64_t>(found.first)),
          ". Give an integer identity.");
    case fault_kind::span_slice:
      fail<bounds_error>("span", "range(", found.first, ", ", found.second, ")", outside);
    case fault_kind::gather: fail<bounds_error>("gather", "index ", found.first, outside);
    case fault_kind::scatter: fail<bounds_error>("scatter", "index ", found.first, outside);
    case fault_kind::all_nan:
      fail<domain_error>("skip_nan", "all ", found.extent,
                         " elements of a line are NaN, so it has no minimum or maximum.");
    case fault_kind::component:
      fail<bounds_error>("vec", "index ", found.first, " is outside a vec of ", found.extent, ".");
    case fault_kind::label:
      fail<bounds_error>("bincount or sum_by", "label ", found.first, outside);
    default:
      fail<domain_error>("broadcast",
                         "integer division by zero. Guard the division with `if` or dc::where.");
  }
}

}  // namespace dotcast::detail
