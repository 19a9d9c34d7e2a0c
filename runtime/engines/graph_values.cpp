#include "dotcast/runtime/engines/graph_values.hpp"

#include <algorithm>
#include <utility>

#include "dotcast/runtime/core/message.hpp"

namespace dotcast::detail {
namespace {

constexpr int unmatched = -1;

bool are_alike(const graph_node& traced, const graph_node& recorded) {
  return traced.kind == recorded.kind && traced.rank == recorded.rank &&
         traced.operation == recorded.operation && traced.element == recorded.element &&
         traced.axes == recorded.axes && traced.operand_count == recorded.operand_count &&
         (traced.literal == 0 || traced.literal == recorded.literal);
}

}  // namespace

any_layout padded(const layout_view& positions) {
  any_layout whole{.offset = positions.offset};
  whole.shape.fill(1);
  std::ranges::copy(positions.shape, whole.shape.begin());
  std::ranges::copy(positions.strides, whole.strides.begin());
  return whole;
}

void graph_value::store(std::shared_ptr<buffer> memory, index first, index step) {
  storage = std::move(memory);
  positions = row_major(positions.shape);
  positions.offset = first;
  for (index& stride : positions.strides) stride *= step;
}

graph_values::graph_values() { values_.reserve(32); }

graph_values::~graph_values() = default;

void graph_values::push(graph_value value) { values_.push_back(std::move(value)); }

void graph_values::match(const graph_view& recorded, const graph_view& traced) {
  numbers_.assign(traced.nodes.size(), unmatched);
  for (std::size_t i = 0; i < traced.results.size(); ++i)
    numbers_[traced.results[i]] = recorded.results[i];
  // A node comes after its operands, so all its users have been seen before it.
  for (auto node = static_cast<int>(traced.nodes.size()); node-- > 0;) {
    if (numbers_[node] == unmatched) continue;
    bool is_same = are_alike(traced[node], recorded[numbers_[node]]);
    for (int k = 0; is_same && k < traced[node].operand_count; ++k) {
      int& number = numbers_[traced.operands_of(node)[k]];
      const int found = recorded.operands_of(numbers_[node])[k];
      is_same = number == unmatched || number == found;
      number = found;
    }
    if (is_same) continue;
    fail<domain_error>("fuse",
                       "this call takes other steps than the function was compiled for. Its axes, "
                       "branches and loop bounds must be constants. Choose by an argument with "
                       "dc::where, or outside the function.");
  }
}

any_layout graph_values::layout_of(const graph_input& input) const {
  any_layout positions = (*this)[input.node].positions;
  for (int i = input.view_count; i-- > 0;) {
    const graph_value& view = (*this)[input.views[i]];
    positions = view.apply_view(view.object.get(), positions);
  }
  return positions;
}

}  // namespace dotcast::detail
