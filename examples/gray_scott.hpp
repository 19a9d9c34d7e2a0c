// Gray-Scott reaction-diffusion on a periodic square. Each cell holds two concentrations.
#pragma once

#include "picture.hpp"

namespace gray_scott {

using cells = dc::array<dc::vec<float, 2>, 2>;

/// Lazily, the first chemical everywhere, and a little of the second in a noisy disc.
inline auto seeded(dc::index side) {
  const auto x = dc::linspace(-1.F, 1.F, side);
  const auto noise = dc::rng(7).uniform<float>({side, side});
  const auto v = dc::where(hypot(x, dc::row(x)) < 0.1, 0.2 + 0.1 * noise, 0);
  return dc::make_vec(1 - 2 * v, v);
}

/// One step, of an array or of a shard with its halo.
auto stepped(const dc::array_like auto& c) {
  const auto react = [](auto here, auto around) {
    constexpr double feed = 0.055;
    constexpr double kill = 0.062;
    const auto [u, v] = here;
    const auto laplacian = around - 4 * here;
    return here + dc::vec(0.2 * laplacian[0] - u * v * v + feed * (1 - u),
                          0.1 * laplacian[1] + u * v * v - (feed + kill) * v);
  };
  return dc::broadcast(
      react, c, dc::roll(c, 1, 0) + dc::roll(c, -1, 0) + dc::roll(c, 1, 1) + dc::roll(c, -1, 1));
}

inline void show(const cells& c, const std::string& path) {
  const auto v = dc::components(c)(dc::all, dc::all, 1);
  std::printf("mean concentration: %.7f\n", dc::mean(v));
  write_picture(path, dc::cast<std::uint8_t>(600 * v));
}

}  // namespace gray_scott
