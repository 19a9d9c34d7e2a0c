#include <algorithm>

#include "dotcast/runtime/cpu/blocks.hpp"
#include "dotcast/runtime/cpu/loops.hpp"
#include "dotcast/runtime/cpu/threads.hpp"
#include "dotcast/runtime/plan/loop_nest.hpp"

namespace dotcast::detail {
namespace {

/// The side of a transposed task, whose cache lines all stay in L2 until they are used up.
constexpr index task_side = 128;

/// Cuts axes 0 and 1 into rectangles; one of them at one point of the other axes is a task.
class tiling {
 public:
  tiling(const loop_nest& loops, bool is_transposed, index task_size)
      : loops_(loops),
        width_(std::min(loops.extent(0), is_transposed ? task_side : task_size)),
        height_(std::min(loops.extent(1), std::max<index>(task_size / width_, 1))),
        across_(divide_up(loops.extent(0), width_)),
        down_(divide_up(loops.extent(1), height_)) {}

  index tasks() const {
    return loops_.size() / (loops_.extent(0) * loops_.extent(1)) * across_ * down_;
  }

  void run(block_runner& runner, index task) const {
    const index column = task % across_ * width_;
    const index row = task / across_ % down_ * height_;
    index offsets[max_accessors];
    std::copy_n(loops_.offsets, loops_.accessors, offsets);
    loops_.advance(offsets, 2, task / across_ / down_);
    site sites[max_accessors];
    for (int t = 0; t < loops_.accessors; ++t) {
      sites[t] = {offsets[t] + column * loops_.stride(0, t) + row * loops_.stride(1, t),
                  loops_.stride(0, t), loops_.stride(1, t)};
    }
    runner.run(sites, std::min(width_, loops_.extent(0) - column),
               std::min(height_, loops_.extent(1) - row));
  }

 private:
  const loop_nest& loops_;
  index width_, height_, across_, down_;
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
  const int disputed = disputed_axis(loops);
  if (disputed > 1) swap_axes(loops, 1, disputed);
  const tiling tiles(loops, disputed != 0, task_size_for(source));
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
