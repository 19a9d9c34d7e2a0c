// The planner is plain arithmetic, so a model of the kernels' walk tests it without a GPU.
#include "dotcast/runtime/plan/overlap.hpp"
#include "dotcast/runtime/plan/walk_plan.hpp"
#include "support/random_views.hpp"

using namespace dc::detail;

namespace {

using offset_pairs = std::vector<std::pair<dc::index, dc::index>>;

/// The offsets of tracks 0 and 1 at every element that a kernel would visit.
offset_pairs visited_by(const walk_plan& plan, packet_shape packets) {
  offset_pairs visited;
  for (dc::index stop = 0; stop < plan.head.stops; ++stop) {
    std::array<dc::index, 4> at{};
    dc::index number = stop;
    for (int d = 0; d < plan.head.digit_count; ++d) {
      const digit& place = plan.head.digits[d];
      const dc::index rest = ((number * place.multiplier >> 32) + number) >> place.shift;
      for (std::size_t t = 0; t < 4; ++t)
        at[t] += (number - rest * place.radix) * plan.tracks[t].strides[d];
      number = rest;
    }
    for (int i = 0; i < packets.elements() && at[3] < plan.head.across_extent; ++i) {
      const auto offset = [&](std::size_t t) {
        const track& each = plan.tracks[t];
        return each.origin + at[t] + i / packets.width * each.jump + i % packets.width * each.step;
      };
      if (offset(2) >= plan.head.along_extent) continue;
      if (plan.tracks[0].is_packed && i % packets.width == 0)
        REQUIRE(offset(0) % packets.width == 0);
      visited.emplace_back(offset(0), offset(1));
    }
  }
  std::ranges::sort(visited);
  return visited;
}

nest copy_nest(const operand& from, const operand& to) {
  return plan_map({"test", to.layout.shape, {&from, 1}, {}, nullptr, nullptr, 0, false}, {&to, 1});
}

}  // namespace

TEST_CASE("a walk visits each element once, and packs only what is aligned") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const shape3 shape = roll.shape(5000);
    const auto memory = dc::empty<float>({room_for(5000)}, dc::cpu);
    const auto from = random_view(roll, memory, shape, true);
    const auto to = random_view(roll, memory, shape, false);
    offset_pairs expected;
    for_each_index(shape, [&](const shape3& at) {
      expected.emplace_back(from.place_of(at), to.place_of(at));
    });
    std::ranges::sort(expected);
    const operand source = operand_of(from.view);
    const operand target = operand_of(to.view);
    REQUIRE((visited_by(plan_map_walk(copy_nest(source, target), {4, 2}), {4, 2}) == expected));
  }
}

TEST_CASE("axes merge whenever all operands allow, in any order") {
  const auto x = dc::permute(dc::empty<float>({4, 5, 6}, dc::cpu), 2, 0, 1);
  const auto backwards = dc::reverse(x, 1);
  const operand turned = operand_of(backwards);
  CHECK(is_contiguous(copy_nest(turned, turned), 4));
  const auto dense = dc::empty<float>({6, 4, 5}, dc::cpu);
  const operand from = operand_of(x);
  const operand to = operand_of(dense);
  CHECK(copy_nest(from, to).rank == 2);
  CHECK(disputed_axis(copy_nest(from, to)) == 1);
}

TEST_CASE("the test for shared memory is exact on small views") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const auto memory = dc::empty<float>({room_for(24)}, dc::cpu);
    std::vector<int> owners(static_cast<std::size_t>(memory.size()));
    const auto claim = [&](int owner) {
      const shape3 shape = roll.shape(24);
      auto made = random_view(roll, memory, shape, false);
      for_each_index(shape, [&](const shape3& at) { owners[made.place_of(at)] |= owner; });
      return made.view;
    };
    const auto a = claim(1);
    const auto b = claim(2);
    REQUIRE(may_share_memory(operand_of(a), operand_of(b)) == (std::ranges::count(owners, 3) > 0));
  }
}
