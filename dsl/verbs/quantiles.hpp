// dc::median and dc::quantile. They take a reduction's options.
#pragma once

#include <vector>

#include "dotcast/dsl/expression/vec_views.hpp"
#include "dotcast/dsl/verbs/ordered_axes.hpp"
#include "dotcast/dsl/verbs/reductions.hpp"
#include "dotcast/runtime/engines/quantiles.hpp"

namespace dotcast {
namespace detail {
inline namespace DOTCAST_BUILD {

/// An array with a last axis for `qs`.
template <class E, class... Options>
auto quantiles_of(const char* name, const E& e, std::span<const double> qs,
                  const Options&... options) {
  const auto choice = options_of<skip_nan_t>::axes_among(options...);
  constexpr int rank = decltype(choice)::template result_rank<E::rank>;
  const axis_set axes = choice.template resolve<E::rank>(name);
  check_quantiles(name, qs);
  const auto rows = rows_along(e, axes);
  const auto kept = folded_shape<rank>(e.shape(), axes);
  auto results = allocate_array<floating_value_t<E>>(name, inserted(kept, rank, std::ssize(qs)),
                                                     rows.device());
  run(quantile_job{name, operand_of(rows), size_of(kept), qs, skips_nan<Options...>,
                   operand_of(results)});
  return results;
}

/// A host scalar, unless axes are named.
template <class E, class... Options>
auto quantile_of(const char* name, const E& e, double q, const Options&... options) {
  auto results = at_last(quantiles_of(name, e, {&q, 1}, options...), 0);
  if constexpr (std::is_same_v<decltype(first_axes(options...)), to_host>) {
    return results.at();
  } else {
    return results;
  }
}

}  // namespace DOTCAST_BUILD
}  // namespace detail

inline namespace DOTCAST_BUILD {

/// The value below which a share `q` of the elements lie, interpolated as in NumPy and Julia.
template <detail::real_array E, class... Options>
auto quantile(const E& e, double q, const Options&... options) {
  return detail::quantile_of("quantile", e, q, options...);
}

/// An array, with a last axis for the `qs`.
template <detail::real_array E, class... Options>
auto quantile(const E& e, const std::vector<double>& qs, const Options&... options) {
  return detail::quantiles_of("quantile", e, qs, options...);
}

template <detail::real_array E, class... Options>
auto quantile(const E& e, std::initializer_list<double> qs, const Options&... options) {
  return detail::quantiles_of("quantile", e, {qs.begin(), qs.size()}, options...);
}

/// Waits for the `qs`.
template <detail::real_array E, detail::real_array Qs, class... Options>
  requires(Qs::rank == 1)
auto quantile(const E& e, const Qs& qs, const Options&... options) {
  const auto given = qs.to_vector();
  return dotcast::quantile(e, std::vector<double>(given.begin(), given.end()), options...);
}

template <detail::real_array E, class... Options>
auto median(const E& e, const Options&... options) {
  return detail::quantile_of("median", e, 0.5, options...);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
