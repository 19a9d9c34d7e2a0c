#include "dotcast/runtime/engines/slabs.hpp"

#include <algorithm>

#include "dotcast/runtime/device/threads.hpp"
#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {
namespace {

/// Of the result. With an input and a shared map or two, a slab stays in the L2 cache.
constexpr index slab_bytes = index{128} << 10;

bool is_on_cpu(std::span<const graph_value> values) {
  bool has_arrays = false;
  for (const graph_value& value : values) {
    if (value.storage == nullptr) continue;
    if (value.storage->where().is_gpu()) return false;
    has_arrays = true;
  }
  return has_arrays;
}

/// Whether neighbours along `axis` are neighbours in the result, or in an array of its shape.
bool is_innermost(std::span<const graph_value> values, shape_view shape, int axis) {
  return size_of(shape.subspan(axis + 1)) == 1 ||
         std::ranges::any_of(values, [&](const graph_value& value) {
           return std::ranges::equal(value.positions.shape, shape) &&
                  std::abs(value.positions.strides[axis]) == 1;
         });
}

}  // namespace

bool try_in_slabs(graph_values& values, const graph_view& graph, std::span<const placement> stages,
                  std::size_t element_size, void (*run_slab)(graph_values& slab)) {
  graph_value& result = values[graph.results[0]];
  const auto shape = result.positions.shape;
  const auto local = stages.first(stages.size() - 1);
  const axis_set folded = graph[local.back().node].axes;
  int axis = 0;
  while (axis < max_rank && (contains(folded, axis) || shape[axis] == 1)) ++axis;
  const index elements = slab_bytes / static_cast<index>(element_size);
  if (axis == max_rank || size_of(shape) <= elements || !is_on_cpu(values.as_recorded()))
    return false;

  // A slab across the innermost axis needs runs that fill the vectors and the cache lines.
  const index extent = shape[axis];
  const index count =
      std::max<index>(elements / (size_of(shape) / extent),
                      is_innermost(values.as_recorded(), shape, axis) ? block_size : 1);
  if (count >= extent) return false;

  result.store(
      allocate("eval", cpu, shape_view(shape).first(graph[graph.results[0]].rank), element_size));
  const counter_values before = thread_counters();
  for_each_task(divide_up(extent, count), [&](index first, index end) {
    const default_device_scope for_generators(cpu);
    for (index start = first * count; start < end * count; start += count) {
      graph_values part(values, {axis, extent, start, std::min(count, extent - start)}, local);
      run_slab(part);
    }
  });
  // It is one loop, however many slabs this thread took.
  thread_counters() = before;
  ++thread_counters().kernels;
  return true;
}

}  // namespace dotcast::detail
