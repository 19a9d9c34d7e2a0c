#include <algorithm>
#include <cstring>

#include "dotcast/runtime/cpu/blocks.hpp"
#include "dotcast/runtime/cpu/engines.hpp"
#include "dotcast/runtime/cpu/threads.hpp"
#include "dotcast/runtime/plan/nest.hpp"

namespace dotcast::detail {
namespace {

/// The side of a transposed task, whose cache lines all stay in L2 until they are used up.
constexpr index tile_side = 128;

/// Cuts axes 0 and 1 into rectangles; one of them at one point of the other axes is a task.
class tiling {
 public:
  tiling(const nest& loops, bool is_transposed, index task_size)
      : loops_(loops),
        width_(std::min(loops.extent(0), is_transposed ? tile_side : task_size)),
        height_(std::min(loops.extent(1), std::max<index>(task_size / width_, 1))),
        across_(divide_up(loops.extent(0), width_)),
        down_(divide_up(loops.extent(1), height_)) {}

  index tasks() const {
    return loops_.size() / (loops_.extent(0) * loops_.extent(1)) * across_ * down_;
  }

  void run(block_runner& runner, index task) const {
    const index column = task % across_ * width_;
    const index row = task / across_ % down_ * height_;
    index offsets[max_tracks];
    std::copy_n(loops_.offsets, loops_.tracks, offsets);
    loops_.advance(offsets, 2, task / across_ / down_);
    site sites[max_tracks];
    for (int t = 0; t < loops_.tracks; ++t) {
      sites[t] = {offsets[t] + column * loops_.stride(0, t) + row * loops_.stride(1, t),
                  loops_.stride(0, t), loops_.stride(1, t)};
    }
    runner.run(sites, std::min(width_, loops_.extent(0) - column),
               std::min(height_, loops_.extent(1) - row));
  }

 private:
  const nest& loops_;
  index width_, height_, across_, down_;
};

/// For a few contiguous elements, planning would take longer than computing.
bool run_if_tiny(const work& job, std::span<const operand> outputs) {
  constexpr std::size_t most_operands = 8;
  constexpr index most_bytes = index{8} * block_multiple;
  const index count = size_of(job.shape);
  const std::size_t inputs = job.inputs.size();
  if (count > block_multiple || job.has_effects || inputs + outputs.size() > most_operands)
    return false;

  alignas(64) std::byte stages[most_operands][most_bytes];
  void* staged[most_operands];
  std::byte* homes[most_operands];
  for (std::size_t p = 0; p < inputs + outputs.size(); ++p) {
    const operand& array = p < inputs ? job.inputs[p] : outputs[p - inputs];
    if (!array.is_plain_memory() || array.element.size > 8 ||
        size_of(array.layout.shape) != count || !is_row_major(array.layout)) {
      return false;
    }
    homes[p] = array.data() + array.layout.offset * array.element.size;
    staged[p] = stages[p];
    if (p >= inputs) continue;
    std::memset(stages[p], 0, static_cast<std::size_t>(array.element.size) * block_multiple);
    std::memcpy(stages[p], homes[p], static_cast<std::size_t>(count * array.element.size));
  }
  job.block(job.code, staged, staged + inputs, static_cast<int>(count));
  for (std::size_t p = inputs; p < inputs + outputs.size(); ++p) {
    std::memcpy(homes[p], stages[p],
                static_cast<std::size_t>(count * outputs[p - inputs].element.size));
  }
  return true;
}

}  // namespace

void map_on_cpu(const work& job, std::span<const operand> outputs) {
  ++thread_counters().kernels;
  if (run_if_tiny(job, outputs)) return;
  std::byte* targets[max_operands];
  std::ranges::transform(outputs, targets, &operand::data);
  const std::span<std::byte* const> written(targets, outputs.size());

  // One element of a direct function may take any time, so its tasks are small.
  const index task_size = job.cost >= direct_call_cost ? block_size : tile_side * tile_side;
  nest loops = plan_map(job, outputs);
  const int disputed = disputed_axis(loops);
  if (disputed > 1) swap_axes(loops, 1, disputed);
  const tiling tiles(loops, disputed != 0, task_size);
  for_each_task(tiles.tasks(), [&](index first, index end) {
    block_runner runner(job, written);
    for (index task = first; task < end; ++task) tiles.run(runner, task);
  });
}

}  // namespace dotcast::detail
