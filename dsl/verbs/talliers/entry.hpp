// What all talliers share. See runtime/gpu/tally_kernel.hpp.
#pragma once

#include <cstdint>

namespace dotcast::detail {

template <class Slot, class Amount>
struct tally_entry {
  Slot slot;
  Amount amount;
};

struct counting {
  using shared = unsigned;
  using total = std::int64_t;

  static total add(total so_far, total more) { return so_far + more; }
};

}  // namespace dotcast::detail
