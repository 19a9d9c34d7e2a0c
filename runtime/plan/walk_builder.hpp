// Builds a walk from a nest, and chooses how its packets lie. Maps and folds share this.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

#include "dotcast/runtime/plan/walk_plan.hpp"

namespace dotcast::detail {

/// Whether a track's packets on `axis` all start on a multiple of `width`, and are contiguous.
inline bool is_packable(const nest& loops, int track, int axis, int width,
                        const nest* outer = nullptr) {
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

inline walk_plan build_walk(const nest& loops, const nest* outer, packet_shape packets,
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

/// Has each track advance by `distance` along the innermost axis of `loops`.
inline void set_advance(walk_plan& plan, const nest& loops, index distance = 1) {
  for (int t = 0; t < loops.tracks; ++t)
    plan.tracks[static_cast<std::size_t>(t)].advance = distance * loops.strides[0][t];
}

/// Has threads prefetch `jumps` ahead. Of several views of nearly the same memory, one does.
inline void set_prefetch(walk_plan& plan, const nest& loops, index jumps) {
  plan.head.jumps_ahead = static_cast<int>(jumps);
  for (int t = 0; t < loops.tracks; ++t) {
    track& each = plan.tracks[static_cast<std::size_t>(t)];
    each.is_prefetched = loops.is_memory(t);
    for (int u = 0; u < t && each.is_prefetched; ++u) {
      const track& other = plan.tracks[static_cast<std::size_t>(u)];
      each.is_prefetched =
          other.data != each.data || std::abs(other.origin - each.origin) > std::abs(each.jump);
    }
  }
}

/// Wide packets pay only if every array can use them, or if random blocks would be drawn again.
inline bool prefers_adjacent(const nest& loops, const nest* outer, int width) {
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
inline packet_choice choose_packets(const nest& loops, const nest* outer, packet_shape packets,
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

}  // namespace dotcast::detail
