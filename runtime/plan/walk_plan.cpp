#include "dotcast/runtime/plan/walk_plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

namespace dotcast::detail {
namespace {

constexpr int block_bits = std::countr_zero(unsigned{block_threads});

/// The most stops that a thread of a fold is asked to take, and the blocks to split a fold into.
constexpr index long_share = 16;
constexpr index blocks_per_processor = 20;

int bits_for(index count) {
  return count <= 1 ? 0 : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

/// Whether a track's packets on `axis` all start on a multiple of `width`, and are contiguous.
bool is_packable(const nest& loops, int track, int axis, int width, const nest* outer = nullptr) {
  const operand* array = loops.operands[track];
  if (array == nullptr || !array->has_packets || loops.strides[axis][track] != 1) return false;
  index start = 0;
  for (const nest* each : {&loops, outer}) {
    if (each == nullptr) continue;
    start += each->offsets[track];
    for (int other = 0; other < each->rank; ++other) {
      const bool moves = each->extents[other] > 1 && (each != &loops || other != axis);
      if (moves && each->strides[other][track] % width != 0) return false;
    }
  }
  const index size = array->element.size;
  const index address = reinterpret_cast<std::intptr_t>(array->data()) + start * size;
  return width == 1 || address % (width * size) == 0;
}

/// Builds a walk digit by digit, the fastest first.
class walk_builder {
 public:
  /// `outer` is a nest whose offsets a kernel adds to this one's.
  walk_builder(const nest& loops, const nest* outer) : loops_(loops), outer_(outer) {
    plan_.tracks.resize(static_cast<std::size_t>(loops.tracks) + coordinate_tracks);
    plan_.head.stops = 1;
    plan_.head.advance_shift = -1;
    plan_.head.along_extent = 1;
    plan_.head.across_extent = 1;
  }

  void set_packets(int axis, spacing style, packet_shape packets, index threads_between) {
    plan_.packet_axis = axis;
    plan_.style = style;
    plan_.head.along_extent = loops_.extents[axis];
    const index step = style == spacing::interleaved ? threads_between : 1;
    plan_.head.step_shift = bits_for(step);
    for (int t = 0; t < loops_.tracks + coordinate_tracks; ++t) {
      track& each = plan_.tracks[static_cast<std::size_t>(t)];
      each.step = step * stride(axis, t);
      each.jump = packets.width * threads_between * stride(axis, t);
      each.is_packed =
          t < loops_.tracks && step == 1 && is_packable(loops_, t, axis, packets.width, outer_);
    }
  }

  void set_across(int axis) {
    across_axis_ = axis;
    plan_.head.across_extent = loops_.extents[axis];
  }

  /// Adds a digit that moves `distance` along `axis`.
  void add_digit(int axis, index radix, index distance = 1) {
    if (radix == 1) return;
    const int position = plan_.head.digit_count++;
    for (int t = 0; t < loops_.tracks + coordinate_tracks; ++t) {
      plan_.tracks[static_cast<std::size_t>(t)].strides[position] = distance * stride(axis, t);
    }
    digit& added = plan_.head.digits[position];
    added.radix = radix;
    if (radix > 0 && radix <= std::numeric_limits<std::int32_t>::max()) {
      added.shift = static_cast<std::uint32_t>(bits_for(radix));
      const index excess = (index{1} << added.shift) - radix;
      added.multiplier = static_cast<std::uint32_t>((excess << 32) / radix + 1);
    }
    plan_.head.stops *= radix;
  }

  /// Adds a digit for what is left of `axis` when the digits so far cover `covered` of it.
  void add_rest(int axis, index covered) {
    add_digit(axis, divide_up(loops_.extents[axis], covered), covered);
  }

  walk_plan finish() {
    index largest = plan_.head.stops;
    for (int t = 0; t < loops_.tracks + coordinate_tracks; ++t) {
      track& each = plan_.tracks[static_cast<std::size_t>(t)];
      if (t < loops_.tracks) each.origin = loops_.offsets[t];
      if (t < loops_.tracks && loops_.operands[t] != nullptr)
        each.data = loops_.operands[t]->data();
      if (plan_.head.digit_count > 0) each.last_stride = each.strides[plan_.head.digit_count - 1];
      index reach = 0;
      for (int d = 0; d < plan_.head.digit_count; ++d) {
        reach += std::abs(each.strides[d]) * (plan_.head.digits[d].radix - 1);
      }
      largest = std::max(largest, reach);
    }
    plan_.head.is_narrow = largest <= std::numeric_limits<std::int32_t>::max();
    return std::move(plan_);
  }

 private:
  index stride(int axis, int track) const {
    if (track < loops_.tracks) return loops_.strides[axis][track];
    return axis == (track == loops_.tracks ? plan_.packet_axis : across_axis_) ? 1 : 0;
  }

  const nest& loops_;
  const nest* outer_;
  int across_axis_ = -1;
  walk_plan plan_{.head = {}, .tracks = {}, .packet_axis = -1, .style = spacing::adjacent};
};

struct packet_choice {
  int axis;
  spacing style;
  index threads_between;
};

walk_plan build_walk(const nest& loops, const nest* outer, packet_shape packets,
                     packet_choice choice) {
  walk_builder builder(loops, outer);
  builder.set_packets(choice.axis, choice.style, packets, choice.threads_between);
  for (int axis = 0; axis < loops.rank; ++axis) {
    if (axis != choice.axis) {
      builder.add_rest(axis, 1);
      continue;
    }
    builder.add_digit(axis, choice.threads_between,
                      choice.style == spacing::interleaved ? 1 : packets.width);
    builder.add_rest(axis, choice.threads_between * packets.elements());
  }
  return builder.finish();
}

/// Notes how far apart a thread's stops are, if it takes every `stride`-th and they lie in a line.
void set_advance(walk_plan& plan, const nest& loops, packet_shape packets, index stride) {
  if (plan.packet_axis != 0) return;
  const index distance = stride * packets.elements();
  plan.head.advance_shift = bits_for(distance);
  for (int t = 0; t < loops.tracks; ++t)
    plan.tracks[static_cast<std::size_t>(t)].advance = distance * loops.strides[0][t];
}

walk_plan build_plain_walk(const nest& loops) {
  walk_builder builder(loops, nullptr);
  for (int axis = 0; axis < loops.rank; ++axis) builder.add_rest(axis, 1);
  return builder.finish();
}

/// Wide packets pay only if every array can use them, or if random blocks would be drawn again.
bool prefers_adjacent(const nest& loops, const nest* outer, int width) {
  bool any = false;
  bool all = true;
  for (int t = 0; t < loops.tracks; ++t) {
    const bool packable = is_packable(loops, t, 0, width, outer);
    if (packable && !loops.is_memory(t)) return true;
    any = any || packable;
    all = all && (packable || !loops.is_memory(t) || loops.strides[0][t] == 0);
  }
  return any && all;
}

/// Weighs threads that hang over the end of an axis against short runs of memory.
packet_choice choose_packets(const nest& loops, const nest* outer, packet_shape packets,
                             index threads, index already_adjacent) {
  const bool is_packed = prefers_adjacent(loops, outer, packets.width);
  packet_choice best{0, spacing::adjacent, 1};
  double least = std::numeric_limits<double>::infinity();
  index inner = already_adjacent;
  for (int axis = 0; axis < loops.rank && loops.size() > 0; ++axis) {
    const bool is_adjacent = is_packed && axis == 0;
    for (index between = threads; between >= 1; between /= 2) {
      const index extent = loops.extents[axis];
      const double overhang = static_cast<double>(round_up(extent, between * packets.elements())) /
                              static_cast<double>(extent);
      const index run = inner * between * (is_adjacent ? packets.width : 1);
      const double scatter = run % warp_threads == 0 ? 1 : 1 + 8.0 / static_cast<double>(run);
      const double cost = overhang * scatter * (is_adjacent ? 1 : 1.1);
      if (cost < least - 0.02) {
        least = cost;
        best = {axis, is_adjacent ? spacing::adjacent : spacing::interleaved, between};
      }
    }
    inner *= loops.extents[axis];
  }
  return best;
}

/// Whether a transposed operand's runs are misaligned, so that a warp should load them together.
bool needs_shared_loads(const nest& loops, int track, int axis, packet_shape packets) {
  return loops.is_memory(track) && loops.operands[track]->element.size <= 8 &&
         loops.strides[axis][track] == 1 && std::abs(loops.strides[0][track]) > 1 &&
         loops.extents[0] > warp_threads / 2 && loops.extents[axis] > packets.elements() &&
         !is_packable(loops, track, axis, packets.width);
}

/// Lanes lie along axis 0, and each thread has a run along `axis`; a block's warps stack their
/// runs.
walk_plan build_tiled_walk(const nest& loops, int axis, packet_shape packets) {
  bool is_misaligned = false;
  for (int t = 0; t < loops.tracks; ++t)
    is_misaligned |= needs_shared_loads(loops, t, axis, packets);
  const index lanes = std::min<index>(warp_threads, index{1} << bits_for(loops.extents[0]));
  const index runs = divide_up(loops.extents[axis], packets.elements());
  // A misaligned tile is wider, so that its rows have fewer partial sectors.
  const index stacked =
      std::min(block_threads / lanes / (is_misaligned ? 2 : 1), index{1} << bits_for(runs));
  walk_builder builder(loops, nullptr);
  builder.set_packets(axis, spacing::tiled, packets, 1);
  builder.set_across(0);
  builder.add_digit(0, lanes);
  builder.add_digit(axis, stacked, packets.elements());
  builder.add_rest(0, lanes);
  builder.add_rest(axis, stacked * packets.elements());
  for (int other = 1; other < loops.rank; ++other) {
    if (other != axis) builder.add_rest(other, 1);
  }
  walk_plan plan = builder.finish();
  for (int t = 0; t < loops.tracks; ++t) {
    plan.tracks[static_cast<std::size_t>(t)].is_shared =
        needs_shared_loads(loops, t, axis, packets);
  }
  return plan;
}

/// Whether what a row reads is read again for the next, as in a stencil or from a long stretched
/// row.
bool rows_share_memory(const nest& loops) {
  constexpr index stays_cached = 1 << 20;
  for (int t = 0; t < loops.tracks && loops.rank > 1; ++t) {
    if (!loops.is_memory(t)) continue;
    if (loops.strides[1][t] == 0 && loops.strides[0][t] != 0 && loops.extents[0] > stays_cached)
      return true;
    for (int u = 0; u < t; ++u) {
      const index apart = std::abs(loops.offsets[t] - loops.offsets[u]);
      if (loops.operands[u]->storage == loops.operands[t]->storage && apart != 0 &&
          apart == std::abs(loops.strides[1][t]))
        return true;
    }
  }
  return false;
}

/// Keeps neighbouring rows within a thread or a block, so that the L1 cache serves what they share.
walk_plan build_stacked_walk(const nest& loops, packet_shape packets, spacing style) {
  if (loops.extents[1] >= index{8} * packets.elements()) {
    return build_walk(loops, nullptr, packets, {1, spacing::interleaved, 1});
  }
  walk_builder builder(loops, nullptr);
  builder.set_packets(0, style, packets, warp_threads);
  builder.add_digit(0, warp_threads, style == spacing::interleaved ? 1 : packets.width);
  builder.add_rest(1, 1);
  builder.add_rest(0, index{warp_threads} * packets.elements());
  for (int axis = 2; axis < loops.rank; ++axis) builder.add_rest(axis, 1);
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

}  // namespace

bool is_contiguous(const nest& loops, int packet_width) {
  if (loops.rank > 1) return false;
  for (int t = 0; t < loops.tracks; ++t) {
    const bool only_counts = !loops.operands[t]->has_packets && loops.strides[0][t] == 1;
    if (!only_counts && !is_packable(loops, t, 0, packet_width)) return false;
  }
  return true;
}

walk_plan plan_map_walk(const nest& loops, packet_shape packets) {
  if (const int axis = disputed_axis(loops); axis != 0)
    return build_tiled_walk(loops, axis, packets);
  const packet_choice choice = choose_packets(loops, nullptr, packets, warp_threads, 1);
  if (choice.axis == 0 && choice.threads_between == warp_threads && rows_share_memory(loops)) {
    return build_stacked_walk(loops, packets, choice.style);
  }
  return build_walk(loops, nullptr, packets, choice);
}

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
  set_advance(along, nests.along, how.packets, how.is_ordered ? 1 : parts);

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

bool has_short_lines(const fold_nests& nests, int processors) {
  const bool are_many = nests.lines.size() >= index{processors} * 64 * block_threads;
  return nests.along.rank == 1 &&
         nests.along.size() <= (nests.lines_are_innermost && are_many ? 256 : 7);
}

walk_plan plan_short_line_walk(const fold_nests& nests, packet_shape packets) {
  walk_plan plan = build_walk(nests.lines, &nests.along, packets,
                              choose_packets(nests.lines, &nests.along, packets, warp_threads, 1));
  for (int t = 0; t < nests.along.tracks; ++t)
    plan.tracks[static_cast<std::size_t>(t)].advance = nests.along.strides[0][t];
  return plan;
}

walk_plan plan_scan_walk(const fold_nests& nests, int packet_width) {
  nest whole = nests.along;
  std::copy_n(nests.lines.offsets, whole.tracks, whole.offsets);
  for (int axis = 0; axis < nests.lines.rank && nests.lines.size() > 1; ++axis) {
    std::copy_n(nests.lines.strides[axis], whole.tracks, whole.strides[whole.rank]);
    whole.extents[whole.rank++] = nests.lines.extents[axis];
  }
  return build_walk(whole, nullptr, {packet_width, 1}, {0, spacing::adjacent, 1});
}

fold_walks plan_line_walks(const fold_nests& nests, packet_shape packets) {
  walk_plan along = build_walk(nests.along, &nests.lines, packets, {0, spacing::adjacent, 1});
  set_advance(along, nests.along, packets, 1);
  return {build_plain_walk(nests.lines), std::move(along), {}};
}

}  // namespace dotcast::detail
