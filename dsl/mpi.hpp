// Several GPUs and machines: one MPI process for each GPU. Data crosses through host memory, so
// MPI need not be CUDA-aware.
#pragma once

#include <numeric>
#include <optional>

#include "dotcast/dotcast.hpp"
#include "dotcast/runtime/mpi/agreement.hpp"

namespace dotcast::detail {
struct exchange;
}

namespace dotcast::mpi {

/// The ranks that work together. Functions that take one are collective: every rank must call them
/// in the same order, and an error on one rank is thrown on all.
class communicator {
 public:
  /// Starts MPI unless it is running, and makes this rank's GPU the default device.
  explicit communicator(MPI_Comm ranks = MPI_COMM_WORLD) : ranks_(ranks) {
    const int local_rank = ranks_.local_rank();
    if (gpu_count() > 0) detail::prefer_gpu(local_rank % gpu_count());
  }

  int rank() const { return ranks_.rank(); }
  int size() const { return ranks_.size(); }

  /// This rank's slice of `e` along `axis`, as a view. Slices differ in length by at most 1.
  template <array_like E>
  auto shard(const E& e, index axis = 0) const {
    const auto along = static_cast<std::size_t>(detail::resolve_axis("shard", axis, E::rank));
    const index length = e.shape()[along];
    const auto start = [&](index of) {
      return length / size() * of + std::min(of, length % size());
    };
    std::array<detail::selector, static_cast<std::size_t>(E::rank)> choices;
    choices.fill(detail::selector_of(all));
    choices[along] = range(start(rank()), start(rank() + 1));
    return detail::selected<E::rank>(e, choices);
  }

  /// Runs `step` and waits for its kernels. If it throws on any rank, this throws on all.
  template <class Step>
  auto together(const Step& step) {
    if constexpr (std::is_void_v<decltype(step())>) {
      ranks_.run([&] {
        step();
        synchronize();
      });
    } else {
      std::optional<decltype(step())> result;
      together([&] { result.emplace(step()); });
      return std::move(result).value();
    }
  }

 private:
  friend detail::exchange;

  detail::agreement ranks_;
};

}  // namespace dotcast::mpi

namespace dotcast::detail {

struct exchange {
  /// The arrays that `make` gives on all ranks, joined along their first axis, on the CPU.
  template <class Make>
  static auto joined(mpi::communicator& world, const Make& make) {
    const auto own = world.together([&] {
      const auto made = make();
      using element = value_t<decltype(made)>;
      return access::make_array<element>(copy_to_device(operand_of(made), cpu),
                                         row_major(made.shape()));
    });
    using element = value_t<decltype(own)>;
    // The message has one size whatever the type and rank, so that even a mismatch is only an
    // error.
    std::array<index, max_rank + 2> description{own.rank, sizeof(element)};
    std::ranges::copy(own.shape(), description.begin() + 2);
    const auto descriptions = world.ranks_.from_all(description);

    auto shape = own.shape();
    shape[0] = 0;
    const auto whole = world.together([&] {
      for (auto other : descriptions) {
        shape[0] += std::exchange(other[2], description[2]);
        if (other == description) continue;
        throw shape_error(
            "dotcast::mpi: the ranks' arrays differ in type, or in an axis that is not joined.");
      }
      return allocate_array<element>("gather", shape, cpu);
    });
    const index slice_size = size_of(shape_view(shape).subspan(1));
    element* next = whole.data();
    for (int sender = 0; sender < world.size(); ++sender) {
      const index count = descriptions[static_cast<std::size_t>(sender)][2] * slice_size;
      if (sender == world.rank()) std::copy_n(own.data(), count, next);
      world.ranks_.send_to_all(sender, next, count * static_cast<index>(sizeof(element)));
      next += count;
    }
    return whole;
  }

  /// The same, with a new first axis that counts the ranks.
  template <class Make>
  static auto stacked(mpi::communicator& world, const Make& make) {
    return joined(world, [&] {
      const auto made = make();
      return shifted<decltype(made)::rank + 1>(made, 1);
    });
  }
};

/// A rank's result, or no result if its shard is empty, as a vector.
template <class E, class Reduce>
array<value_t<E>, 1> result_if_any(const E& e, const Reduce& reduce) {
  if (e.size() == 0) return allocate_array<value_t<E>>("reduce", shape_t<1>{0}, cpu);
  return reduce()(newaxis);
}

}  // namespace dotcast::detail

namespace dotcast::mpi {
inline namespace DOTCAST_BUILD {

/// The shards of all ranks, joined along `axis`, on every rank's CPU.
template <array_like E>
  requires(E::rank > 0)
auto gather(communicator& world, const E& shard, index axis = 0) {
  detail::shape_t<E::rank> order{};
  std::iota(order.begin(), order.end(), 0);
  const auto joined = detail::exchange::joined(world, [&] {
    std::swap(order[0],
              order[static_cast<std::size_t>(detail::resolve_axis("gather", axis, E::rank))]);
    return permute(dotcast::eval(shard), order);
  });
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
  return dotcast::reduce(operation, identity, detail::exchange::stacked(world, [&] {
                           return dotcast::reduce(operation, identity, shard, on_device);
                         }));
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
