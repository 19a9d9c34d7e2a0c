// Brings the partial results of all ranks together.
#pragma once

#include "dotcast/dsl/mpi/communicator.hpp"

namespace dotcast::detail {

struct exchange {
  /// The arrays that `make` gives on all ranks, joined along their first axis, on the CPU.
  template <class Make>
  static auto joined(mpi::communicator& world, const Make& make) {
    const auto own = world.together([&] {
      const auto made = make();
      using element = value_t<decltype(made)>;
      return make_array<element>(copy_to_device(operand_of(made), cpu), row_major(made.shape()));
    });
    using element = value_t<decltype(own)>;
    // The message has one size whatever the type and rank, so that even a mismatch is only an
    // error.
    std::array<index, max_rank + 2> description{own.rank, sizeof(element)};
    std::ranges::copy(own.shape(), description.begin() + 2);
    const auto descriptions = world.ranks_.from_all(description);

    auto shape = own.shape();
    shape[0] = 0;
    auto whole = world.together([&] {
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
