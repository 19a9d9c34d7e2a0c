// The kernel of a recurrence; see runtime/plan/recurrence_tiling.hpp.
#pragma once

#include "dotcast/runtime/gpu/folding.hpp"
#include "dotcast/runtime/plan/recurrence_tiling.hpp"

namespace dotcast::detail {

/// A block's lines and their tile, in shared memory.
template <class Fused, class Reducer>
class recurrence_tile {
 public:
  using item = recurrence_item<Reducer>;
  using state = typename Reducer::result;
  static constexpr int target = Fused::input_count;

  DOTCAST_KERNEL_PART recurrence_tile(const recurrence_tiling& tiles, const thread_map& map,
                                      const fold_accessors<Fused>& accessors)
      : tiles_(tiles), accessors_(accessors) {
    extern __shared__ word16 shared_memory[];
    const index first_line = index{blockIdx.x} * tiles.lines;
    lines_ = static_cast<int>(::min(map.fragments - first_line, index{tiles.lines}));
    starts_ = reinterpret_cast<pack<index, target + 1>*>(shared_memory);
    items_ = reinterpret_cast<item*>(reinterpret_cast<char*>(shared_memory) +
                                     tiles.offset_bytes(target + 1));
    if (thread() >= lines_) return;
    const auto offsets = offsets_at(map, accessors, first_line + thread());
    DOTCAST_UNROLL
    for (int t = 0; t <= target; ++t) starts_[thread()][t] = offsets[t];
  }

  template <int Width, int Count>
  DOTCAST_KERNEL_PART void fill(const Fused& code, index first) const {
    const int apart = tiles_.loading.parts.divisor * Width;
#pragma unroll 1
    for (int number = thread(); number < tiles_.loading.count; number += block_threads) {
      const auto [line, part] = tiles_.loading.at(number);
      if (line >= lines_) continue;
      const step_range own = steps_of(line, first);
      const index position = own.first + part * Width;
      fragment<Width, Count, target + 2> here;
      DOTCAST_UNROLL
      for (int t = 0; t < target; ++t) {
        const accessor& each = accessors_[t];
        const index offset = starts_[line][t] + position * each.step;
        here.cursors[t] = {each.data, offset, each.step, each.jump,
                           each.is_packed && offset % Width == 0};
      }
      here.left = own.count - part * Width;
      here.sizes = packet_sizes<Width, Count>(here.left, apart, 0);
      const auto inputs = compute_fragment(code, here);
      item* const row = row_of(line);
      if (position == 0) row[tiles_.steps].state = at<0>(inputs[0][0]);
      DOTCAST_UNROLL
      for (int i = 0; i < Width * Count; ++i) {
        if (i % Width < here.sizes[i / Width])
          row[part * Width + i / Width * apart + i % Width].value =
              at<1>(inputs[i / Width][i % Width]);
      }
    }
  }

  DOTCAST_KERNEL_PART void step(const Reducer& reducer, index first) const {
    if (thread() >= lines_) return;
    item* const row = row_of(thread());
    const int count = steps_of(thread(), first).count;
    state latest = row[tiles_.steps].state;
    // Each value is read a step early, so that the states wait only for each other.
    auto next = row[0].value;
#pragma unroll(Reducer::cost <= 100 ? 4 : 1)
    for (int i = 0; i < count; ++i) {
      const auto value = next;
      next = row[i + 1].value;
      row[i].state = latest = reducer.next(latest, value);
    }
    row[tiles_.steps].state = latest;
  }

  /// Threads take words rather than whole members, so that a warp's stores leave no gaps.
  template <std::size_t Member>
  DOTCAST_KERNEL_PART void empty(const state_target& to, index first) const {
    using member = std::remove_cvref_t<decltype(member_of<Member>(items_->state))>;
    using word = word_t<(alignof(member) < 16 ? alignof(member) : 16)>;
    constexpr unsigned words = sizeof(member) / sizeof(word);
    const int parts = tiles_.storing.parts.divisor;
    const index stride = accessors_[target].step;
#pragma unroll 1
    for (unsigned number = threadIdx.x; number < tiles_.storing.count * words;
         number += block_threads) {
      const auto [line, part] = tiles_.storing.at(static_cast<int>(number / words));
      if (line >= lines_) continue;
      const step_range own = steps_of(line, first);
      const item* const row = row_of(line);
      char* address = to.data + (starts_[line][target] + (own.first + part) * stride) * to.pitch +
                      number % words * sizeof(word);
#pragma unroll 4
      for (int place = part; place < own.count; place += parts) {
        *reinterpret_cast<word*>(address) =
            reinterpret_cast<const word*>(&member_of<Member>(row[place].state))[number % words];
        address += parts * stride * to.pitch;
      }
    }
  }

 private:
  DOTCAST_KERNEL_PART static int thread() { return static_cast<int>(threadIdx.x); }

  template <std::size_t Member>
  DOTCAST_KERNEL_PART static const auto& member_of(const state& whole) {
    if constexpr (is_tuple<state>) {
      return at<Member>(whole);
    } else {
      return whole;
    }
  }

  DOTCAST_KERNEL_PART item* row_of(int line) const { return items_ + line * tiles_.pitch; }

  DOTCAST_KERNEL_PART step_range steps_of(int line, index first) const {
    return tiles_.steps_at(first, starts_[line][target]);
  }

  const recurrence_tiling& tiles_;
  const fold_accessors<Fused>& accessors_;
  pack<index, target + 1>* starts_;
  item* items_;
  int lines_;
};

template <class Tile, int Members, std::size_t... Member>
DOTCAST_KERNEL_PART void empty_members(const Tile& tile, const pack<state_target, Members>& targets,
                                       index first, std::index_sequence<Member...>) {
  (tile.template empty<Member>(targets[Member], first), ...);
}

template <int Width, int Count, int Members, class Fused, class Reducer>
__global__ void __launch_bounds__(block_threads, Reducer::cost <= 200 ? Fused::resident_blocks : 1)
    scan_in_order(const __grid_constant__ Fused code, const __grid_constant__ Reducer reducer,
                  const __grid_constant__ recurrence_tiling tiles,
                  const __grid_constant__ thread_map lines,
                  const __grid_constant__ fold_accessors<Fused> accessors,
                  const __grid_constant__ pack<state_target, Members> targets,
                  channel_ref to_host) {
  if constexpr (Fused::has_effects || Reducer::has_effects) open_channel(to_host, false);
  const recurrence_tile<Fused, Reducer> tile(tiles, lines, accessors);
#pragma unroll 1
  for (index first = 0; first < tiles.end(); first += tiles.steps) {
    __syncthreads();
    tile.template fill<Width, Count>(code, first);
    __syncthreads();
    tile.step(reducer, first);
    __syncthreads();
    empty_members(tile, targets, first, std::make_index_sequence<Members>{});
  }
}

}  // namespace dotcast::detail
