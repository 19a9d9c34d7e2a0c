// The planner is plain arithmetic, and the kernels' index code compiles for the host, so the two
// are tested together without a GPU.
#include "dotcast/runtime/gpu/line_ranges.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"
#include "dotcast/runtime/plan/overlap.hpp"
#include "support/random_views.hpp"

using namespace dc::detail;

namespace {

constexpr packet_shape packets{4, 2};

using offset_pairs = std::vector<std::pair<dc::index, dc::index>>;

template <int Operands>
accessors_for<Operands> kernel_accessors(const thread_plan& plan) {
  accessors_for<Operands> accessors;
  REQUIRE(plan.accessors.size() == std::size(accessors.items));
  std::ranges::copy(plan.accessors, accessors.items);
  return accessors;
}

/// Notes the offsets of operands 0 and `other` at each element of a fragment.
template <class Fragment>
void note_elements(offset_pairs& visited, const Fragment& here, int other) {
  for (int p = 0; p < packets.count; ++p) {
    if (here.is_whole() && here.cursors[0].is_packed)
      REQUIRE(here.cursors[0].at(p) % packets.width == 0);
    for (int lane = 0; lane < here.sizes[p]; ++lane) {
      visited.emplace_back(here.cursors[0].at(p, lane), here.cursors[other].at(p, lane));
    }
  }
}

offset_pairs visited_by_map(const thread_plan& plan) {
  const auto accessors = kernel_accessors<2>(plan);
  offset_pairs visited;
  for (dc::index thread = 0; thread < plan.blocks() * block_threads; ++thread) {
    note_elements(visited, fragment_at<packets.width, packets.count>(plan.map, accessors, thread),
                  1);
  }
  std::ranges::sort(visited);
  return visited;
}

/// The offsets of the input, and of the target or the position in the line.
template <bool IsOrdered>
offset_pairs visited_by_fold(const fold_plan& plan, int other) {
  const auto line_accessors = kernel_accessors<3>(plan.lines);
  const auto accessors = kernel_accessors<3>(plan.along);
  offset_pairs visited;
  for (dc::index thread = 0; thread < plan.threads.blocks() * block_threads; ++thread) {
    const thread_role self = role_of(plan.threads, thread / block_threads, thread % block_threads);
    if (self.line >= plan.lines.map.fragments) continue;
    for_each_fragment<packets.width, packets.count>(
        plan.along.map, accessors, offsets_at(plan.lines.map, line_accessors, self.line),
        range_of<IsOrdered>(plan.threads, self, plan.along.map.fragments),
        [&](const auto& here, int) { note_elements(visited, here, other); });
  }
  std::ranges::sort(visited);
  return visited;
}

producer reading(const operand& input, shape_view shape) {
  return {"test", shape, {&input, 1}, {&input, 1}, {}, nullptr, nullptr, 0, false};
}

loop_nest copy_nest(const operand& from, const operand& to) {
  return plan_map(reading(from, to.layout.shape), {&to, 1});
}

}  // namespace

TEST_CASE("a fold's threads take each element once, for its own line and at its own position") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const shape3 shape = roll.shape(20000);
    if (size_of(shape) == 0) continue;
    const auto from = random_view(roll, dc::empty<float>({room_for(20000)}, dc::cpu), shape, true);
    const axis_set axes = 1 + seed % 7;
    const auto results = dc::empty<float>(folded_shape<3>(shape, axes), dc::cpu);
    const auto line = row_major(folded_shape<3>(shape, ~axes));
    const bool is_ordered = seed % 2 == 0;
    const operand source = operand_of(from.view);
    const line_set lines{axes, operand_of(results), is_ordered, true};
    const int processors = 1 + static_cast<int>(seed % 5) * 33;
    const fold_plan plan =
        plan_reduction(plan_fold(reading(source, shape), lines), packets, processors);
    for (const int other : {1, 2}) {
      const layout_view of = other == 1 ? lines.target.layout : line;
      offset_pairs expected;
      for_each_index(shape, [&](const shape3& at) {
        expected.emplace_back(from.place_of(at),
                              at[0] * of.stride(0) + at[1] * of.stride(1) + at[2] * of.stride(2));
      });
      std::ranges::sort(expected);
      REQUIRE(
          ((is_ordered ? visited_by_fold<true> : visited_by_fold<false>)(plan, other) == expected));
    }
  }
}

TEST_CASE("a thread map visits each element once, and packs only what is aligned") {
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
    REQUIRE((visited_by_map(plan_map_threads(copy_nest(source, target), packets)) == expected));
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
