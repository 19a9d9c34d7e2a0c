#include "dotcast/runtime/engines/graph_values.hpp"

#include <algorithm>
#include <utility>

#include "dotcast/runtime/engines/copy.hpp"
#include "dotcast/runtime/engines/gpu_call.hpp"

namespace dotcast::detail {
namespace {

/// A nested result of up to this size may be stored, however small its inputs are.
constexpr double small_bytes = 64 << 20;
constexpr index reads_worth_a_copy = 8;

struct pending_remap {
  shape_t<max_rank> shape;
  axis_cut cut;

  static any_layout apply(const void* view, const layout_view& /*from*/) {
    auto [shape, cut] = *static_cast<const pending_remap*>(view);
    shape[static_cast<std::size_t>(cut.axis)] = cut.count;
    return row_major(shape);
  }
};

}  // namespace

any_layout padded(const layout_view& positions) {
  any_layout whole{.offset = positions.offset};
  whole.shape.fill(1);
  std::ranges::copy(positions.shape, whole.shape.begin());
  std::ranges::copy(positions.strides, whole.strides.begin());
  return whole;
}

graph_value remap_value(shape_view shape, const axis_cut& cut) {
  const auto view =
      std::make_shared<const pending_remap>(pending_remap{padded({shape, {}}).shape, cut});
  return {"view", pending_remap::apply(view.get(), {}), view, pending_remap::apply};
}

axis_cut cut_of(const graph_value& remap) { return remap.object_as<pending_remap>().cut; }

void graph_value::store(std::shared_ptr<buffer> memory, index first, index step) {
  storage = std::move(memory);
  positions = row_major(positions.shape);
  positions.offset = first;
  for (index& stride : positions.strides) stride *= step;
}

struct graph_values::deferred_work {
  deferred_work(const producer& source, std::shared_ptr<buffer> empty)
      : stand_in(std::move(empty)),
        call(source, std::array{operand(source.results[0], {}, stand_in.get())},
             stand_in->where()) {}

  std::shared_ptr<buffer> stand_in;
  gpu_call call;
};

graph_values::graph_values() { values_.reserve(32); }

graph_values::graph_values(const graph_values& whole, const slab& part,
                           std::span<const placement> local)
    : values_(whole.values_), numbers_(whole.numbers_), slab_(part) {
  for (const placement& each : local) {
    index& length = (*this)[each.node].positions.shape[part.axis];
    if (length == part.extent) length = part.count;
  }
}

graph_values::~graph_values() = default;

void graph_values::push(graph_value value) { values_.push_back(std::move(value)); }

void graph_values::match(const graph_view& recorded, const graph_view& traced) {
  numbers_.assign(traced.size, no_node);
  for (int i = 0; i < traced.results.count; ++i) numbers_[traced.results[i]] = recorded.results[i];
  if (!match_nodes(traced, recorded, numbers_)) refuse_other_steps();
}

std::optional<device> graph_values::device_of_arrays() const {
  const auto first = std::ranges::find_if(
      values_, [](const graph_value& value) { return value.storage != nullptr; });
  if (first == values_.end()) return std::nullopt;
  return first->storage->where();
}

any_layout graph_values::layout_below(const graph_input& input, int first) const {
  any_layout positions = (*this)[input.node].positions;
  for (int i = input.view_count; i-- > first;) {
    const graph_value& view = (*this)[input.views[i]];
    positions = view.apply_view(view.object.get(), positions);
  }
  return positions;
}

remap graph_values::remap_at(const graph_input& input, int number) const {
  const auto& [shape, cut] = (*this)[input.views[number]].object_as<pending_remap>();
  return remap_of(stretch(layout_below(input, number + 1), shape), cut);
}

any_layout graph_values::layout_of(const graph_input& input) const {
  any_layout positions = layout_below(input, 0);
  if (positions.shape[slab_.axis] == slab_.extent) {
    positions.offset += slab_.first * positions.strides[slab_.axis];
    positions.shape[slab_.axis] = slab_.count;
  }
  return positions;
}

double graph_values::most_reads_of(const graph_view& graph, int node) const {
  std::vector<bool> is_reader(graph.size);
  is_reader[node] = true;
  index most = 0;
  for (int user = node + 1; user < graph.size; ++user) {
    const node_kind kind = graph[user].kind;
    if (numbers_[user] == no_node || (kind != node_kind::map && kind != node_kind::view)) continue;
    is_reader[user] = std::ranges::any_of(graph.operands_of(user),
                                          [&](int operand) { return is_reader[operand]; });
    if (is_reader[user]) most = std::max(most, size_of((*this)[user].positions.shape));
  }
  return static_cast<double>(most);
}

bool graph_values::try_defer(const graph_view& graph, int node, std::size_t element_size,
                             const producer& source, device where) {
  graph_value& value = (*this)[node];
  const auto elements = static_cast<double>(size_of(value.positions.shape));
  const double bytes = elements * static_cast<double>(element_size);
  const bool is_within_inputs = bytes <= bytes_read_by(source);
  const bool is_small = is_within_inputs || bytes <= small_bytes;
  if (is_small && most_reads_of(graph, node) > elements) return false;
  // The CPU computes an element about as quickly as it would store and load it.
  value.is_better_stored = where.is_gpu() ? is_small : is_within_inputs;
  value.store(std::make_shared<buffer>(where, 0));
  if (where.is_gpu()) deferred_.push_back(std::make_unique<deferred_work>(source, value.storage));
  return true;
}

void graph_values::transpose_for_cpu(std::span<const operand> arrays, const nested_axes& axes,
                                     std::span<nested_input> inputs) const {
  const auto rank = static_cast<std::size_t>(axes.rank);
  const int side_by_side = axes.folded;
  for (std::size_t t = 0; t < inputs.size(); ++t) {
    nested_input& input = inputs[t];
    if (!arrays[t].is_plain_memory() || arrays[t].storage->where().is_gpu()) continue;
    index shape[max_rank];
    index strides[max_rank];
    index size = 1;
    index reads = 1;
    for (int i = 0; i < axes.rank; ++i) {
      const int axis = (side_by_side + i) % axes.rank;
      const bool is_stretched = input.strides[axis] == 0;
      shape[axis] = is_stretched ? 1 : axes.extents[axis];
      strides[axis] = is_stretched ? 0 : size;
      size *= shape[axis];
      reads *= is_stretched ? axes.extents[axis] : 1;
    }
    if (reads < reads_worth_a_copy || size == 0 || std::abs(input.strides[side_by_side]) <= 1)
      continue;
    buffer& copy = *transposed_.emplace_back(std::make_shared<buffer>(cpu, size * input.size));
    copy_elements({arrays[t].element,
                   {{shape, rank}, {input.strides, rank}, input.origin},
                   arrays[t].storage},
                  {arrays[t].element, {{shape, rank}, {strides, rank}}, &copy});
    input.data = copy.data();
    input.origin = 0;
    std::copy_n(strides, rank, input.strides);
  }
}

}  // namespace dotcast::detail
