// Plans of tiles, checked against the offsets that a nested reduction's own layouts give.
#include "support/random_views.hpp"

using namespace dc::detail;

namespace {

constexpr packet_shape packets{4, 2};

/// The sums over the last axis of two inputs.
struct pairs {
  pairs(const layout<3>& first, const layout<3>& second, const shape3& shape) {
    const std::array arrays{operand(element_type_of<float>, first),
                            operand(element_type_of<double>, second)};
    axes = lay_out_nested(producer_of(arrays, shape), 0b100, inputs);
  }

  static producer producer_of(std::span<const operand> arrays, shape_view shape) {
    return {"test",  shape,   arrays, arrays, element_types<dc::tuple<float>>,
            nullptr, nullptr, 0,      false};
  }

  std::optional<tile_plan> plan(const layout<2>& view, axis_set folded) const {
    const operand read(element_type_of<float>, view);
    const auto target = row_major(folded_shape<2>(view.shape, folded));
    return plan_tiles(producer_of({&read, 1}, view.shape),
                      {folded, {element_type_of<float>, target}}, {0, axes, inputs}, packets, 132);
  }

  nested_axes axes;
  nested_input inputs[2];
};

pairs distances(dc::index lines, dc::index values, dc::index depth) {
  return {row_major(shape3{lines, 1, depth}),
          row_major(shape3{1, values, depth}),
          {lines, values, depth}};
}

}  // namespace

TEST_CASE("tiles cover all pairs, and fit in shared memory") {
  for (const dc::index lines : {2, 17, 1025, 100'000}) {
    for (const dc::index values : {2, 9, 64, 100'001}) {
      for (const dc::index depth : {2, 3, 17, 1024}) {
        const auto plan = required(
            distances(lines, values, depth).plan(row_major(std::array{lines, values}), 0b10));
        const tiling& tiles = plan.tiles;
        const block_layout& threads = tiles.threads;
        const int round = tiles.round;
        CHECK(round == packets.elements() << threads.part_bits);
        CHECK(plan.shared_bytes <= 32 << 10);
        CHECK(threads.line_groups == divide_up(lines, tile_lines << threads.line_bits));
        CHECK(threads.splits == divide_up(values, threads.fragments_per_split));
        CHECK(threads.fragments_per_split % round == 0);
        CHECK((tiles.chunk == depth ? tiles.span % round == 0 : tiles.span == round));
        CHECK(tiles.line_side == 0b01);
        CHECK(plan.staged[1].per_place == depth);
        CHECK(plan.staged[1].first_byte % 16 == 0);
      }
    }
  }
}

TEST_CASE("tiles follow a view of the pairs") {
  // Transposed, with every other line of the original from the last.
  const auto plan = required(distances(10, 20, 3).plan({{20, 5}, {1, -40}, 180}, 0b10));
  CHECK(plan.tiles.line_side == 0b10);
  CHECK(plan.staged[0].origin == 27);
  CHECK(plan.staged[0].per_place == -6);
  CHECK(plan.staged[1].per_place == 3);
}

TEST_CASE("the lines of a whole reduction have states of their own") {
  const auto plan = required(distances(10, 20, 3).plan({{10, 20}, {20, 1}}, 0b11));
  CHECK(plan.results.count == 1);
  CHECK(plan.results.splits == plan.tiles.lines * plan.tiles.threads.splits);
  CHECK(plan.results.length == 200);
}

TEST_CASE("tiles decline a reshaped view, an input of both sides, and great depth") {
  CHECK(!distances(10, 20, 3).plan({{8, 25}, {25, 1}}, 0b10));
  CHECK(!distances(10, 20, 1025).plan({{10, 20}, {20, 1}}, 0b10));
  const shape3 shape{10, 20, 3};
  CHECK(!pairs(row_major(shape), row_major(shape3{1, 20, 3}), shape).plan({{10, 20}, {20, 1}}, 2));
}
