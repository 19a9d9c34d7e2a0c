// What all binners share. See runtime/gpu/histogram_kernel.hpp.
#pragma once

#include <cstdint>

#include "dotcast/dsl/verbs/reducers/totals.hpp"

namespace dotcast::detail {

template <class Bin, class Amount>
struct bin_entry {
  Bin bin;
  Amount amount;
};

struct counting {
  /// How many a thread of a GPU may hold at a time.
  static constexpr int most_entries = 16;
  static constexpr bool takes_copies = false;
  using shared = unsigned;
  using total = std::int64_t;

  static total add(total so_far, total more) { return so_far + more; }
};

template <class T>
struct summing {
  static constexpr int most_entries = 16;
  static constexpr bool takes_copies = true;
  using total = decltype(running_sum<T>().value());
  using shared = total;

  static total add(const total& so_far, const total& more) {
    if constexpr (is_complex<T>) {
      return so_far + more;
    } else {
      return apply_op<op::add>(so_far, more);
    }
  }
};

}  // namespace dotcast::detail
