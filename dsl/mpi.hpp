// Several GPUs and machines: one MPI process for each GPU. Data crosses through host memory, so
// MPI need not be CUDA-aware.
#pragma once

#include "dotcast/dotcast.hpp"
#include "dotcast/dsl/mpi/exchange.hpp"
#include "dotcast/dsl/mpi/halo.hpp"

namespace dotcast::mpi {
inline namespace DOTCAST_BUILD {

/// The shards of all ranks, joined along `axis`, on every rank's CPU.
template <array_like E>
  requires(E::rank > 0)
auto gather(communicator& world, const E& shard, index axis = 0) {
  detail::shape_t<E::rank> order{};
  const auto joined = detail::exchange::joined(
      world,
      [&] {
        order = detail::order_with_first<E::rank>(detail::resolve_axis("gather", axis, E::rank));
        return permute(dotcast::eval(shard), order);
      },
      axis);
  return permute(joined, order);
}

// Partial results are combined in the order of the ranks, so every rank gets the same bits.

template <detail::numeric_array E>
auto sum(communicator& world, const E& shard) {
  return dotcast::sum(
      detail::exchange::stacked(world, [&] { return dotcast::sum(shard, on_device); }));
}

/// `axes` must include the sharded one. The result is on the CPU.
template <detail::numeric_array E, detail::axis_choice Axes>
auto sum(communicator& world, const E& shard, const Axes& axes) {
  return dotcast::sum(detail::exchange::stacked(world, [&] { return dotcast::sum(shard, axes); }),
                      drop(0));
}

template <detail::real_array E>
auto mean(communicator& world, const E& shard) {
  using T = detail::floating_value_t<E>;
  const T total = mpi::sum(world, cast<T>(shard));
  return static_cast<T>(total /
                        static_cast<double>(mpi::sum(world, array<index, 0>(shard.size(), cpu))));
}

template <detail::real_array E>
auto minimum(communicator& world, const E& shard) {
  return dotcast::minimum(detail::exchange::joined(world, [&] {
    return detail::result_if_any(shard, [&] { return dotcast::minimum(shard, on_device); });
  }));
}

template <detail::real_array E>
auto maximum(communicator& world, const E& shard) {
  return dotcast::maximum(detail::exchange::joined(world, [&] {
    return detail::result_if_any(shard, [&] { return dotcast::maximum(shard, on_device); });
  }));
}

/// If `operation` does not commute, shard along axis 0, so that the ranks are in row-major order.
template <class Operation, detail::scalar Identity, array_like E>
auto reduce(communicator& world, const Operation& operation, const Identity& identity,
            const E& shard) {
  using namespace detail;
  using elements = decltype(combined_elements<scalar_t<Identity>, Operation>(shard));
  if (const char* obstacle =
          obstacle_to_merging(make_reducer<elements>("mpi::reduce", operation, identity))) {
    throw domain_error(
        std::string("dotcast::mpi::reduce: ranks cannot share this operation, because ") +
        obstacle + ". Reduce dc::mpi::gather(world, shard) instead.");
  }
  const auto own_result = [&] { return dotcast::reduce(operation, identity, shard, on_device); };
  return dotcast::reduce(operation, identity, detail::exchange::stacked(world, own_result));
}

/// `axes` must include the sharded one. The counts are on the CPU.
template <detail::real_array E, detail::axis_choice Axes = detail::to_host>
auto histogram(communicator& world, const E& shard, const bins& range, const Axes& axes = {}) {
  auto counted = world.together([&] { return dotcast::histogram(shard, range, axes); });
  const auto add_up = [&](auto& counts) {
    counts = dotcast::sum(detail::exchange::stacked(world, [&] { return counts; }), drop(0));
  };
  add_up(counted.counts);
  add_up(counted.below);
  add_up(counted.above);
  add_up(counted.nan);
  counted.edges = counted.edges.to(cpu);
  return counted;
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::mpi
