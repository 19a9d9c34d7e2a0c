// The group of MPI ranks that work together.
#pragma once

#include <memory>
#include <optional>

#include "dotcast/dsl/verbs/eval.hpp"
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
  explicit communicator(MPI_Comm ranks = MPI_COMM_WORLD)
      : ranks_(std::make_shared<detail::agreement>(ranks)) {
    detail::prefer_gpu(detail::local_rank(ranks));
  }

  communicator(const communicator&) = delete;
  communicator& operator=(const communicator&) = delete;

  int rank() const { return ranks_->rank(); }
  int size() const { return ranks_->size(); }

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
      ranks_->run([&] {
        step();
        synchronize();
      });
    } else {
      std::optional<decltype(step())> result;
      together([&] { result.emplace(step()); });
      return std::move(result).value();  // NOLINT(bugprone-unchecked-optional-access): it throws.
    }
  }

 private:
  friend detail::exchange;

  /// Shared with each halo whose edges are on their way.
  std::shared_ptr<detail::agreement> ranks_;
};

}  // namespace dotcast::mpi
