// Equal bins over a range, and their edges.
#pragma once

#include <cmath>
#include <vector>

#include "dotcast/runtime/core/dtype.hpp"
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
  /// 2 if the width of the range overflows, as only that of doubles can, else 1. `first` and `step`
  /// are in these units.
  double unit;
  double first, step;
  T last;
  int count;

  explicit edge_formula(const bins& range)
      : unit(range.high() - range.low() < HUGE_VAL ? 1 : 2),
        first(range.low() / unit),
        step((range.high() / unit - first) / static_cast<double>(range.count())),
        last(static_cast<T>(range.high())),
        count(static_cast<int>(range.count())) {}

  DOTCAST_INLINE T operator[](int edge) const {
    // The product is rounded, not fused.
#ifdef __CUDA_ARCH__
    const double distance = __dmul_rn(edge, step);
#else
    const volatile double distance = edge * step;
#endif
    return edge == count ? last : static_cast<T>((distance + first) * (sizeof(T) == 8 ? unit : 1));
  }
};

/// Refuses edges that T cannot tell apart.
template <class T>
void check_distinct_edges(const bins& range);

[[noreturn]] void refuse_edge(const char* operation, std::size_t number, dtype type,
                              const void* edge);

/// Refuses edges that fall.
template <class T>
void check_edges(const char* operation, const std::vector<T>& edges) {
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const T edge = edges[i];
    if (!(edge >= edges[i == 0 ? 0 : i - 1])) refuse_edge(operation, i, dtype_of<T>, &edge);
  }
}

/// `pair` holds the elements `number` and `number + 1` of `what`.
[[noreturn]] void refuse_disorder(const char* operation, const char* what, index number, dtype type,
                                  const void* pair);

void check_knot_count(index count);

/// Refuses sorted knots that end in NaN.
void check_last_knot(index count, double last);

/// Refuses a negative number of labels, or none at all for some elements.
void check_label_count(const char* operation, index labels, index elements);

}  // namespace detail
}  // namespace dotcast
