// The tiles of scans.
#include "dotcast/runtime/plan/thread_map_builder.hpp"

namespace dotcast::detail {
namespace {

/// A running total passes between tiles in about a microsecond, in which this many must proceed.
constexpr index tiles_per_step = 64;
/// Far enough to hide the wait for memory, and near enough to stay in the L2 cache.
constexpr int prefetched_tiles = 124;

/// The scanned axes, followed by the lines' axes from `first_axis` on.
loop_nest sequence_of(const line_nests& nests, int first_axis) {
  loop_nest whole = nests.along;
  std::copy_n(nests.lines.offsets, whole.accessors, whole.offsets);
  for (int axis = first_axis; axis < nests.lines.rank && nests.lines.size() > 1; ++axis)
    whole.append(nests.lines, axis);
  merge_axes(whole);
  return whole;
}

/// The lines that lie side by side in memory.
loop_nest neighbours_of(const scan_nests& nests) {
  loop_nest neighbours = nests.lines;
  neighbours.rank = std::max(nests.neighbour_axes, 1);
  if (nests.neighbour_axes == 0) neighbours.extents[0] = 1;
  std::fill_n(neighbours.offsets, neighbours.accessors, 0);
  return neighbours;
}

/// Where few lines are neighbours, a tile takes those of a second axis too.
void add_second_neighbours(scan_nests& nests) {
  loop_nest& lines = nests.lines;
  if (lines.extents[0] >= warp_threads) return;
  for (const int t : {nests.target(), nests.lead}) {
    const int nearest = lines.rank > 1 ? axes_by_distance(lines, t, 1)[0] : 0;
    if (nearest == 0 || lines.strides[nearest][t] == 0 ||
        std::abs(lines.strides[nearest][t]) > std::abs(nests.along.strides[0][t]))
      continue;
    swap_axes(lines, 1, nearest);
    if (t == nests.target() && lines.strides[1][t] < lines.strides[0][t]) swap_axes(lines, 0, 1);
    nests.neighbour_axes = 2;
    return;
  }
}

/// Whether the target's rows start on 16 bytes, so that tiles side by side seldom share a sector.
bool has_aligned_rows(const line_nests& nests) {
  const int size = nests.along.operands[nests.target()]->element.size;
  return nests.along.strides[0][nests.target()] * size % 16 == 0;
}

/// A narrow tile has more threads on a line to look back with. But a sector that two tiles write
/// is slow, so tiles of misaligned rows are wider.
int lines_in_tile(index line_count, bool is_aligned) {
  constexpr int wide = 2 * warp_threads;
  if (line_count >= max_tile_lines * tiles_per_step) return max_tile_lines;
  const int whole_warps = is_aligned ? warp_threads : wide;
  const bool wastes_little =
      line_count > 56 && 3 * round_up(line_count, whole_warps) < 4 * line_count;
  if (wastes_little) return whole_warps;
  return static_cast<int>(divide_up(line_count, divide_up(line_count, wide)));
}

/// The threads of a line that load a stretch together: enough to fill a warp, and twice that if
/// fewer warps then straddle two stretches and no more threads go idle.
index threads_together(int lines) {
  const index least = index{1} << bits_for(divide_up(warp_threads, lines));
  const bool straddles = least > 2 && least * lines % warp_threads != 0;
  return straddles && block_threads / lines / least % 2 == 0 ? 2 * least : least;
}

/// A tile that turns is as long as it can be, with a warp of lines side by side.
int lines_in_turning_tile(index line_count, index length, int run) {
  const index filled = (index{block_threads} * run) >> bits_for(length);
  const index most = std::clamp<index>(filled, warp_threads, max_tile_lines);
  return static_cast<int>(divide_up(line_count, divide_up(line_count, most)));
}

/// Up to eight threads cover a stretch of the operand that lies along the lines.
packet_choice turning_packets(const scan_nests& nests, const loop_nest& neighbours,
                              const loop_nest& row, packet_shape packets, int lines) {
  const int along = nests.stores_along ? nests.target() : nests.lead;
  const index between = std::min(index{1} << floor_bits(block_threads / lines),
                                 std::max<index>(threads_together(lines), 8));
  const bool is_packed = lines >= 8 && is_packable(row, along, 0, packets.width, &neighbours);
  return {0, is_packed ? spacing::adjacent : spacing::interleaved, between};
}

/// Wide tiles are quicker with fewer blocks and more L1 cache, if the other blocks would only have
/// waited for the tiles above them.
int shared_percent_for(const scan_tiling& threads, int processors) {
  if (threads.lines.divisor <= warp_threads || threads.tiles_across < tiles_per_step) return 0;
  return threads.tiles_across < 3U * processors ? 55 : 70;
}

/// Groups tiles until the running total is quick enough. Gives the tile states that a line needs.
index add_levels(scan_tiling& threads) {
  if (threads.tiles_across >= tiles_per_step) threads.radix_bits = 0;
  index tile_states = 0;
  index group = 1;
  do {
    group <<= threads.radix_bits;
    tile_states += threads.states_at(threads.levels++);
  } while (group < threads.tiles_along && group * threads.tiles_across < tiles_per_step);
  return tile_states + threads.groups_at(threads.levels - 1);
}

}  // namespace

scan_nests plan_scan_nests(const producer& source, const line_set& lines) {
  scan_nests nests{plan_fold(source, lines)};
  if (nests.lines.size() == 1 || nests.lead < 0) return nests;
  const bool writes_along = nests.along.strides[0][nests.target()] == 1;
  nests.stores_along = nests.lines_are_innermost && writes_along;
  nests.loads_along = !nests.lines_are_innermost && !writes_along;
  if (nests.loads_along) follow_memory_order(nests.lines, nests.target());
  if (!nests.lines_are_innermost && writes_along) return nests;
  nests.neighbour_axes = 1;
  add_second_neighbours(nests);
  return nests;
}

bool scatters_scan(const scan_nests& nests) {
  if (nests.lines.size() * nests.along.size() < worth_reordering || nests.lead < 0 ||
      !nests.lines.is_memory(nests.lead) || nests.lines.size() == 1)
    return false;
  loop_nest order = neighbours_of(nests);
  order.append(nests.along, 0);
  for (int axis = nests.neighbour_axes; axis < nests.lines.rank; ++axis)
    order.append(nests.lines, axis);
  if (nests.turns()) merge_axes(order);
  const int near_axes = std::max(nests.neighbour_axes, 1) + 1;
  return is_scattered(order, nests.lead, near_axes) ||
         is_scattered(order, nests.target(), near_axes);
}

scan_plan plan_scan(const scan_nests& nests, packet_shape packets, int run, int processors) {
  const loop_nest neighbours = neighbours_of(nests);
  const loop_nest sequence = sequence_of(nests, nests.neighbour_axes);
  loop_nest row = sequence;
  row.rank = 1;
  const int lines = nests.turns() ? lines_in_turning_tile(neighbours.size(), row.size(), run)
                                  : lines_in_tile(neighbours.size(), has_aligned_rows(nests));
  const packet_choice choice =
      nests.turns() ? turning_packets(nests, neighbours, row, packets, lines)
                    : choose_packets(row, &neighbours, packets, threads_together(lines), lines);
  thread_plan along = build_thread_map(sequence, &neighbours, packets, choice);
  set_advance(along, neighbours);
  set_carry(along, neighbours);

  const auto between = static_cast<int>(choice.threads_between);
  const int parts = block_threads / lines / between * between;
  const index length = nests.along.size();
  const index items = along.map.fragments * packets.elements();
  const index across = divide_up(neighbours.size(), lines);
  const index tiles = divide_up(items, index{parts} * run);
  // An odd multiple keeps the lines that a warp loads on different banks.
  const int pitch_unit = nests.turns() && lines >= 8 ? 1 : between;
  scan_tiling threads{.lines = fast_divisor<int>::of(lines),
                      .parts = fast_divisor<int>::of(parts),
                      .line_run = fast_divisor<index>::of(neighbours.extents[0]),
                      .run = run,
                      .threads_between = between,
                      .pitch = (parts * padded_run(run) / pitch_unit | 1) * pitch_unit,
                      .radix_bits = floor_bits(std::min(block_threads / lines, warp_threads)),
                      .levels = 0,
                      .tiles_across = static_cast<unsigned>(across),
                      .tiles_along = static_cast<unsigned>(tiles),
                      .line_count = neighbours.size(),
                      .items = items,
                      .padded_row = round_up(row.size(), index{between} * packets.elements()),
                      .row_length = row.size(),
                      .restarts_after = sequence.size() > length ? length : 0,
                      .loads_along = nests.loads_along,
                      .stores_along = nests.stores_along};
  const index tile_states = add_levels(threads) * threads.line_count;
  // Memory would idle while tiles wait for each other, unless it worked for later ones.
  const index jumps_in_tile = index{parts / between} * (run / packets.width);
  if (4 * across <= prefetched_tiles)
    set_prefetch(along, sequence, prefetched_tiles / across * jumps_in_tile);
  return {std::move(along), threads, tile_states, shared_percent_for(threads, processors)};
}

}  // namespace dotcast::detail
