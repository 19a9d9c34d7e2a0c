#include <algorithm>

#include "dotcast/runtime/plan/producer.hpp"

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/plan/ghosts.hpp"

namespace dotcast::detail {
namespace {

void check_readable(const char* operation, const operand& array) {
  if (array.storage == nullptr) {
    if (array.is_plain_memory()) check_has_memory(operation, nullptr, array.layout.shape);
  } else if (array.version != any_version && array.version != array.storage->version()) {
    fail<stale_error>(operation, "an array of shape ", to_string(array.layout.shape),
                      " was written after this expression was made from it. Call dc::eval(e) "
                      "before the write to keep the old values, or dc::live(e) for the new ones.");
  }
}

bool is_same(const operand& a, const operand& b) {
  if (a.storage != b.storage || a.layout.offset != b.layout.offset || a.element != b.element ||
      a.generate != b.generate || a.is_table || b.is_table)
    return false;
  for (std::size_t axis = 0; axis < std::max(a.layout.shape.size(), b.layout.shape.size());
       ++axis) {
    if (a.layout.stride(axis) != b.layout.stride(axis)) return false;
  }
  return a.is_plain_memory() || (a.are_equal != nullptr && a.are_equal(a.reader, b.reader));
}

}  // namespace

double bytes_read_by(const producer& source) {
  double total = 0;
  for (const operand& input : source.inputs) {
    double bytes = input.moves_memory() ? input.element.size : 0;
    for (std::size_t axis = 0; axis < source.shape.size(); ++axis)
      bytes *= input.layout.stride(axis) == 0 ? 1 : static_cast<double>(source.shape[axis]);
    total += bytes;
  }
  return total;
}

void check_has_memory(const char* operation, const buffer* storage, shape_view shape) {
  if (storage == nullptr && size_of(shape) > 0)
    fail<error>(operation, "an array has no memory: it was moved from, or never assigned.");
}

std::size_t first_use(std::span<const operand> inputs, std::size_t input) {
  std::size_t first = 0;
  while (first < input && !is_same(inputs[first], inputs[input])) ++first;
  return first;
}

device device_of_operands(const char* operation, std::span<const operand> inputs,
                          std::span<const operand> outputs, device (*otherwise)()) {
  const buffer* first = nullptr;
  for (const auto arrays : {outputs, inputs}) {
    for (const operand& array : arrays) {
      check_readable(operation, array);
      if (array.storage == nullptr) continue;
      if (first == nullptr) first = array.storage;
      if (first->where() != array.storage->where()) {
        fail<device_error>(operation, "one array is on ", first->where(), " and another on ",
                           array.storage->where(), ". Move one with a.to(device).");
      }
    }
  }
  return first == nullptr ? otherwise() : first->where();
}

void await_ghosts(std::span<const operand> inputs) {
  for (const operand& input : inputs) {
    if (input.ghosts != nullptr) input.ghosts->arrive();
  }
}

device common_device(const char* operation, std::span<const operand> inputs,
                     std::span<const operand> outputs, device (*otherwise)()) {
  const device where = device_of_operands(operation, inputs, outputs, otherwise);
  await_ghosts(inputs);
  return where;
}

}  // namespace dotcast::detail
