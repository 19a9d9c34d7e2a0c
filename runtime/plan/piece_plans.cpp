#include "dotcast/runtime/plan/piece_plans.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace dotcast::detail {
namespace {

constexpr index most_in_32_bits = std::numeric_limits<int>::max();

struct tile_shape {
  /// Threads along each axis, the innermost first.
  index threads[max_grid_axes] = {1, 1, 1, 1};
  std::size_t run_axis = 0;
  index run = 1;

  index extent(std::size_t axis) const { return threads[axis] * (axis == run_axis ? run : 1); }
};

index length_of(const piece_list& axis) { return axis.back().end - axis.front().first; }

index unit_of(const operand& array) { return array.is_plain_memory() ? array.element.size : 1; }

/// Whether runs along an axis would be whole, and have jumps of 32 bits.
bool suits_runs(const piecewise_layout& layout, const piece_list& axis, index run) {
  const piece& longest = *std::ranges::max_element(axis, {}, &piece::length);
  const auto is_near = [](const piece_term& term, const operand& array) {
    return std::abs(term.stride) * unit_of(array) <= most_in_32_bits / 8;
  };
  return longest.length() >= 2 * run &&
         std::ranges::equal(layout.terms_of(longest), layout.operands(), is_near);
}

/// The widest row of up to `threads` that hangs little over the end of an axis.
index row_of_threads(index length, index threads) {
  while (threads > warp_threads && round_up(length, threads) - length > length / 6) threads /= 2;
  return std::min(threads, index{1} << bits_for(length));
}

/// A run goes down the rows, and a block's rows of threads lie in neighbouring planes. So the L1
/// cache holds what neighbours share, both ways.
tile_shape choose_tile(const piecewise_layout& layout, index run) {
  const std::span<const piece_list> axes = layout.axes();
  tile_shape tile{.run = run};
  for (std::size_t axis = 1; axis < axes.size() && tile.run_axis == 0; ++axis) {
    if (suits_runs(layout, axes[axis], run)) tile.run_axis = axis;
  }
  const auto length = [&](std::size_t axis) {
    return divide_up(length_of(axes[axis]), axis == tile.run_axis ? run : 1);
  };
  tile.threads[0] = row_of_threads(length(0), axes.size() > 2 ? block_threads / 2 : block_threads);
  index left = block_threads / tile.threads[0];
  for (std::size_t axis = 1; axis < axes.size(); ++axis) {
    if (axis == tile.run_axis) continue;
    // A warp stays within one plane, where its elements are near one another.
    constexpr index warps = block_threads / warp_threads;
    const index most = axis > tile.run_axis ? std::min(left, warps) : left;
    tile.threads[axis] = std::min(most, index{1} << floor_bits(length(axis)));
    left /= tile.threads[axis];
  }
  tile.threads[tile.run_axis] *= left;
  return tile;
}

/// Of the views that mostly overlap, the one that runs furthest ahead in memory.
std::uint64_t leading_inputs(const piecewise_layout& layout) {
  const std::span<const operand> inputs = layout.operands().first(layout.input_count());
  index offsets[max_grid_operands] = {};
  index spans[max_grid_operands] = {};
  for (const piece_list& axis : layout.axes()) {
    const piece& longest = *std::ranges::max_element(axis, {}, &piece::length);
    for (std::size_t t = 0; t < inputs.size(); ++t) {
      const piece_term& term = layout.terms_of(longest)[t];
      offsets[t] += term.at(longest.first);
      spans[t] = std::max(spans[t], std::abs(term.stride) * longest.length());
    }
  }
  std::uint64_t leading = 0;
  for (std::size_t t = 0; t < inputs.size(); ++t) {
    bool leads = inputs[t].is_plain_memory();
    for (std::size_t other = 0; other < inputs.size() && leads; ++other) {
      leads = inputs[other].storage != inputs[t].storage ||
              offsets[other] - offsets[t] > spans[t] / 2 ||
              std::pair(offsets[other], other) <= std::pair(offsets[t], t);
    }
    if (leads) leading |= std::uint64_t{1} << t;
  }
  return leading;
}

/// Short runs sweep memory in order. A stencil needs longer ones, to make up for the rows that it
/// loads at their ends, and for finding its many views.
index choose_run(const piecewise_layout& layout, std::uint64_t leading, int batch, int processors) {
  const auto inputs = layout.operands().first(layout.input_count());
  const bool is_stencil =
      std::ranges::count_if(inputs, &operand::is_plain_memory) > 2 * std::popcount(leading);
  const index element = std::max(layout.operands().back().element.size, 4);
  const index bytes = !is_stencil ? std::min(8 * batch, 32) : layout.axes().size() > 2 ? 128 : 64;
  index size = 1;
  for (const piece_list& axis : layout.axes()) size *= length_of(axis);
  const index filling_the_gpu = size / (index{processors} * 4 * block_threads);
  return std::max<index>(std::min(bytes / element, index{1} << floor_bits(filling_the_gpu + 1)),
                         batch);
}

void set_prefetch(piece_grid& grid, const piecewise_layout& layout, std::uint64_t leading,
                  index run) {
  // Far enough ahead to hide the wait for memory, and near enough to stay in the L2 cache.
  constexpr index bytes_ahead = 2 << 20;
  index bytes = 1;
  int widest = 1;
  for (std::size_t t = 0; t < layout.input_count(); ++t) {
    if ((leading >> t & 1U) == 0) continue;
    grid.prefetched[grid.prefetched_count++] = static_cast<std::uint8_t>(t);
    const int size = layout.operands()[t].element.size;
    bytes += size * run * block_threads;
    widest = std::max(widest, size);
  }
  // With many arrays, the running blocks fill the cache. Each then asks for its own tile.
  grid.blocks_ahead = grid.prefetched_count > 4
                          ? 0
                          : static_cast<int>(std::min<index>(divide_up(bytes_ahead, bytes), 128));
  grid.sector_bits = floor_bits(std::max(32 / widest, 1));
}

class grid_builder {
 public:
  explicit grid_builder(const piecewise_layout& layout)
      : layout_(layout), capacity_(piece_capacity(static_cast<int>(layout.operands().size()))) {
    plan_.terms.reserve(static_cast<std::size_t>(capacity_) * layout.operands().size());
  }

  void add_axis(std::size_t axis, const tile_shape& tile) {
    const bool has_runs = axis == tile.run_axis;
    grid_axis& made = plan_.grid.axes[has_runs ? 0 : axis < tile.run_axis ? axis + 1 : axis];
    const index extent = tile.extent(axis);
    made.first_piece = pieces_;
    index next = 0;
    for (const piece& part : layout_.axes()[axis]) {
      // Warps that start on a cache line write whole sectors.
      const index aligned = round_up(part.first, warp_threads);
      const bool has_head = has_runs && axis == 0 && part.length() > 64 * extent;
      for (const piece each : {piece{part.first, has_head ? aligned : part.first, part.terms},
                               piece{has_head ? aligned : part.first, part.end, part.terms}}) {
        if (each.length() == 0) continue;
        if (has_runs) next = round_up(next, extent);
        add_piece(each, next, has_runs ? tile.threads[axis] : 0);
        next += each.length();
      }
    }
    made.last_piece = pieces_ - 1;
    const index tiles = divide_up(next, extent);
    made.blocks_below = fast_divisor<int>::of(narrowed(plan_.blocks));
    made.tiles = fast_divisor<int>::of(narrowed(tiles));
    made.tile = narrowed(extent);
    for (std::size_t inner = 0; inner < axis; ++inner)
      made.thread_shift += bits_for(tile.threads[inner]);
    made.thread_bits = bits_for(tile.threads[axis]);
    narrowed(tiles * extent);
    plan_.blocks = narrowed(plan_.blocks * tiles);
    ++plan_.grid.rank;
  }

  std::optional<piece_plan> finish() {
    if (!fits_) return std::nullopt;
    plan_.terms.resize(static_cast<std::size_t>(capacity_) * layout_.operands().size());
    return std::move(plan_);
  }

 private:
  int narrowed(index number) {
    fits_ = fits_ && std::abs(number) <= most_in_32_bits;
    return fits_ ? static_cast<int>(number) : 1;
  }

  /// The piece starts at the grid's coordinate `first`. On the axis of the runs, a thread's
  /// elements are `apart`; on any other, that is 0.
  void add_piece(const piece& part, index first, index apart) {
    fits_ = fits_ && pieces_ < capacity_;
    if (!fits_) return;
    grid_piece& made = plan_.grid.pieces[pieces_++];
    made = {narrowed(first), narrowed(first + part.length()), 0};
    for (std::size_t t = 0; t < layout_.operands().size(); ++t) {
      const operand& array = layout_.operands()[t];
      const piece_term& term = layout_.terms_of(part)[t];
      const index stride = part.length() > 1 ? term.stride * unit_of(array) : 0;
      index origin = term.at(part.first) * unit_of(array) - stride * first;
      if (apart != 0) {
        narrowed(stride * apart);
        origin += reinterpret_cast<index>(array.data());
      }
      plan_.terms.push_back({origin, stride});
      if (term.is == piece_term::absent) made.absent |= std::uint64_t{1} << t;
    }
  }

  const piecewise_layout& layout_;
  int capacity_;
  piece_plan plan_{.grid = {}, .terms = {}, .blocks = 1};
  int pieces_ = 0;
  bool fits_ = true;
};

}  // namespace

std::optional<piece_plan> plan_pieces(const piecewise_layout& layout, int batch, int processors) {
  if (layout.axes().size() > max_grid_axes || layout.operands().size() > max_grid_operands)
    return std::nullopt;
  const std::uint64_t leading = leading_inputs(layout);
  const tile_shape tile = choose_tile(layout, choose_run(layout, leading, batch, processors));
  grid_builder builder(layout);
  for (std::size_t axis = 0; axis < layout.axes().size(); ++axis) builder.add_axis(axis, tile);
  std::optional<piece_plan> plan = builder.finish();
  if (plan) set_prefetch(plan->grid, layout, leading, tile.run);
  return plan;
}

}  // namespace dotcast::detail
