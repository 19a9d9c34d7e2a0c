// The edges of equal bins, as an array.
#pragma once

#include "dotcast/dsl/verbs/folding.hpp"
#include "dotcast/runtime/engines/bins.hpp"

namespace dotcast::detail {

template <class T>
struct edge_reader {
  using element = T;
  static constexpr bool is_generator = true;
  static constexpr bool has_packets = false;
  static constexpr int cost = 4;

  edge_formula<T> edges;

  DOTCAST_INLINE T at(const void* /*data*/, index offset) const {
    return edges[static_cast<int>(offset)];
  }
};

inline namespace DOTCAST_BUILD {

template <class T>
array<T, 1> bin_edges(const bins& range, device where) {
  if (where.is_gpu() && !this_build::has_kernels) return bin_edges<T>(range, cpu).to(where);
  check_distinct_edges<T>(range);
  const edge_reader<T> reader{edge_formula<T>(range)};
  return evaluate_beside<T>("bins", generated("bins", reader, std::array{range.count() + 1}),
                            where);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
