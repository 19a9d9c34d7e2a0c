// logsumexp as two terms, for its gradient.
#pragma once

#include "dotcast/dsl/verbs/reducers/logsumexp.hpp"

namespace dotcast::detail {

/// Gives the largest value, and the rest of the result. Their sum would round the rest away beside
/// a large value, and with it the weights of the values.
template <class T>
struct split_logsumexp_reducer : logsumexp_reducer<T> {
  using result = vec<T, 2>;

  DOTCAST_INLINE result finish(const typename logsumexp_reducer<T>::state& all, index) const {
    const T rest = dotcast::log1p(static_cast<T>(all.rest));
    return result(all.largest, dotcast::isfinite(all.largest) ? rest : 0);
  }
};

struct add_terms {
  constexpr auto operator()(const auto& terms) const { return terms[0] + terms[1]; }
};

}  // namespace dotcast::detail
