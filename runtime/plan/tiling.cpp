#include "dotcast/runtime/plan/tiling.hpp"

#include <array>

#include "dotcast/runtime/plan/thread_map_builder.hpp"

namespace dotcast::detail {
namespace {

/// This leaves room for merging states, and for two blocks on a multiprocessor.
constexpr index most_staged_bytes = 30 << 10;
/// Elements between rows, which keep packets aligned and spread a column over the banks.
constexpr int row_padding = 4;
constexpr index blocks_per_processor = 24;

using coordinates = std::array<index, max_rank>;

coordinates coordinates_of(const nested_axes& axes, index offset) {
  coordinates found{};
  for (int axis = axes.folded; axis < axes.rank; ++axis) {
    found[axis] = offset % axes.extents[axis];
    offset /= axes.extents[axis];
  }
  return found;
}

/// The inner inputs at depth 0, as layouts over the outer shape. There are none if the view of the
/// inner result does not cross its axes in straight lines, as a reshaped one may not.
std::vector<layout<max_rank>> inner_layouts(const producer& source, const nested_source& nested) {
  const layout_view& view = source.inputs[nested.input].layout;
  const coordinates first = coordinates_of(nested.axes, view.offset);
  coordinates lowest = first;
  coordinates highest = first;
  std::vector<layout<max_rank>> layouts(nested.inputs.size());
  for (std::size_t outer = 0; outer < source.shape.size(); ++outer) {
    const coordinates next = coordinates_of(nested.axes, view.offset + view.stride(outer));
    for (int axis = 0; axis < nested.axes.rank; ++axis) {
      const index move = next[axis] - first[axis];
      (move < 0 ? lowest : highest)[axis] += move * (source.shape[outer] - 1);
      if (lowest[axis] < 0 || highest[axis] >= nested.axes.extents[axis]) return {};
      for (std::size_t t = 0; t < layouts.size(); ++t)
        layouts[t].strides[outer] += move * nested.inputs[t].strides[axis];
    }
  }
  for (std::size_t t = 0; t < layouts.size(); ++t) {
    layouts[t].offset = nested.inputs[t].origin;
    for (int axis = 0; axis < nested.axes.rank; ++axis)
      layouts[t].offset += first[axis] * nested.inputs[t].strides[axis];
  }
  return layouts;
}

struct tile_axis {
  const loop_nest* loops;
  int number;

  index extent() const { return loops->extent(number); }
  index stride(int accessor) const { return extent() == 1 ? 0 : loops->stride(number, accessor); }
};

/// The accessors are the outer inputs, the inner ones, the target and the position.
class tile_planner {
 public:
  tile_planner(const line_nests& nests, const nested_source& nested, packet_shape packets)
      : nests_(nests),
        nested_(nested),
        packets_(packets),
        first_inner_(nests.target() - static_cast<int>(nested.inputs.size())) {}

  /// The lines of a tile are a kept axis, or else a second folded one.
  bool choose_axes() {
    if (nests_.lines.rank + nests_.along.rank > 3) return false;
    value_ = {&nests_.along, 0};
    line_ = nests_.along.rank == 2 ? tile_axis{&nests_.along, 1} : tile_axis{&nests_.lines, 0};
    batch_ = {&nests_.lines, nests_.along.rank == 2 ? 0 : 1};
    if (has_two_sides()) return true;
    if (nests_.along.rank == 2) return false;
    std::swap(line_, batch_);
    return has_two_sides();
  }

  tile_plan plan(int processors) const {
    tile_plan made{};
    made.tiles = choose_tiling(processors);
    for (int t = first_inner_; t < nests_.target(); ++t) add_staged(made, t);
    for (int t = 0; t < nests_.lines.accessors; ++t) {
      if (t < first_inner_ || t >= nests_.target())
        made.operands.push_back(operand_at(t, made.tiles.round));
    }
    const index splits = made.tiles.threads.splits;
    const index states = splits * (line_.loops == &nests_.along ? line_.extent() : 1);
    made.results = {nests_.lines.size(), made.tiles.threads.line_length,
                    static_cast<unsigned>(states)};
    tile_operand& target = made.operands[first_inner_];
    target.per_batch *= states;
    target.per_line = line_.loops == &nests_.along ? splits : target.per_line * states;
    return made;
  }

 private:
  unsigned varying_along(const tile_axis& axis) const {
    unsigned inputs = 0;
    for (int t = first_inner_; t < nests_.target(); ++t)
      inputs |= axis.stride(t) == 0 ? 0U : 1U << (t - first_inner_);
    return inputs;
  }

  bool has_two_sides() const {
    const unsigned by_line = varying_along(line_);
    const unsigned by_value = varying_along(value_);
    return by_line != 0 && by_value != 0 && (by_line & by_value) == 0;
  }

  /// The bytes of one place at one depth, for the inputs of one side.
  index bytes_of_side(bool is_line_side) const {
    index bytes = 0;
    for (int t = first_inner_; t < nests_.target(); ++t) {
      if ((line_.stride(t) != 0) == is_line_side)
        bytes += std::max(nested_.inputs[t - first_inner_].size, 4);
    }
    return bytes;
  }

  tiling choose_tiling(int processors) const {
    const index depth = nested_.axes.depth;
    // Few threads on a line leave little to merge; a squarer block stages less for each pair.
    const int sharing =
        std::min(bits_for(divide_up(value_.extent(), packets_.elements())), depth <= 16 ? 2 : 3);
    const int line_bits =
        std::clamp(bits_for(divide_up(line_.extent(), tile_lines)), 2, block_bits - sharing);
    const index block_lines = index{tile_lines} << line_bits;
    const index round = index{packets_.elements()} << (block_bits - line_bits);
    const index line_row = bytes_of_side(true) * (block_lines + row_padding);
    const index value_bytes = bytes_of_side(false);
    const index most_depth =
        std::max<index>(most_staged_bytes / (line_row + value_bytes * (round + row_padding)), 1);
    const index chunk = divide_up(depth, divide_up(depth, most_depth));

    const index groups = divide_up(line_.extent(), block_lines);
    const index all_groups = groups * batch_.extent();
    const index rounds = divide_up(value_.extent(), round);
    // A split must be worth the state that it leaves to merge, and its values must fit 32 bits.
    const index splits_wanted = divide_up(processors * blocks_per_processor, all_groups);
    const index rounds_per_split = std::min(
        rounds, std::clamp<index>(divide_up(rounds, splits_wanted), divide_up(16, depth), 1 << 20));
    const index fitting = (most_staged_bytes / chunk - line_row) / value_bytes - row_padding;
    const index staged_rounds =
        chunk < depth ? 1 : std::clamp<index>(fitting / round, 1, rounds_per_split);
    return {.threads = {.line_bits = line_bits,
                        .part_bits = block_bits - line_bits,
                        .lines_are_innermost = true,
                        .line_groups = static_cast<unsigned>(all_groups),
                        .splits = static_cast<unsigned>(divide_up(rounds, rounds_per_split)),
                        .fragments_per_split = rounds_per_split * round,
                        .line_length = nests_.along.size()},
            .groups_per_batch = static_cast<unsigned>(groups),
            .lines = line_.extent(),
            .values = value_.extent(),
            .round = static_cast<int>(round),
            .chunk = static_cast<int>(chunk),
            .span = static_cast<int>(staged_rounds * round),
            .line_side = varying_along(line_)};
  }

  void add_staged(tile_plan& made, int accessor) const {
    const nested_input& input = nested_.inputs[accessor - first_inner_];
    const bool is_line_side = line_.stride(accessor) != 0;
    const tile_axis& side = is_line_side ? line_ : value_;
    const int width = is_line_side ? tile_lines << made.tiles.threads.line_bits : made.tiles.span;
    const bool is_depth_faster = std::abs(input.strides[0]) < std::abs(side.stride(accessor));
    made.staged.push_back({nests_.lines.offsets[accessor], batch_.stride(accessor),
                           side.stride(accessor), input.strides[0], side.extent(),
                           static_cast<int>(made.shared_bytes), width, width + row_padding,
                           is_depth_faster,
                           fast_divisor<int>::of(is_depth_faster ? made.tiles.chunk : width)});
    made.shared_bytes += round_up(index{made.tiles.chunk} * (width + row_padding) * input.size, 16);
  }

  tile_operand operand_at(int accessor, int round) const {
    const operand* array = nests_.lines.operands[accessor];
    return {array == nullptr ? nullptr : array->data(),
            nests_.lines.offsets[accessor],
            batch_.stride(accessor),
            line_.stride(accessor),
            value_.stride(accessor),
            value_.stride(accessor) * round,
            is_packable(nests_.along, accessor, 0, packets_.width, &nests_.lines)};
  }

  const line_nests& nests_;
  const nested_source& nested_;
  packet_shape packets_;
  int first_inner_;
  tile_axis batch_{}, line_{}, value_{};
};

}  // namespace

std::optional<tile_plan> plan_tiles(const producer& source, const line_set& lines,
                                    const nested_source& nested, packet_shape packets,
                                    int processors) {
  if (size_of(source.shape) == 0 || nested.axes.folded > 1 || nested.axes.depth == 0 ||
      nested.axes.depth > max_tile_depth)
    return std::nullopt;
  const std::vector<layout<max_rank>> layouts = inner_layouts(source, nested);
  if (layouts.empty()) return std::nullopt;
  std::vector<operand> inputs(source.inputs.begin(), source.inputs.end());
  for (const layout<max_rank>& inner : layouts)
    inputs.emplace_back(source.results[0], layout_view{source.shape, inner.strides, inner.offset});
  producer joined = source;
  joined.inputs = inputs;
  const line_nests nests = plan_fold(joined, lines);
  tile_planner planner(nests, nested, packets);
  if (!planner.choose_axes()) return std::nullopt;
  return planner.plan(processors);
}

}  // namespace dotcast::detail
