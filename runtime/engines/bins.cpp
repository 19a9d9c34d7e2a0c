#include "dotcast/runtime/engines/bins.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/core/number_text.hpp"

namespace dotcast {

bins::bins(index count, double low, double high) : count_(count), low_(low), high_(high) {
  if (count < 1 || count > max_count) {
    detail::fail<domain_error>("bins", "there must be 1 to ", max_count, " bins, not ", count, ".");
  }
  if (!std::isfinite(low) || !std::isfinite(high) || low >= high) {
    detail::fail<domain_error>("bins", "the range from ", low, " to ", high,
                               " must be finite, and rise.");
  }
}

namespace detail {

template <class T>
void check_distinct_edges(const bins& range) {
  const edge_formula<T> edges(range);
  const double largest = std::max(std::abs(edges[0]), std::abs(edges.last));
  const double rounding =
      largest * std::numeric_limits<T>::epsilon() + std::numeric_limits<T>::min();
  if (edges.step > 8 * rounding) return;
  for (int i = 0; i < edges.count; ++i) {
    if (edges[i] < edges[i + 1] && std::isfinite(edges[i]) && std::isfinite(edges[i + 1])) continue;
    fail<domain_error>("bins", "the data's type cannot hold distinct edges for ", range.count(),
                       " bins from ", range.low(), " to ", range.high(),
                       ". Use fewer bins, or dc::cast<double>(e).");
  }
}

void refuse_edge(const char* operation, std::size_t number, dtype type, const void* edge) {
  fail<domain_error>(operation, "edges must not fall or be NaN, but edge ", number, " is ",
                     format_number(type, edge), ".");
}

void refuse_disorder(const char* operation, const char* what, index number, dtype type,
                     const void* pair) {
  fail<domain_error>(operation, what, " must be in ascending order, but element ", number, " is ",
                     format_number(type, pair), " and the next is ",
                     format_number(type, static_cast<const char*>(pair) + bytes_of(type)),
                     ". Order them with dc::sort or dc::argsort.");
}

void check_knot_count(index count) {
  constexpr index most = std::numeric_limits<int>::max();
  if (count == 0) fail<domain_error>("interp", "there must be at least one knot.");
  if (count > most)
    fail<domain_error>("interp", "there may be ", most, " knots, but there are ", count, ".");
}

void check_last_knot(index count, double last) {
  if (std::isnan(last)) fail<domain_error>("interp", "knot ", count - 1, " is NaN.");
}

template void check_distinct_edges<float>(const bins&);
template void check_distinct_edges<double>(const bins&);

void check_label_count(const char* operation, index labels, index elements) {
  if (labels < 0) fail<domain_error>(operation, "there cannot be ", labels, " labels.");
  if (labels == 0 && elements > 0) {
    fail<bounds_error>(operation, "every label is outside an extent of 0.");
  }
}

}  // namespace detail
}  // namespace dotcast
