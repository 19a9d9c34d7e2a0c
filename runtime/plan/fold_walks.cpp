// The walks of reductions and tallies.
#include "dotcast/runtime/plan/walk_builder.hpp"

namespace dotcast::detail {
namespace {

constexpr int block_bits = std::countr_zero(unsigned{block_threads});

/// The most stops that a thread of a fold is asked to take, and the blocks to split a fold into.
constexpr index long_share = 16;
constexpr index blocks_per_processor = 20;

/// Notes how far apart a thread's stops are, if it takes every `stride`-th and they lie in a line.
void link_stops(walk_plan& plan, const nest& loops, packet_shape packets, index stride) {
  if (plan.packet_axis != 0) return;
  const index distance = stride * packets.elements();
  plan.head.advance_shift = bits_for(distance);
  set_advance(plan, loops, distance);
}

walk_plan build_plain_walk(const nest& loops) {
  walk_builder builder(loops, nullptr);
  for (int axis = 0; axis < loops.rank; ++axis) builder.add_rest(axis, 1);
  return builder.finish();
}

crew choose_crew(const fold_nests& nests, const fold& how, int max_line_bits, index min_stops) {
  const index stops = divide_up(nests.along.size(), how.packets.elements());
  int line_bits = 0;
  if (nests.lines_are_innermost) {
    line_bits = std::max(std::min<int>(bits_for(nests.lines.size()), 6),
                         block_bits - bits_for(divide_up(stops, min_stops)));
  } else {
    // A few threads share even a short line, so that together they read whole sectors.
    const index parts = std::max(std::min<index>(stops / 2, 8), stops / min_stops);
    line_bits = std::max(block_bits - bits_for(parts), 0);
  }
  line_bits = std::min(line_bits, max_line_bits);
  return {
      .line_bits = line_bits,
      .part_bits = block_bits - line_bits,
      .lines_are_innermost = nests.lines_are_innermost,
      .line_groups = static_cast<unsigned>(divide_up(nests.lines.size(), index{1} << line_bits)),
      .splits = 1,
      .stops_per_split = 0,
      .line_length = nests.along.size()};
}

/// `min_stops` is the least work worth a thread; `max_line_bits` limits the lines of a block.
fold_walks plan_fold_walks(const fold_nests& nests, const fold& how, int processors,
                           int max_line_bits, index min_stops) {
  // Long shares spread the cost of merging, as far as there is work to keep the GPU full with them.
  const index all_stops =
      nests.lines.size() * divide_up(nests.along.size(), how.packets.elements());
  const index resident = index{processors} * 8 * block_threads;
  min_stops = std::max(
      min_stops, how.is_ordered ? 4 : std::clamp<index>(all_stops / (4 * resident), 2, long_share));
  crew threads = choose_crew(nests, how, max_line_bits, min_stops);
  const index parts = index{1} << threads.part_bits;
  const index adjacent_lines = threads.lines_are_innermost ? nests.lines.extents[0] : 1;
  const packet_choice choice = how.is_ordered ? packet_choice{0, spacing::adjacent, 1}
                                              : choose_packets(nests.along, &nests.lines,
                                                               how.packets, parts, adjacent_lines);
  walk_plan along = build_walk(nests.along, &nests.lines, how.packets, choice);
  link_stops(along, nests.along, how.packets, how.is_ordered ? 1 : parts);

  // Several waves of blocks, so that the last, partial one matters little. In order, a thread
  // reads a run of its own, which must be short for its neighbours to share its memory pages.
  const index rounds = divide_up(along.head.stops, parts);
  const index wanted =
      how.is_ordered ? std::min<index>(rounds, 1 << 16)
                     : divide_up(index{processors} * blocks_per_processor, threads.line_groups);
  const index most = std::min(wanted, std::max<index>(rounds / min_stops, 1));
  const index rounds_per_split = std::max<index>(divide_up(rounds, std::max<index>(most, 1)), 1);
  threads.stops_per_split = rounds_per_split * parts;
  threads.splits = static_cast<unsigned>(std::max<index>(divide_up(rounds, rounds_per_split), 1));
  return {build_plain_walk(nests.lines), std::move(along), threads};
}

/// Much shared memory leaves few blocks to hide the wait for loads. That still beats atomics in
/// global memory, if lines are long and a quarter of their slots fit.
index shared_slots_for(const fold_nests& nests, const tally_shape& table, index shared_limit) {
  const index ordinary = ordinary_shared_bytes / table.shared_size;
  if (table.slots <= ordinary) return table.slots;
  const index most = shared_limit / table.shared_size;
  if (!nests.lines_are_innermost && table.slots <= std::min(nests.along.size(), 4 * most))
    return std::min(table.slots, most);
  // A histogram's last slots, for values out of range, may be crowded however many bins it has.
  return 3;
}

}  // namespace

fold_walks plan_reduction(const fold_nests& nests, const fold& how, int processors) {
  return plan_fold_walks(nests, how, processors, block_bits, 1);
}

tally_plan plan_tally(const fold_nests& nests, const fold& how, const tally_shape& table,
                      int processors, index shared_limit) {
  const index slots = shared_slots_for(nests, table, shared_limit);
  const auto bits_within = [&](index bytes) {
    return std::max(floor_bits(std::min(bytes, shared_limit) / (slots * table.shared_size)), 0);
  };
  // 24 KiB cost no blocks. It pays to lose some if eight neighbours then read whole sectors.
  const int line_bits = std::max(
      bits_within(24 << 10), nests.lines_are_innermost ? std::min(bits_within(64 << 10), 3) : 0);
  // A block must count many elements for each counter that it clears and writes out.
  const index min_stops = std::max<index>(1, slots / 512);
  return {plan_fold_walks(nests, how, processors, line_bits, min_stops), static_cast<int>(slots)};
}

bool has_short_lines(const fold_nests& nests, int processors) {
  const bool are_many = nests.lines.size() >= index{processors} * 64 * block_threads;
  return nests.along.rank == 1 &&
         nests.along.size() <= (nests.lines_are_innermost && are_many ? 256 : 7);
}

walk_plan plan_line_walk(const fold_nests& nests, packet_shape packets) {
  walk_plan plan = build_walk(nests.lines, &nests.along, packets,
                              choose_packets(nests.lines, &nests.along, packets, warp_threads, 1));
  set_advance(plan, nests.along);
  return plan;
}

}  // namespace dotcast::detail
