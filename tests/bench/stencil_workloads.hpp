// The stencils that are timed on both devices.
#pragma once

#include "common.hpp"

namespace bench {

/// One step of diffusion. `shifted(by, axis)` is a view of the neighbours.
template <class U, class Shifted>
auto diffused(const U& u, const Shifted& shifted) {
  const auto around = [&](int axis) { return shifted(-1, axis) + shifted(1, axis); };
  if constexpr (U::rank == 2) {
    return u + 0.1 * (around(0) + around(1) - 4 * u);
  } else {
    return u + 0.1 * (around(0) + around(1) + around(2) - 6 * u);
  }
}

template <class T, int Rank>
void time_periodic_heat(row& into, const dc::array<T, Rank>& u) {
  const auto next = timed(into, 2.0 * sizeof(T) * static_cast<double>(u.size()), [&] {
    return dc::eval(diffused(u, [&](int by, int axis) { return dc::roll(u, by, axis); }));
  });
  const auto flat = dc::reshape(u, {-1});
  row::sample(u.size(), [&](long k) {
    double around = 0;
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      const long length = u.shape()[axis], stride = u.strides()[axis], at = k / stride % length;
      for (const long other : {(at + 1) % length, (at + length - 1) % length})
        around += flat.at(k + (other - at) * stride) - flat.at(k);
    }
    into.check(dc::reshape(next, {-1}).at(k), flat.at(k) + 0.1 * around);
  });
}

}  // namespace bench
