#include <algorithm>

#include "dotcast/runtime/cpu/blocks.hpp"
#include "dotcast/runtime/cpu/loops.hpp"
#include "dotcast/runtime/cpu/tile_grid.hpp"
#include "dotcast/runtime/device/threads.hpp"

namespace dotcast::detail {
namespace {

/// Cuts axis 0 and one other into rectangles; one of them at one point of the other axes is a task.
class tiling {
 public:
  /// It may reorder the outer axes of `loops`.
  tiling(loop_nest& loops, index task_size) : loops_(loops), tiles_(loops) {
    const int disputed = disputed_axis(loops);
    const bool is_narrow = loops.extent(0) * loops.extent(std::max(disputed, 1)) < block_size;
    if (disputed != 0 && !is_narrow) {
      down_ = disputed;
      const index rows = std::min(loops.extent(down_), turned_rows);
      const index width = tiles_.cut(0, std::max<index>(2 * task_size / rows / 16, 1) * 16);
      tiles_.cut(down_, std::max(rows, task_size / width));
      return;
    }
    if (is_narrow) down_ = long_axis(loops, 1, divide_up(index{block_size}, loops.extent(0)));
    // Short rows use a part of each of an input's cache lines. The next tasks should use the rest.
    const int wanted =
        disputed != 0 || loops.extent(0) >= block_size / 4 ? disputed : disputed_axis(loops, 1);
    if (wanted > down_) {
      move_axis(loops, wanted, 1);
      ++down_;
    }
    tiles_.cut(down_, task_size / tiles_.cut(0, task_size));
  }

  index tasks() const { return tiles_.count(); }

  void run(block_runner& runner, index task) const {
    index offsets[max_accessors];
    std::copy_n(loops_.offsets, loops_.accessors, offsets);
    const tile_grid::lengths lengths = tiles_.locate(task, offsets);
    site sites[max_accessors];
    for (int t = 0; t < loops_.accessors; ++t)
      sites[t] = {offsets[t], loops_.stride(0, t), loops_.stride(down_, t)};
    runner.run(sites, lengths[0], lengths[down_]);
  }

 private:
  const loop_nest& loops_;
  tile_grid tiles_;
  /// The axis of a rectangle's rows.
  int down_ = 1;
};

/// Runs contiguous arrays as they stand. For a few elements, planning would take
/// longer than computing.
bool run_if_plain(const producer& source, std::span<const operand> outputs, index count) {
  bool is_plain = true;
  const auto first_of = [&](const operand& array) {
    is_plain = is_plain && array.is_plain_memory() && size_of(array.layout.shape) == count &&
               is_row_major(array.layout);
    return is_plain ? array.data() + array.layout.offset * array.element.size : nullptr;
  };
  run_input sources[max_operands];
  void* targets[max_operands];
  for (std::size_t i = 0; i < source.inputs.size(); ++i)
    sources[i] = {first_of(source.inputs[i]), 1};
  for (std::size_t i = 0; i < outputs.size(); ++i) targets[i] = first_of(outputs[i]);
  if (is_plain) source.on_cpu(source.code, sources, targets, count);
  return is_plain;
}

void run_planned(const producer& source, std::span<const operand> outputs) {
  std::byte* targets[max_operands];
  std::ranges::transform(outputs, targets, &operand::data);
  loop_nest loops = plan_map(source, outputs);
  const tiling tiles(loops, task_size_for(source));
  for_each_task(tiles.tasks(), [&](index first, index end) {
    block_runner runner(source, {targets, outputs.size()});
    for (index task = first; task < end; ++task) tiles.run(runner, task);
  });
}

}  // namespace

void map_on_cpu(const producer& source, std::span<const operand> outputs) {
  ++thread_counters().kernels;
  const index count = size_of(source.shape);
  if (count > block_size || !run_if_plain(source, outputs, count)) run_planned(source, outputs);
}

}  // namespace dotcast::detail
