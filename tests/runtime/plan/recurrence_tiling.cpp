// Plans of recurrences: the tiles cover each step once, and fit in shared memory.
#include <dotcast/runtime/plan/recurrence_tiling.hpp>

#include "support/random_views.hpp"

using namespace dc::detail;

namespace {

/// Whether an order names each place of each line once.
bool covers(const tile_order& order, int lines) {
  std::vector<int> visits(static_cast<std::size_t>(lines) * order.parts.divisor);
  for (int number = 0; number < order.count; ++number) {
    const auto [line, place] = order.at(number);
    if (line < lines) ++visits[line * order.parts.divisor + place];
  }
  return std::ranges::count(visits, 1) == std::ssize(visits);
}

bool covers_steps(const recurrence_tiling& tiles, dc::index target_offset) {
  dc::index next = 0;
  for (dc::index first = 0; first < tiles.end(); first += tiles.steps) {
    const step_range own = tiles.steps_at(first, target_offset);
    if (own.count <= 0 && first > 0) continue;
    if (own.first != next || own.count < 1 || own.count > tiles.steps) return false;
    if (first > 0 && ((target_offset + own.first) & tiles.skew_mask) != 0) return false;
    next += own.count;
  }
  return next == tiles.length;
}

}  // namespace

TEST_CASE("the tiles of a recurrence cover it, and fit in shared memory") {
  dice random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const shape3 shape = random.shape(dc::index{1} << 40);
    const layout<3> positions = row_major(shape);
    constexpr int item_sizes[] = {1, 4, 4, 8, 12, 48, 512, 4096};
    const int item_size = item_sizes[random.below(8)];
    const packet_shape packets = random.below(2) == 0 ? packet_shape{4, 4} : packet_shape{1, 1};
    const operand array(trial % 2 == 0 ? element_type_of<float> : element_type_of<bool>, positions);
    const std::vector inputs(trial % 7 == 0 ? 90 : 1, array);
    const producer source{"test",  shape,   inputs, inputs, element_types<dc::tuple<float>>,
                          nullptr, nullptr, 0,      false};
    const line_set lines{1U << random.below(3), array, true};
    const recurrence_plan plan =
        plan_recurrence_tiles(plan_fold(source, lines), packets, item_size, 132);
    const recurrence_tiling& tiles = plan.tiles;
    REQUIRE(plan.shared_bytes <= ordinary_shared_bytes);
    REQUIRE((tiles.lines <= block_threads && tiles.pitch > tiles.steps));
    REQUIRE(tiles.loading.parts.divisor * packets.elements() >= tiles.steps);
    REQUIRE((covers(tiles.loading, tiles.lines) && covers(tiles.storing, tiles.lines)));
    REQUIRE(covers_steps(tiles, random.below(64) * tiles.length));
  }
}
