// Every file instantiates the same expression, which the linker must not confuse between builds.
#pragma once

#include <dotcast/dotcast.hpp>

struct logloss {
  constexpr auto operator()(auto t, auto w) const {
    return -(t * log(1 / (1 + exp(-w))) + (1 - t) * log(1 - 1 / (1 + exp(-w))));
  }
};

static inline float loss_here() {
  const dotcast::array<float, 1> t{1};
  const dotcast::array<float, 1> w{0};
  const dotcast::array loss = dotcast::broadcast(logloss{}, t, w);
  return loss.at(0);
}

float loss_in_library();
float loss_with_kernels();
