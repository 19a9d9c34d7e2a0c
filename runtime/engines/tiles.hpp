// The engine of reductions over a nested one. It runs on a GPU only, and declines what has no two
// sides to stage.
#pragma once

#include "dotcast/runtime/engines/reduce.hpp"
#include "dotcast/runtime/plan/tiling.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/tile_kernel.hpp"
#endif

namespace dotcast::detail {

struct tile_job {
  nested_source nested;
  packet_shape packets;
  kernel<void(code_ref, reducer_ref, tiling, std::span<const staged_input>,
              std::span<const tile_operand>, void* partials)>
      tiles;
};

/// Gives the memory of the results of `outer`, whose target has none yet, or null if it declines.
std::shared_ptr<buffer> try_run(const tile_job& job, reduce_job outer, device where);

/// The number of the only nested reader, or else the number of readers.
template <class... Readers>
constexpr std::size_t nested_slot() {
  constexpr bool is_nested[] = {is_nested_reader<Readers>..., false};
  if (std::ranges::count(is_nested, true) != 1) return sizeof...(Readers);
  return std::ranges::find(is_nested, true) - is_nested;
}

template <class Reader>
inline constexpr std::size_t pair_bytes =
    sizeof(for_tiles(std::declval<Reader>().reducer).identity());

/// Whether a tile of its states fits in registers, and its inputs in rows of shared memory.
template <class Reader>
inline constexpr bool can_stage = false;
template <class Function, class... Readers, class Reducer>
inline constexpr bool can_stage<nested_reader<fused<Function, Readers...>, Reducer>> =
    sizeof...(Readers) >= 2 && sizeof...(Readers) <= max_staged_inputs && Function::cost <= 100 &&
    ((sizeof(typename Readers::element) <= 8) && ...) &&
    pair_bytes<nested_reader<fused<Function, Readers...>, Reducer>> <= 8;

template <class Fused, class Reducer>
inline constexpr bool can_tile = false;
template <class Function, class... Readers, class Reducer>
inline constexpr bool can_tile<fused<Function, Readers...>, Reducer> =
    nested_slot<Readers...>() < sizeof...(Readers) && (can_stage<Readers> || ...) &&
    fused<Function, Readers...>::profile.inputs <= 6 && Function::length <= 400 &&
    !Function::has_effects && !Reducer::has_effects && !Reducer::is_ordered &&
    sizeof(typename Reducer::state) <= 64;

inline namespace DOTCAST_BUILD {

template <class Function, class... Readers, class Reducer>
tile_job make_tile_job(const fused<Function, Readers...>& code, const Reducer& /*reducer*/) {
  constexpr std::size_t slot = nested_slot<Readers...>();
  using reader = field_t<slot, record<Readers...>>;
  constexpr packet_shape packets =
      tile_packets(fused<Function, Readers...>::profile, pair_bytes<reader>);
  const reader& nested = at<slot>(code.readers);
  return {{slot, nested.axes, nested.inputs.items},
          packets,
          DOTCAST_KERNEL(reduce_tiles<slot, packets.width, packets.count, reader::input_count,
                                      fused<Function, Readers...>, Reducer>)};
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
