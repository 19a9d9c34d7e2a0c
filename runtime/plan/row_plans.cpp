// The thread maps of row programs, in which each thread holds one fragment of a line.
#include "dotcast/runtime/plan/thread_map_builder.hpp"

namespace dotcast::detail {
namespace {

/// Whether the results of neighbouring lines follow one another in memory.
bool has_contiguous_results(const line_nests& nests) {
  return nests.lines.rank == 1 && nests.along.strides[0][nests.target()] == 1 &&
         nests.lines.strides[0][nests.target()] == nests.along.size();
}

}  // namespace

std::optional<row_plan> plan_rows(const line_nests& nests, packet_shape packets) {
  const index length = nests.along.size();
  if (nests.along.rank > 1 || length == 0) return std::nullopt;
  const index fragments = divide_up(length, packets.elements());
  const int part_bits = std::min(bits_for(fragments), block_bits);
  const index parts = index{1} << part_bits;
  const bool is_packed = prefers_adjacent(nests.along, &nests.lines, packets.width);
  const bool stores_together =
      !nests.lines_are_innermost && has_contiguous_results(nests) && parts <= (is_packed ? 1 : 4);
  if (nests.lines_are_innermost) {
    // Lines that lie side by side need eight to a block, to read whole sectors.
    if (fragments > block_threads / 8) return std::nullopt;
  } else if (length < (stores_together ? packets.elements() / 4 : packets.elements())) {
    // More passes are quicker than threads that mostly idle, or that scatter their stores.
    return std::nullopt;
  }
  const index splits = divide_up(fragments, parts);
  if (splits > most_cluster_blocks) return std::nullopt;
  const int line_bits = block_bits - part_bits;
  return row_plan{
      {build_plain_map(nests.lines),
       build_thread_map(nests.along, &nests.lines, packets,
                        {0, is_packed ? spacing::adjacent : spacing::interleaved, parts}),
       {.line_bits = line_bits,
        .part_bits = part_bits,
        .lines_are_innermost = nests.lines_are_innermost,
        .line_groups = static_cast<unsigned>(divide_up(nests.lines.size(), index{1} << line_bits)),
        .splits = static_cast<unsigned>(splits),
        .fragments_per_split = parts,
        .line_length = length}},
      stores_together};
}

}  // namespace dotcast::detail
