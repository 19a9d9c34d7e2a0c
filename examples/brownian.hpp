// The increments of two correlated Brownian motions. The normals are made inside the kernel, so no
// array of them is ever stored.
#pragma once

#include <cmath>
#include <dotcast/dotcast.hpp>

namespace brownian {

inline constexpr double correlation = -0.45;

struct moments {
  double xx, xy, yy;

  double correlation() const { return xy / std::sqrt(xx * yy); }
};

DOTCAST_FN(moments_of, (double x, double z, double corr)) {
  const double y = corr * x + sqrt(1 - corr * corr) * z;
  return moments{x * x, x * y, y * y};
}

DOTCAST_FN(add, (moments a, moments b)) { return moments{a.xx + b.xx, a.xy + b.xy, a.yy + b.yy}; }

/// A lazy steps x paths array of moments.
inline auto increments(dotcast::index steps, dotcast::index paths) {
  dotcast::rng rng(2024);
  const auto x = rng.normal<double>({steps, paths});
  const auto z = rng.normal<double>({steps, paths});
  return dotcast::broadcast(moments_of, x, z, correlation);
}

}  // namespace brownian
