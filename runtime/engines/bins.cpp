#include "dotcast/runtime/engines/bins.hpp"
#include "dotcast/runtime/core/number_text.hpp"

#include <cmath>
#include <limits>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/device/buffer.hpp"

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
std::vector<T> edges_of(const bins& range) {
  const edge_formula<T> formula(range);
  std::vector<T> edges = host_vector<T>(range.count() + 1);
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i] = formula[static_cast<int>(i)];
  for (std::size_t i = 1; i < edges.size(); ++i) {
    if (edges[i - 1] < edges[i] && std::isfinite(edges[i - 1]) && std::isfinite(edges[i])) continue;
    fail<domain_error>("bins", "the data's type cannot hold distinct edges for ", range.count(),
                       " bins from ", range.low(), " to ", range.high(),
                       ". Use fewer bins, or dc::cast<double>(e).");
  }
  return edges;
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

template std::vector<float> edges_of(const bins&);
template std::vector<double> edges_of(const bins&);

void check_label_count(const char* operation, index labels, index elements) {
  if (labels < 0) fail<domain_error>(operation, "there cannot be ", labels, " labels.");
  if (labels == 0 && elements > 0) {
    fail<bounds_error>(operation, "every label is outside an extent of 0.");
  }
}

}  // namespace detail
}  // namespace dotcast
