// The engine that computes every element of an expression into arrays.
#pragma once

#include "dotcast/runtime/plan/fused.hpp"
#include "dotcast/runtime/plan/producer.hpp"
#include "dotcast/runtime/plan/thread_map.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/map_kernels.hpp"
#endif

namespace dotcast::detail {

struct map_job {
  producer source;
  std::span<const operand> outputs;

  packet_shape contiguous_packets;
  kernel<void(code_ref, std::span<const anchor>, index size, channel_ref)> contiguous;
  packet_shape strided_packets;
  kernel<void(code_ref, thread_map, accessor_list, channel_ref)> strided;

  bool has_kernels() const { return contiguous.find != nullptr; }
};

/// Writes to new arrays, which nothing overlaps.
void run(const map_job& job, device where);

/// Computes the only result of a job without axes or outputs, waits, and writes it to the host.
void run_to_host(map_job job, device where, void* result);

/// Writes to a user's arrays, as if all reads came before all writes.
void run_assignment(const map_job& job);

inline namespace DOTCAST_BUILD {

template <class Fused, class Name, class... Stored>
map_job make_map_job(const producer& source, std::span<const operand> outputs, const Name& /*code*/,
                     const tuple<Stored...>* /*results*/) {
  constexpr program_profile profile = Fused::profile.moving({sizeof(Stored)...});
  constexpr packet_shape contiguous = contiguous_packets(profile);
  constexpr packet_shape strided = strided_packets(profile);
  [[maybe_unused]] constexpr int operands = Fused::input_count + Fused::output_count;
  return {source,
          outputs,
          contiguous,
          DOTCAST_KERNEL(contiguous_map<contiguous.width, contiguous.count, operands, Name>),
          strided,
          DOTCAST_KERNEL(
              strided_map<strided.width, strided.count, operands, Fused::resident_blocks, Name>)};
}

/// `code` is the source's.
template <class Fused>
map_job make_map_job(const Fused& code, const producer& source, std::span<const operand> outputs) {
  const typename Fused::outputs* results = nullptr;
#ifdef __CUDACC__
  return make_map_job<Fused>(source, outputs, shortened(code), results);
#else
  return make_map_job<Fused>(source, outputs, code, results);
#endif
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
