// Equal bins over a range, and their edges.
#pragma once

#include <vector>

#include "dotcast/runtime/core/index.hpp"

namespace dotcast {

class bins {
 public:
  static constexpr index max_count = index{1} << 26;

  /// Throws domain_error unless there are some bins, over a finite range that rises.
  bins(index count, double low, double high);

  index count() const { return count_; }
  double low() const { return low_; }
  double high() const { return high_; }

 private:
  index count_;
  double low_, high_;
};

namespace detail {

/// The edges as NumPy computes them for data of type T, which is float or double.
template <class T>
struct edge_formula {
  double first, step;
  T last;
  int count;

  explicit edge_formula(const bins& range)
      : first(range.low()),
        step((range.high() - range.low()) / static_cast<double>(range.count())),
        last(static_cast<T>(range.high())),
        count(static_cast<int>(range.count())) {}

  DOTCAST_INLINE T operator[](int edge) const {
    // The product is rounded, not fused.
#ifdef __CUDA_ARCH__
    const double distance = __dmul_rn(edge, step);
#else
    const volatile double distance = edge * step;
#endif
    return edge == count ? last : static_cast<T>(distance + first);
  }
};

/// All of them. Refuses edges that T cannot tell apart.
template <class T>
std::vector<T> edges_of(const bins& range);

/// Refuses edges that do not rise.
void check_edges(const char* operation, const std::vector<double>& edges);

/// Refuses a negative number of labels, or none at all for some elements.
void check_label_count(const char* operation, index labels, index elements);

}  // namespace detail
}  // namespace dotcast
