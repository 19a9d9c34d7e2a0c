// Linear interpolation, rounded alike on both devices.
#pragma once

#include <cmath>

#include "dotcast/runtime/math/scalar.hpp"

namespace dotcast::detail {

/// The point that lies `share` of the way from `a` to `b`, for a share in [0, 1].
template <std::floating_point T>
DOTCAST_INLINE T interpolate(T a, T b, T share) {
  if (share == 0 || a == b) return a;
  if (share == 1) return b;
  const T gap = b - a;
  if (!std::isfinite(gap)) return std::fma(a, 1 - share, b * share);
  if (share == T{0.5} && std::isfinite(a + b)) return (a + b) / 2;
  // From the nearer end, so that the result never passes the other.
  return share < T{0.5} ? std::fma(gap, share, a) : std::fma(gap, share - 1, b);
}

}  // namespace dotcast::detail
