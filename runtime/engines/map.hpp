// The engine that computes every element of an expression into arrays.
#pragma once

#include "dotcast/runtime/plan/fused.hpp"
#include "dotcast/runtime/plan/piece_grid.hpp"
#include "dotcast/runtime/plan/producer.hpp"
#include "dotcast/runtime/plan/remap.hpp"
#include "dotcast/runtime/plan/thread_map.hpp"
#ifdef __CUDACC__
#include "dotcast/runtime/gpu/map_kernels.hpp"
#include "dotcast/runtime/gpu/piecewise_kernel.hpp"
#endif

namespace dotcast::detail {

struct strided_job {
  packet_shape packets;
  kernel<void(code_ref, thread_map, accessor_list, channel_ref)> map;
};

struct piece_job {
  int batch;
  kernel<void(code_ref, piece_grid, std::span<const grid_term>, channel_ref)> map;
};

/// So many views of a stencil would leave the strided kernel too few warps to hide its loads.
template <class Fused>
inline constexpr bool has_many_views = false;
template <class Function, class... T>
inline constexpr bool has_many_views<fused<Function, memory_reader<T>...>> =
    sizeof...(T) >= 7 && Function::cost <= 100;

struct map_job {
  producer source;
  std::span<const operand> outputs;

  strided_job strided;
  /// A job has one of three more: for steady inputs, for contiguous ones, or for boundaries.
  strided_job steady{};
  packet_shape contiguous_packets{};
  kernel<void(code_ref, std::span<const anchor>, index size, channel_ref)> contiguous{};
  piece_job piecewise{};
  /// The same kernel, for a map that `has_many_views`.
  piece_job stencil{};

  bool has_kernels() const { return strided.map.find != nullptr; }
};

/// Writes to new arrays, which nothing overlaps.
void run(const map_job& job, device where);

/// Computes the only result of a job without axes or outputs, waits, and writes it to the host.
void run_to_host(map_job job, device where, void* result);

/// Writes to a user's arrays, as if all reads came before all writes.
void run_assignment(const map_job& job);

inline namespace DOTCAST_BUILD {

/// `Name` is what the kernel takes the code as.
template <class Fused, class Name, class... Stored>
strided_job make_strided_job() {
  constexpr program_profile profile = Fused::profile.moving({sizeof(Stored)...});
  // With boundaries, this kernel has little to do, so it should take little time to compile.
  constexpr packet_shape packets =
      has_pieces<Fused> ? packets_for(profile, 2, 1) : strided_packets(profile);
  return {packets,
          DOTCAST_KERNEL(
              strided_map<packets.width, packets.count, Fused::input_count + Fused::output_count,
                          Fused::resident_blocks, Name>)};
}

template <class Fused, class Name, class... Stored>
piece_job make_piece_job() {
  constexpr int operands = Fused::input_count + Fused::output_count;
  constexpr piece_tuning tuning = tune_pieces(Fused::profile.moving({sizeof(Stored)...}),
                                              arrays_in<Fused> + Fused::output_count);
  if constexpr (operands <= max_grid_operands) {
    return {tuning.batch,
            DOTCAST_KERNEL(piecewise_map<tuning.batch, operands, tuning.resident_blocks, Name>)};
  } else {
    return {};
  }
}

/// `Name` and `PieceName` are what the kernels take the code as, with and without its remaps.
template <class Fused, class Name, class PieceName, class... Stored>
map_job make_map_job(const producer& source, std::span<const operand> outputs, const Name& /*code*/,
                     const PieceName& /*for_pieces*/, const tuple<Stored...>* /*results*/) {
  [[maybe_unused]] constexpr int operands = Fused::input_count + Fused::output_count;
  map_job job{source, outputs, make_strided_job<without_steady_t<Fused>, Name, Stored...>()};
  if constexpr (has_pieces<Fused>) {
    job.piecewise = make_piece_job<for_pieces_t<Fused>, PieceName, Stored...>();
  } else if constexpr (Fused::steady_count > 0) {
    job.steady = make_strided_job<Fused, Fused, Stored...>();
  } else {
    constexpr packet_shape contiguous =
        contiguous_packets(Fused::profile.moving({sizeof(Stored)...}));
    job.contiguous_packets = contiguous;
    job.contiguous =
        DOTCAST_KERNEL(contiguous_map<contiguous.width, contiguous.count, operands, Name>);
    if constexpr (has_many_views<Fused>) job.stencil = make_piece_job<Fused, Name, Stored...>();
  }
  return job;
}

/// `code` is the source's.
template <class Fused>
map_job make_map_job(const Fused& code, const producer& source, std::span<const operand> outputs) {
  const typename Fused::outputs* results = nullptr;
#ifdef __CUDACC__
  const auto& plain = reinterpret_cast<const without_steady_t<Fused>&>(code);
  if constexpr (has_pieces<Fused>) {
    return make_map_job<Fused>(source, outputs, plain, shortened(code_for_pieces(plain)), results);
  } else {
    return make_map_job<Fused>(source, outputs, shortened(plain), record<>{}, results);
  }
#else
  return make_map_job<Fused>(source, outputs, code, record<>{}, results);
#endif
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
