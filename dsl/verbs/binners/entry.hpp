// What all binners share. See runtime/gpu/histogram_kernel.hpp.
#pragma once

#include <cstdint>

namespace dotcast::detail {

template <class Bin, class Amount>
struct bin_entry {
  Bin bin;
  Amount amount;
};

struct counting {
  using shared = unsigned;
  using total = std::int64_t;

  static total add(total so_far, total more) { return so_far + more; }
};

}  // namespace dotcast::detail
