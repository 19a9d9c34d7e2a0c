// The CPU's loop for a map that crosses boundaries.
#include <algorithm>

#include "dotcast/runtime/cpu/blocks.hpp"
#include "dotcast/runtime/cpu/loops.hpp"
#include "dotcast/runtime/device/threads.hpp"
#include "dotcast/runtime/plan/pieces.hpp"

namespace dotcast::detail {
namespace {

/// A task is a rectangle of the two innermost axes. It runs its longest piece first, so a thin
/// one at the edge finds its memory in the cache.
class piece_tiling {
 public:
  piece_tiling(const piecewise_layout& layout, index task_size)
      : layout_(layout),
        axes_(layout.axes()),
        width_(std::min(extent(0), task_size)),
        height_(std::min(extent(1), std::max(task_size / width_, least_rows))) {}

  index tasks() const {
    index count = divide_up(extent(0), width_) * divide_up(extent(1), height_);
    for (std::size_t axis = 2; axis < axes_.size(); ++axis) count *= extent(axis);
    return count;
  }

  void run(block_runner& runner, index task) const {
    site sites[max_operands];
    std::fill_n(sites, layout_.operands().size(), site{});
    index firsts[max_rank];
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const index tiles = divide_up(extent(axis), side(axis));
      firsts[axis] = axes_[axis].front().first + task % tiles * side(axis);
      task /= tiles;
    }
    run_pieces(runner, firsts, axes_.size() - 1, sites, 1);
  }

 private:
  /// A thin piece is a run down the rows, which should fill a vector.
  static constexpr index least_rows = 16;

  index extent(std::size_t axis) const {
    return axis < axes_.size() ? axes_[axis].back().end - axes_[axis].front().first : 1;
  }
  index side(std::size_t axis) const { return axis == 0 ? width_ : axis == 1 ? height_ : 1; }

  /// Adds to `outer` each piece of `axis` that the task meets, and then those of the inner axes.
  void run_pieces(block_runner& runner, const index* firsts, std::size_t axis, const site* outer,
                  index rows) const {
    const piece_list& pieces = axes_[axis];
    const auto longest = std::ranges::max_element(pieces, {}, &piece::length) - pieces.begin();
    for (std::size_t turn = 0; turn < pieces.size(); ++turn) {
      const piece& part = pieces[(static_cast<std::size_t>(longest) + turn) % pieces.size()];
      const index first = std::max(part.first, firsts[axis]);
      const index length = std::min(part.end, firsts[axis] + side(axis)) - first;
      if (length <= 0) continue;
      site sites[max_operands];
      std::ranges::transform(layout_.terms_of(part), std::span(outer, layout_.operands().size()),
                             sites, [&](const piece_term& term, const site& at) {
                               if (term.is == piece_term::absent || at == nowhere) return nowhere;
                               return site{at.offset + term.at(first), term.stride,
                                           at.column_stride};
                             });
      if (axis == 0 && length == 1) {
        for (site& at : std::span(sites, layout_.operands().size()))
          at.column_stride = at.row_stride;
        runner.run(sites, rows, 1);
      } else if (axis == 0) {
        runner.run(sites, length, rows);
      } else {
        run_pieces(runner, firsts, axis - 1, sites, length);
      }
    }
  }

  const piecewise_layout& layout_;
  std::span<const piece_list> axes_;
  index width_, height_;
};

}  // namespace

void map_on_cpu(const producer& source, const piecewise_layout& layout) {
  ++thread_counters().kernels;
  producer plain = source;
  plain.inputs = layout.operands().first(source.inputs.size());
  std::byte* targets[max_operands];
  std::ranges::transform(layout.operands().subspan(source.inputs.size()), targets, &operand::data);
  const piece_tiling tiles(layout, task_size_for(source));
  for_each_task(tiles.tasks(), [&](index first, index end) {
    block_runner runner(plain, {targets, source.results.size()});
    for (index task = first; task < end; ++task) tiles.run(runner, task);
  });
}

}  // namespace dotcast::detail
