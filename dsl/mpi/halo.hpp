// dc::mpi::halo.
#pragma once

#include "dotcast/dsl/expression/boundaries.hpp"
#include "dotcast/dsl/mpi/exchange.hpp"
#include "dotcast/runtime/mpi/halo_exchange.hpp"

namespace dotcast {
namespace detail {

/// MPI counts in int.
inline constexpr index most_edge_bytes = index{1} << 30;

template <class E>
edge_format format_of_edges(const E& shard, const axis_cut& cut) {
  const index width = -cut.first;
  // An empty shard at the end of the array reflects a slice that lies one further.
  const index depth = width + (cut.beyond == boundary::reflect ? 1 : 0);
  edge_format format{
      type_signature<value_t<E>>(), cut.axis, width, static_cast<index>(cut.beyond), depth, 0, {}};
  format.slice_shape.fill(1);
  std::ranges::copy(shard.shape(), format.slice_shape.begin());
  format.slice_shape[static_cast<std::size_t>(cut.axis)] = 1;
  format.slice_bytes = size_of(format.slice_shape) * index{sizeof(value_t<E>)};
  if (format.slice_bytes > most_edge_bytes / std::max<index>(depth, 1))
    throw shape_error("dotcast::mpi::halo: an edge may have up to 1 GiB. Shard another axis.");
  return format;
}

template <class Build, class T, class Boundary>
std::vector<std::byte> filler_bytes([[maybe_unused]] const Boundary& beyond) {
  T element{};
  if constexpr (std::is_same_v<Boundary, T>) {
    element = beyond;
  } else if constexpr (!std::is_same_v<Boundary, boundary>) {
    const auto filled =
        broadcast_formula<fill_absent>(false, element, checked_filler<T>("mpi::halo", beyond));
    element = evaluate_as<Build, T>(filled, [] { return cpu; }).at();
  }
  const auto bytes = std::as_bytes(std::span(&element, 1));
  return {bytes.begin(), bytes.end()};
}

/// The first `count` slices of a shard, and then its last.
template <class T, int Rank>
std::vector<std::byte> edges_of(const array<T, Rank>& slices, index count) {
  layout<Rank> end = access::positions(slices);
  const index between = std::exchange(end.shape[0], count) - count;
  const auto size = static_cast<std::size_t>(size_of(end.shape)) * sizeof(T);
  std::vector<std::byte> edges(2 * size);
  for (std::byte* const to : {edges.data(), edges.data() + size}) {
    copy_to_host("mpi::halo", operand_of(make_array<T>(access::storage(slices), end)), to);
    end.offset += between * end.strides[0];
  }
  return edges;
}

/// A leaf that reads `shard` in place, and its ghost cells beyond it.
template <class T, int Rank>
auto with_ghosts(const array<T, Rank>& shard, const axis_cut& cut,
                 const std::shared_ptr<ghost_cells>& ghosts) {
  using element = std::remove_const_t<T>;
  const auto order = order_with_first<Rank>(cut.axis);
  const shape_t<Rank> shape = shape_after(shard.shape(), cut);
  const auto slices = permute(make_array<T>(nullptr, row_major(shape)), order).shape();
  // The cells after the shard come first, so they are its padded shape, rolled by their width.
  const auto cells = permute(make_array<T>(nullptr, row_major(slices)), order);
  const haloed_reader<element> reader{
      {},
      remap_of(access::positions(shard), {cut.axis, boundary::open, cut.first, cut.count}),
      remap_of(access::positions(cells), {cut.axis, periodic, -cut.first, cut.count}),
      reinterpret_cast<const element*>(ghosts->memory->data()),
      ghosts.get()};
  // The leaf's share in the shard's memory keeps the ghost cells too.
  const std::shared_ptr<buffer>& storage =
      access::storage(shard) ? access::storage(shard) : ghosts->memory;
  const std::shared_ptr<buffer> both(
      std::make_shared<std::pair<std::shared_ptr<buffer>, std::shared_ptr<ghost_cells>>>(storage,
                                                                                         ghosts),
      storage.get());
  return make_expression(
      array_leaf<haloed_reader<element>, Rank>{reader, row_major(shape), both, storage->version()},
      shape);
}

}  // namespace detail

namespace mpi {
inline namespace DOTCAST_BUILD {

/// A view of `shard` with `width` more elements at both ends of `axis`: those of the neighbouring
/// ranks, and at the ends of the whole array, what the boundary has there.
template <detail::has_axes E, detail::scalar Boundary>
auto halo(communicator& world, const E& shard, index width, index axis, const Boundary& beyond) {
  using namespace detail;
  axis_cut cut = cut_for_pad("mpi::halo", shard.shape(), width, width, axis, boundary::open);
  cut.beyond = kind_of_boundary(beyond);
  const edge_format format = format_of_edges(shard, cut);
  const auto ghosts = std::make_shared<halo_exchange>(exchange::ranks_of(world), format,
                                                      filler_bytes<this_build, value_t<E>>(beyond));
  const index length = cut.count - 2 * width;
  decltype(read_only(dotcast::eval(shard))) own;
  std::vector<std::byte> edges;
  try {
    own = dotcast::eval(shard);
    edges =
        edges_of(permute(own, order_with_first<E::rank>(cut.axis)), std::min(length, format.depth));
    ghosts->memory = std::make_shared<buffer>(
        own.device(), static_cast<std::size_t>(2 * width * format.slice_bytes));
  } catch (const std::exception& problem) {
    ghosts->fail(problem);
    throw;
  }
  ghosts->start(std::move(edges), length);
  return with_ghosts(own, cut, ghosts);
}

}  // namespace DOTCAST_BUILD
}  // namespace mpi
}  // namespace dotcast
