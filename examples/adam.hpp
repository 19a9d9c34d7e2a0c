// Kingma and Ba's optimiser, for one array of parameters. No step waits for the GPU.
#pragma once

#include "command_line.hpp"

inline constexpr auto adam_step = [](auto weight, auto m, auto v, auto slope, auto step,
                                     auto rate) {
  m = 0.9 * m + 0.1 * slope;
  v = 0.999 * v + 0.001 * slope * slope;
  const auto move = m / (1 - pow(0.9, step)) / (sqrt(v / (1 - pow(0.999, step))) + 1e-8);
  return std::tuple(weight - rate * move, m, v);
};

template <class T, int Rank>
class adam {
 public:
  /// It shares the elements of `weights`, and changes them in place.
  explicit adam(const dc::array<T, Rank>& weights)
      : weights_(weights), m_(dc::zeros_like(weights)), v_(dc::zeros_like(weights)) {}

  void descend(const dc::array<T, Rank>& slope, double rate) {
    dc::assign(dc::tie(weights_, m_, v_),
               dc::broadcast(adam_step, weights_, m_, v_, slope, ++steps_, rate));
  }

 private:
  dc::array<T, Rank> weights_, m_, v_;
  int steps_ = 0;
};
