// Plans of scans in boxes, followed on the host as the kernel follows them.
#include <dotcast/runtime/gpu/box_fragments.hpp>

#include "support/random_views.hpp"

using namespace dc::detail;

namespace scan_box_tests {

template <int Operands>
box_accessors_for<Operands> as_argument(const std::vector<accessor>& accessors) {
  box_accessors_for<Operands> packed;
  REQUIRE(accessors.size() == std::size(packed.items));
  std::ranges::copy(accessors, packed.items);
  return packed;
}

/// Calls `visit(offset, place)` for each element of a box.
template <int Width, int Count, class Visit>
void for_each_element(const box_tiling& boxes, const box_pass& pass,
                      const box_accessors_for<1>& accessors, dc::index box, Visit visit) {
  for (int thread = 0; thread < block_threads; ++thread) {
    for_each_box_fragment<Width, Count>(
        boxes, pass, accessors, box, thread, [&](const auto& here, const cursor& places) {
          for (int p = 0; p < Count; ++p) {
            for (int lane = 0; lane < here.sizes[p]; ++lane)
              visit(here.cursors[0].at(p, lane), places.at(p, lane));
          }
        });
  }
}

/// Gives the running sums of the input's offsets.
template <int Width, int Count>
std::vector<dc::index> scanned_offsets(const box_plan& plan, dc::index size) {
  const box_tiling& boxes = plan.boxes;
  const auto target = as_argument<1>(plan.target);
  const auto lines = as_argument<0>(plan.lines);
  std::vector<dc::index> results(size);
  std::array<dc::index, block_threads> totals{};
  for (dc::index box = 0; box < plan.blocks * boxes.boxes_along; ++box) {
    const dc::index first = box % boxes.boxes_along * boxes.steps;
    std::vector<std::optional<dc::index>> items(plan.places);
    for_each_element<Width, Count>(boxes, boxes.loading, as_argument<1>(plan.inputs), box,
                                   [&](dc::index from, dc::index to) { items.at(to) = from; });
    for (int thread = 0; thread < block_threads; ++thread) {
      for_each_box_line(boxes, lines, target, box, thread, [&](int place) {
        if (first == 0) totals[thread] = 0;
        for (int i = 0; i < boxes.steps && first + i < boxes.length; ++i)
          items[place + i] = totals[thread] += items.at(place + i).value_or(-size);
      });
    }
    for_each_element<Width, Count>(
        boxes, boxes.storing, target, box,
        [&](dc::index to, dc::index from) { results.at(to) += items.at(from).value_or(-size); });
  }
  return results;
}

TEST_CASE("boxes scan each line once, in any order of axes, and fit in shared memory") {
  dice random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const shape3 shape = random.shape(60'000);
    const layout<3> positions = row_major(shape);
    layout<3> permuted = positions;
    dc::index stride = trial % 5 == 0 ? 0 : 1;
    for (const dc::index axis : random.order()) {
      permuted.strides[axis] = stride;
      stride = std::max<dc::index>(stride * shape[axis], 1);
    }
    const operand input(element_type_of<float>, permuted);
    const producer source{
        "test",  shape,   {&input, 1}, {&input, 1}, element_types<dc::tuple<float>>,
        nullptr, nullptr, 0,           false};
    const dc::index axis = random.below(3);
    const line_set lines{1U << axis, {element_type_of<float>, positions}, true};
    const bool is_large = trial % 3 == 0;
    const int item_size = is_large ? max_scan_element : 4;
    const box_plan plan =
        plan_scan_boxes(plan_fold(source, lines), is_large ? packet_shape{} : packet_shape{4, 4},
                        item_size, trial % 2 == 0 ? 1 : 132);
    CAPTURE(trial);
    REQUIRE(plan.places * item_size <= ordinary_shared_bytes);

    std::vector<dc::index> expected;
    for_each_index(shape, [&](const shape3& at) {
      const dc::index before = at[axis] == 0 ? 0 : *(expected.end() - positions.strides[axis]);
      expected.push_back(
          std::inner_product(at.begin(), at.end(), permuted.strides.begin(), before));
    });
    const auto size = std::ssize(expected);
    REQUIRE((is_large ? scanned_offsets<1, 1>(plan, size) : scanned_offsets<4, 4>(plan, size)) ==
            expected);
  }
}

}  // namespace scan_box_tests
