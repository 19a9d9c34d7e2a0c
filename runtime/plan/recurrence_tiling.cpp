#include "dotcast/runtime/plan/recurrence_tiling.hpp"

#include <numeric>

#include "dotcast/runtime/plan/thread_map_builder.hpp"

namespace dotcast::detail {
namespace {

/// The blocks of a multiprocessor take turns to load, to step and to store.
constexpr index resident_blocks = 4;
constexpr index tile_bytes = 32 << 10;
/// Shorter runs of memory leave bandwidth unused, and longer ones too few lines to step.
constexpr index run_bytes = 512;
constexpr index sector_bytes = 32;
/// A tile of this many lines side by side is quickest with one fragment for each thread.
constexpr index wide_lines = 128;
constexpr index wide_items = 4096;

class recurrence_planner {
 public:
  recurrence_planner(const line_nests& nests, packet_shape packets, index item_size)
      : nests_(nests),
        packets_(packets),
        item_size_(item_size),
        items_(std::max<index>(tile_bytes / item_size, 1)),
        length_(nests.along.size()),
        stride_(nests.along.strides[0][nests.target()]),
        neighbours_(std::abs(nests.lines.strides[0][nests.target()]) < stride_
                        ? nests.lines.extents[0]
                        : 1),
        alignment_(
            sector_bytes /
            std::gcd(index{nests.along.operands[nests.target()]->element.size}, sector_bytes)) {}

  recurrence_tiling choose_tiling(int processors) const {
    const index lines = choose_lines(processors);
    const bool is_wide = std::min(lines, neighbours_) >= wide_lines;
    const index room = std::min((is_wide ? std::min(items_, wide_items) : items_) / lines,
                                index{block_threads} * packets_.elements());
    index steps = std::min(length_, room);
    index skew = stride_ == 1 ? alignment_ - std::gcd(length_, alignment_) : 0;
    const index unit = std::max<index>(packets_.elements(), skew == 0 ? 1 : alignment_);
    if (length_ > room && room >= unit) {
      const index tiles = divide_up(length_ + skew, room / unit * unit);
      steps = round_up(divide_up(length_ + skew, tiles), unit);
    } else {
      skew = 0;
    }
    return {.lines = static_cast<int>(lines),
            .steps = static_cast<int>(steps),
            // An odd pitch keeps the lines of a warp on different banks.
            .pitch = static_cast<int>(steps + 1) | 1,
            .loading = order_of(lines, nests_.lines_are_innermost ? nests_.lines.extents[0] : 1,
                                divide_up(steps, packets_.elements())),
            .storing = order_of(lines, neighbours_, storing_threads(lines, steps)),
            .length = length_,
            .skew_mask = static_cast<int>(skew)};
  }

 private:
  /// The lines whose tiles have runs of about this size, and fit beside their offsets.
  index lines_for(index bytes) const {
    const index steps = std::min(divide_up(bytes, neighbours_ * item_size_), length_);
    const index beside = (nests_.target() + 1) * index{sizeof(index)} + 2 * item_size_;
    const index spare = ordinary_shared_bytes - sector_bytes - items_ * item_size_;
    // Blocks share sectors where rows are misaligned, so there they are as wide as they can be.
    const bool are_aligned = stride_ % alignment_ == 0 && length_ * wide_lines >= wide_items;
    return std::clamp<index>(std::min(items_ / steps, spare / beside), 1,
                             are_aligned ? wide_lines : block_threads);
  }

  /// A block lasts as long as its lines, so they are spread over whole waves of blocks.
  index choose_lines(int processors) const {
    const index wave = processors * resident_blocks;
    const index count = nests_.lines.size();
    const index in_one_wave = lines_for(run_bytes / 2);
    const index most = count <= wave * in_one_wave ? in_one_wave : lines_for(run_bytes);
    const index spread = divide_up(count, divide_up(count, wave * most) * wave);
    const bool are_across = neighbours_ > 1 || nests_.lines_are_innermost;
    const index in_sector = are_across ? divide_up(sector_bytes, item_size_) : 1;
    const index lines =
        std::min({round_up(spread, spread > warp_threads ? warp_threads : in_sector), most, count});
    return lines < neighbours_ ? lines : lines / neighbours_ * neighbours_;
  }

  /// More threads on a line store longer runs, and fewer spend less on finding their places.
  index storing_threads(index lines, index steps) const {
    const index run = steps >= 128 ? 16 : index{1} << std::clamp(floor_bits(steps) - 2, 0, 3);
    return std::min(steps,
                    std::max(divide_up(run, std::min(neighbours_, lines)), block_threads / lines));
  }

  static tile_order order_of(index lines, index neighbours, index threads) {
    const index side_by_side = std::min(neighbours, lines);
    return {fast_divisor<int>::of(static_cast<int>(side_by_side)),
            fast_divisor<int>::of(static_cast<int>(threads)),
            static_cast<int>(round_up(lines, side_by_side) * threads)};
  }

  const line_nests& nests_;
  packet_shape packets_;
  index item_size_, items_, length_;
  /// In the target: the stride of a line, the lines that lie closer than that, and the elements
  /// between those that start a sector.
  index stride_, neighbours_, alignment_;
};

bool has_aligned_packets(const line_nests& nests, int accessor, int width) {
  const operand& array = *nests.along.operands[accessor];
  return array.has_packets && nests.along.strides[0][accessor] == 1 &&
         reinterpret_cast<std::intptr_t>(array.data()) % (index{width} * array.element.size) == 0;
}

}  // namespace

recurrence_plan plan_recurrence_tiles(const line_nests& nests, packet_shape packets, int item_size,
                                      int processors) {
  const recurrence_tiling tiles =
      recurrence_planner(nests, packets, item_size).choose_tiling(processors);
  thread_plan lines = build_plain_map(nests.lines);
  for (int t = 0; t <= nests.target(); ++t) {
    accessor& each = lines.accessors[static_cast<std::size_t>(t)];
    each.step = nests.along.strides[0][t];
    each.jump = each.step * tiles.loading.parts.divisor * packets.width;
    each.is_packed = has_aligned_packets(nests, t, packets.width);
  }
  const index bytes =
      tiles.offset_bytes(nests.target() + 1) + index{tiles.lines} * tiles.pitch * item_size;
  return {std::move(lines), tiles, static_cast<std::size_t>(bytes)};
}

}  // namespace dotcast::detail
