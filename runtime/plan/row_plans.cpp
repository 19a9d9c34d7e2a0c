// The tiles of row programs.
#include <array>
#include <cstdlib>

#include "dotcast/runtime/plan/thread_map_builder.hpp"

namespace dotcast::detail {
namespace {

constexpr index least_tile = 1024;
/// Each tile reads the states of all pieces of its lines. More would cost as much as the tile.
constexpr index most_exchanged_states = 1024;

bool varies_by_line(const line_nests& nests, int t) { return nests.lines.strides[0][t] != 0; }
bool varies_by_value(const line_nests& nests, int t) { return nests.along.strides[0][t] != 0; }

/// The input whose place the output takes, or -1. A thread reads an element last just before it
/// writes that result.
int overwritten_input(const line_nests& nests) {
  const int output = nests.target();
  for (int t = 0; t < output; ++t) {
    if (nests.lines.is_memory(t) &&
        nests.lines.operands[t]->element == nests.lines.operands[output]->element &&
        varies_by_line(nests, t) == varies_by_line(nests, output) &&
        varies_by_value(nests, t) == varies_by_value(nests, output))
      return t;
  }
  return -1;
}

bool takes_room(const line_nests& nests, int t) {
  return t == nests.target() ? overwritten_input(nests) < 0 : nests.lines.is_memory(t);
}

/// The shared memory for a tile, less its padding.
index bytes_of(const line_nests& nests, index lines, index length) {
  index bytes = 0;
  for (int t = 0; t <= nests.target(); ++t) {
    if (!takes_room(nests, t)) continue;
    bytes += nests.lines.element_size(t) * (varies_by_line(nests, t) ? lines : 1) *
             (varies_by_value(nests, t) ? length : 1);
  }
  return bytes;
}

struct tile_extents {
  index lines, length;
};

/// A tile of whole lines in about `room` bytes, or in `most` where fewer lines would be too few.
std::optional<tile_extents> whole_lines(const line_nests& nests, index room, index most,
                                        index fewest) {
  const index length = nests.along.extents[0];
  const index all_lines = nests.lines.extents[0];
  const index common = bytes_of(nests, 0, length);
  const index each = std::max<index>(bytes_of(nests, 1, length) - common, 1);
  const index fitting = std::max((room - common) / each, fewest);
  if (common + fewest * each > most) return std::nullopt;
  const index lines = fitting >= block_threads ? fitting / block_threads * block_threads
                                               : index{1} << floor_bits(fitting);
  return tile_extents{std::min(std::max(lines, fewest), all_lines), length};
}

/// Gives nothing where a tile would read too little of each cache line.
std::optional<tile_extents> choose_extents(const line_nests& nests, index budget, int processors) {
  // Several blocks share a multiprocessor, so that some compute while another waits for memory.
  // Short lines keep a thread less busy, and an input that all lines read takes room in each tile.
  const index length = nests.along.extents[0];
  const index most = budget / 2;
  const bool has_much_in_common = bytes_of(nests, 0, length) > budget / 32;
  const index full = has_much_in_common ? most : budget / (length < 64 ? 4 : 3);
  if (full < bytes_of(nests, 1, least_tile)) return std::nullopt;
  // Little work is cut smaller, so that all processors have some.
  const index share = nests.lines.size() * nests.along.size() / (2 * index{processors});
  const index room = std::min(bytes_of(nests, 1, std::max(share, least_tile)), full);

  const index all_lines = nests.lines.extents[0];
  const index fewest = std::min<index>(nests.lines_are_innermost ? warp_threads : 1, all_lines);
  if (const auto whole = whole_lines(nests, room, most, fewest)) return whole;
  if (fewest > 1 && fewest < all_lines && room == full) return std::nullopt;
  // The pieces of a line run together. Blocks that no whole line would fill take some too.
  const index blocks = index{processors} * (budget / full);
  const index needed = divide_up(bytes_of(nests, fewest, length), room);
  const index pieces = needed > blocks ? needed : blocks / (blocks / needed);
  return tile_extents{fewest, round_up(divide_up(length, pieces), warp_threads)};
}

/// The most threads of a warp that share a bank of shared memory, for 4-byte elements.
int bank_conflicts(const block_layout& threads, index pitch) {
  const int inner_bits = threads.lines_are_innermost ? threads.line_bits : threads.part_bits;
  std::array<int, warp_threads> users{};
  for (index lane = 0; lane < warp_threads; ++lane) {
    const index inner = lane % (index{1} << inner_bits);
    const index outer = lane >> inner_bits;
    ++users[(threads.lines_are_innermost ? inner * pitch + outer : outer * pitch + inner) %
            warp_threads];
  }
  return std::ranges::max(users);
}

/// Chooses the distance between a tile's rows, and the order of its threads, for few conflicts.
/// Only rows of whole packets are padded: others move in packets only while they are one run.
index spread_over_banks(block_layout& threads, index length) {
  // A thread for each row would always conflict fourfold. From 8 on, losing packets costs less.
  if (threads.part_bits == 0) return length % 4 == 0 && length >= 8 ? length + 1 : length;
  const index longest = length % 4 == 0 ? length + warp_threads - 4 : length;
  std::tuple best(warp_threads + 1, length, false);
  for (index pitch = length; pitch <= longest && std::get<0>(best) > 2; pitch += 4) {
    for (const bool lines_first : {false, true}) {
      threads.lines_are_innermost = lines_first;
      best = std::min(best, {std::max(bank_conflicts(threads, pitch), 2), pitch, lines_first});
    }
  }
  threads.lines_are_innermost = std::get<2>(best);
  return std::get<1>(best);
}

/// The axes along the lines and then those across them. Each kind starts with its innermost.
thread_plan number_tiles(const line_nests& nests, index lines, index length) {
  loop_nest all = nests.lines;
  all.rank = 0;
  for (const loop_nest* each : {&nests.along, &nests.lines}) {
    for (int axis = 0; axis < each->rank; ++axis) all.append(*each, axis);
  }
  const int first_across = nests.along.rank;
  thread_map_builder builder(all, nullptr);
  builder.set_packets({0, spacing::adjacent, 1}, {});
  builder.set_across(first_across);
  for (int axis = 0; axis < all.rank; ++axis)
    builder.add_rest(axis, axis == 0 ? length : axis == first_across ? lines : 1);
  return builder.finish();
}

/// One axis of an operand's tile, with its strides in bytes.
struct tile_axis {
  bool is_lines;
  int extent, stride, shared_stride;
  /// Whether every tile has all of it.
  bool is_whole;
};

tile_runs runs_of(tile_axis inner, tile_axis outer, int size) {
  const auto rank = [](const tile_axis& axis) {
    return std::pair(axis.stride == 0 || axis.extent == 1, std::abs(axis.stride));
  };
  if (rank(outer) < rank(inner)) std::swap(inner, outer);
  const bool is_contiguous = inner.stride == size && inner.shared_stride == size;
  const bool are_joined = is_contiguous && inner.is_whole && outer.stride == inner.extent * size &&
                          outer.shared_stride == outer.stride;
  const bool are_several = !are_joined && !rank(outer).first;
  const bool moves = inner.stride != 0;
  const index length = index{moves ? inner.extent : 1} * (are_joined ? outer.extent : 1);
  return {
      .has_lines = are_joined || (moves && inner.is_lines),
      .has_values = are_joined || (moves && outer.is_lines),
      .per_line = are_several && outer.is_lines,
      .per_value = are_several && inner.is_lines,
      .have_packets = is_contiguous &&
                      (!are_several || (outer.stride | outer.shared_stride) % packet_bytes == 0),
      .packet_bits = std::min(bits_for(length * size / packet_bytes), block_bits),
      .element_bits = std::min(bits_for(length), block_bits),
      .apart = outer.stride,
      .step = inner.stride,
      .shared_apart = outer.shared_stride,
      .shared_step = inner.shared_stride};
}

/// Gives the next operand its strides and its room. `pitch` parts a tile's rows or its columns.
void add_operand(row_plan& plan, const line_nests& nests, int pitch) {
  const auto t = static_cast<int>(plan.operands.size());
  const auto per_line = static_cast<int>(nests.lines.strides[0][t]);
  const auto per_value = static_cast<int>(nests.along.strides[0][t]);
  row_operand& operand = plan.operands.emplace_back(row_operand{{per_line, per_value}});
  if (!nests.lines.is_memory(t)) return;

  const row_tiling& tiling = plan.tiling;
  const auto size = static_cast<int>(nests.lines.element_size(t));
  operand.strides = {per_line != 0 ? size : 0, per_value != 0 ? size : 0};
  if (per_line != 0 && per_value != 0)
    (nests.lines_are_innermost ? operand.strides.per_value : operand.strides.per_line) *= pitch;
  operand.runs = runs_of({false, tiling.length, per_value * size, operand.strides.per_value,
                          tiling.length == nests.along.extents[0]},
                         {true, tiling.lines, per_line * size, operand.strides.per_line,
                          tiling.lines == nests.lines.extents[0]},
                         size);
  if (!takes_room(nests, t)) {
    operand.first_byte =
        plan.operands[static_cast<std::size_t>(overwritten_input(nests))].first_byte;
    return;
  }
  operand.first_byte = plan.shared_bytes;
  // The spare packet lets a tile start at any phase.
  const index span = operand.strides.of(tiling.lines - 1, tiling.length - 1) + size;
  plan.shared_bytes += static_cast<int>(round_up(span, packet_bytes)) + packet_bytes;
}

/// The kernel keeps strides within a tile in 32 bits.
bool has_narrow_strides(const line_nests& nests) {
  for (int t = 0; t < nests.lines.accessors; ++t) {
    const index largest =
        std::max(std::abs(nests.lines.strides[0][t]), std::abs(nests.along.strides[0][t]));
    if (largest > std::numeric_limits<int>::max() /
                      (nests.lines.is_memory(t) ? nests.lines.element_size(t) : 1))
      return false;
  }
  return true;
}

}  // namespace

std::optional<row_plan> plan_rows(const line_nests& nests, int state_size, int processors,
                                  index shared_limit) {
  if (!has_narrow_strides(nests)) return std::nullopt;
  // Each of up to four blocks also needs its states, and some padding.
  const int state_bytes = block_threads * state_size;
  const auto extents = choose_extents(nests, shared_limit - 3 * (state_bytes + 1024), processors);
  if (!extents) return std::nullopt;
  const auto [lines, length] = *extents;
  const index splits =
      divide_up(nests.along.extents[0], length) * (nests.along.size() / nests.along.extents[0]);
  if (splits > 1 && splits * lines > most_exchanged_states) return std::nullopt;
  const int line_bits = std::min(bits_for(lines), block_bits);
  block_layout threads{.line_bits = line_bits,
                       .part_bits = block_bits - line_bits,
                       .lines_are_innermost = true,
                       .line_groups = 1,
                       .splits = static_cast<unsigned>(splits),
                       .fragments_per_split = 0,
                       .line_length = nests.along.size()};
  const index pitch = nests.lines_are_innermost ? lines : spread_over_banks(threads, length);
  row_plan plan{{threads, static_cast<int>(lines), static_cast<int>(length),
                 splits == 1 && threads.part_bits == 0 && length < 8},
                number_tiles(nests, lines, length),
                {},
                state_bytes};
  for (int t = 0; t < nests.lines.accessors; ++t) add_operand(plan, nests, static_cast<int>(pitch));
  const bool are_many_and_tiny =
      lines * length < block_threads && plan.tiles.map.fragments > 8 * index{processors};
  if (are_many_and_tiny || plan.shared_bytes > shared_limit) return std::nullopt;
  return plan;
}

}  // namespace dotcast::detail
