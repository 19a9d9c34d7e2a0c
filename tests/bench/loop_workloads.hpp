// The loops that are timed on both devices.
#pragma once

#include "common.hpp"

namespace bench {

inline constexpr auto escape_time = [](auto re, auto im) {
  return std::get<2>(dc::while_loop(
      std::tuple(0.F, 0.F, 0), [](auto x, auto y, auto n) { return x * x + y * y <= 4 && n < 256; },
      [&](auto x, auto y, auto n) {
        return std::tuple(x * x - y * y + re, 2 * x * y + im, n + 1);
      }));
};

DOTCAST_FN(direct_escape_time, (float re, float im)) {
  int n = 0;
  for (float x = 0, y = 0; x * x + y * y <= 4 && n < 256; ++n) {
    const float next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
  }
  return n;
}

inline void time_mandelbrot(row& into, dc::index side) {
  const dc::array re = dc::linspace(-2.F, 1.F, side), im = dc::linspace(-1.5F, 1.5F, side);
  const auto steps =
      timed(into, 0, [&] { return dc::eval(dc::broadcast(escape_time, dc::row(re), im)); });
  const auto direct = dc::broadcast(direct_escape_time, dc::row(re), im);
  into.time("direct", [&] { dc::eval(direct); });
  // On the set's edge, a product that is fused or not decides.
  into.check(dc::mean(steps == direct), 1, 0.01);
  into.check(dc::mean(steps), dc::mean(direct), 1e-3);
}

}  // namespace bench
