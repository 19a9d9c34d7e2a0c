// Brings the partial results of all ranks together.
#pragma once

#include <numeric>
#include <string_view>
#include <typeinfo>

#include "dotcast/dsl/mpi/communicator.hpp"

namespace dotcast::detail {

/// A number for a type, on which all ranks agree.
template <class T>
index type_signature() {
  constexpr element_type type = element_type_of<T>;
  if constexpr (type.real == dtype::object) {
    return static_cast<index>(std::hash<std::string_view>()(typeid(T).name()));
  } else {
    return 2 * static_cast<index>(type.real) + (type.is_complex ? 1 : 0);
  }
}

/// A permutation that swaps `axis` with the first, and so undoes itself.
template <int Rank>
shape_t<Rank> order_with_first(int axis) {
  shape_t<Rank> order{};
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[0], order[static_cast<std::size_t>(axis)]);
  return order;
}

struct exchange {
  static const std::shared_ptr<agreement>& ranks_of(mpi::communicator& world) {
    return world.ranks_;
  }

  /// The arrays that `make` gives on all ranks, joined along their first axis, on the CPU. That
  /// is the user's axis `joined_axis`.
  template <class Make>
  static auto joined(mpi::communicator& world, const Make& make, index joined_axis = 0) {
    const auto own = world.together([&] {
      const auto made = make();
      using element = value_t<decltype(made)>;
      return make_array<element>(copy_to_device(operand_of(made), cpu), row_major(made.shape()));
    });
    using element = value_t<decltype(own)>;
    // The message has one size whatever the type and rank, so that even a mismatch is only an
    // error.
    constexpr std::size_t length = 4;
    std::array<index, length + max_rank> description{own.rank, sizeof(element),
                                                     type_signature<element>(), joined_axis};
    std::ranges::copy(own.shape(), description.begin() + length);
    const auto descriptions = world.ranks_->from_all(description);

    auto shape = own.shape();
    shape[0] = 0;
    auto whole = world.together([&] {
      for (auto other : descriptions) {
        shape[0] += std::exchange(other[length], description[length]);
        if (other == description) continue;
        throw shape_error(
            "dotcast::mpi: the ranks' arrays differ in type, in the axis to join, or in the length "
            "of another.");
      }
      return allocate_array<element>("gather", shape, cpu);
    });
    const index slice_size = size_of(shape_view(shape).subspan(1));
    element* next = whole.data();
    for (int sender = 0; sender < world.size(); ++sender) {
      const index count = descriptions[static_cast<std::size_t>(sender)][length] * slice_size;
      if (sender == world.rank()) std::copy_n(own.data(), count, next);
      world.ranks_->send_to_all(sender, next, count * static_cast<index>(sizeof(element)));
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
