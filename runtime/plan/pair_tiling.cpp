#include "dotcast/runtime/plan/pair_tiling.hpp"

#include "dotcast/runtime/plan/thread_map_builder.hpp"

namespace dotcast::detail {
namespace {

/// Enough waves that the last, partial one matters little.
constexpr index blocks_per_processor = 48;
constexpr index least_lines = block_threads / 2;
constexpr index least_values = 16;

/// Whether the lines on `axis` all meet the same values.
bool shares_values(const line_nests& nests, int axis) {
  for (int t = 0; t < nests.target(); ++t) {
    if (nests.along.strides[0][t] != 0 && nests.lines.strides[axis][t] != 0) return false;
  }
  return nests.lines.extents[axis] >= least_lines;
}

}  // namespace

std::optional<pair_plan> plan_pairs(line_nests nests, int processors) {
  const index length = nests.along.size();
  if (nests.along.rank > 1 || length < least_values || nests.lines.size() == 0) return std::nullopt;
  int axis = 0;
  while (axis < nests.lines.rank && !shares_values(nests, axis)) ++axis;
  if (axis == nests.lines.rank) return std::nullopt;
  swap_axes(nests.lines, 0, axis);

  thread_plan lines = build_plain_map(nests.lines);
  for (int t = 0; t < nests.along.accessors; ++t)
    lines.accessors[static_cast<std::size_t>(t)].step = nests.along.strides[0][t];
  const index in_batch = nests.lines.extents[0];
  const index blocks_in_batch = divide_up(in_batch, block_threads);
  const index blocks = blocks_in_batch * (nests.lines.size() / in_batch);
  const index wanted = divide_up(processors * blocks_per_processor, blocks);
  const index in_split = round_up(divide_up(length, wanted), staged_values);
  const auto splits = static_cast<unsigned>(divide_up(length, in_split));
  return pair_plan{std::move(lines),
                   {in_batch,
                    static_cast<unsigned>(blocks_in_batch),
                    static_cast<unsigned>(blocks),
                    in_split,
                    {nests.lines.size(), length, splits}}};
}

}  // namespace dotcast::detail
