#include <algorithm>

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

}  // namespace

void map_on_cpu(const work& job, std::span<const operand> outputs) {
  ++thread_counters().kernels;
  nest loops = plan_map(job, outputs);
  std::byte* targets[max_operands];
  std::ranges::transform(outputs, targets, &operand::data);
  const std::span<std::byte* const> written(targets, outputs.size());

  // One element of a direct function may take any time, so its tasks are small.
  const index task_size = job.cost >= direct_call_cost ? block_size : tile_side * tile_side;
  if (loops.rank == 1 && loops.extents[0] <= task_size) {
    site sites[max_tracks];
    for (int t = 0; t < loops.tracks; ++t) sites[t] = {loops.offsets[t], loops.strides[0][t], 0};
    return block_runner(job, written).run(sites, loops.extents[0], 1);
  }

  const int disputed = disputed_axis(loops);
  if (disputed > 1) swap_axes(loops, 1, disputed);
  const tiling tiles(loops, disputed != 0, task_size);
  for_each_task(tiles.tasks(), [&](index first, index end) {
    block_runner runner(job, written);
    for (index task = first; task < end; ++task) tiles.run(runner, task);
  });
}

}  // namespace dotcast::detail
