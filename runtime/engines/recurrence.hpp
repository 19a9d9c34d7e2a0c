// The engine of recurrences, whose states cannot be merged.
#pragma once

#include "dotcast/runtime/cpu/folder.hpp"
#include "dotcast/runtime/plan/recurrence_tiling.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/recurrence_kernel.hpp"
#endif

namespace dotcast::detail {

struct recurrence_job {
  producer source;
  line_set lines;
  cpu_folder folder;

  /// One array of whole states, or on a GPU, one for each member. All have the same layout.
  std::span<const operand> targets;
  /// Where each member lies in a state, in bytes.
  std::vector<int> member_offsets;
  packet_shape packets;
  int item_size;
  kernel<void(code_ref, reducer_ref, recurrence_tiling, thread_map, accessor_list,
              std::span<const state_target>, channel_ref)>
      in_order;
};

void run(const recurrence_job& job, device where);

template <std::size_t... I, class... T>
std::vector<int> member_offsets_in(const fields<std::index_sequence<I...>, T...>& example) {
  const auto* const start = reinterpret_cast<const char*>(&example);
  return {static_cast<int>(reinterpret_cast<const char*>(&at<I>(example)) - start)...};
}

inline namespace DOTCAST_BUILD {

/// The code gives pairs of a line's first state and a value.
template <class Fused, recurrence Reducer>
recurrence_job make_recurrence_job(const Fused& /*code*/, const producer& source,
                                   const Reducer& reducer, axis_set axes,
                                   std::span<const operand> targets) {
  using members = typename outputs_of<typename Reducer::result>::type;
  constexpr packet_shape packets = fold_packets(Fused::profile);
  return {
      source,
      {.axes = axes, .target = targets[0], .is_ordered = true, .is_sequential = true},
      folder_of<typename Fused::outputs, Reducer>::for_scan(reducer),
      targets,
      member_offsets_in(members{}),
      packets,
      sizeof(recurrence_item<Reducer>),
      DOTCAST_KERNEL(
          scan_in_order<packets.width, packets.count, std::tuple_size_v<members>, Fused, Reducer>)};
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
