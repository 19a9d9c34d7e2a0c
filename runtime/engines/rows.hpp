// The engine of row programs. It runs on a GPU only, and declines lines that the chip cannot hold.
#pragma once

#include "dotcast/runtime/plan/lines.hpp"
#include "dotcast/runtime/plan/row_program.hpp"
#include "dotcast/runtime/plan/row_tiling.hpp"
#include "dotcast/runtime/plan/scan_tiling.hpp"

#ifdef __CUDACC__
#include "dotcast/runtime/gpu/row_kernel.hpp"
#endif

namespace dotcast::detail {

struct row_job {
  /// Its code is a `row_program`.
  producer source;
  /// The target is the output, which has no memory yet.
  line_set lines;
  /// The arrays of a `keeping_pass`.
  std::span<const operand> kept;
  /// The size of the largest of the reducers' states, and the tile descriptors that all take.
  int largest_state;
  index descriptors;
  kernel<void(code_ref, row_tiling, thread_map tiles, accessor_list, std::span<const row_operand>,
              void* posted)>
      rows;
};

/// Gives the memory of the output, or null if it declines.
std::shared_ptr<buffer> try_run(row_job job, device where);

inline namespace DOTCAST_BUILD {

template <class Output, class Values, class Indices, class... Readers, class... Passes>
row_job make_row_job(const row_program<Values, fields<Indices, Readers...>, Passes...>& code,
                     shape_view shape, std::span<const operand> inputs, axis_set axes,
                     const layout_view& target, std::span<const operand> kept) {
  [[maybe_unused]] constexpr int input_count = sizeof...(Readers);
  constexpr program_profile profile =
      program_profile{std::max({Passes::cost...}), (Passes::length + ...),
                      (0 + ... + Readers::has_packets), true}
          .moving(
              {sizeof(Output), (Readers::has_packets ? sizeof(typename Readers::element) : 0)...});
  constexpr std::size_t largest_state = std::max({sizeof(typename Passes::state)...});
  constexpr bool needs_positions = (decltype(Passes::reducer)::needs_positions || ...);
  return {
      {"fuse", shape, inputs, inputs, {}, &code, nullptr, profile.cost, false},
      {.axes = axes,
       .target = {element_type_of<Output>, target},
       .needs_positions = needs_positions},
      kept,
      largest_state,
      (descriptors_for(sizeof(typename Passes::state)) + ...),
      DOTCAST_KERNEL(fused_rows<input_count + 2, row_batch(profile), resident_row_blocks(profile),
                                row_program<Values, fields<Indices, Readers...>, Passes...>>)};
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
