// The gradients that are timed on both devices, each beside its value alone.
#pragma once

#include "fused_workloads.hpp"

namespace bench {

inline constexpr auto decay = [](auto p, auto t, auto y) {
  return dc::mean(abs2(p(0) * exp(-p(1) * t) + p(2) - y));
};

inline constexpr auto item_response = [](auto ability, auto slope, auto level, auto y) {
  const auto w = dc::row(slope) * (ability - dc::row(level));
  return dc::sum(softplus(w) - y * w);
};

inline constexpr auto cross_entropy = [](auto x, auto label) {
  return dc::mean(dc::logsumexp(x, dc::dims(1)) -
                  dc::take_along(x, label(dc::all, dc::newaxis), 1));
};

inline constexpr auto weighted_layer_norm = [](auto x, auto gain, auto bias, auto outer) {
  return dc::sum(layer_norm(x, gain, bias) * outer);
};

inline constexpr auto mixture = [](auto log_weight, auto centre, auto log_scale, auto x) {
  const auto each = [](auto of_components) { return of_components(dc::newaxis, dc::all, dc::all); };
  const auto z = (x(dc::all, dc::newaxis, dc::all) - each(centre)) * each(exp(-log_scale));
  const auto energy = dc::sum(0.5 * z * z + each(log_scale), dc::drop(2));
  return dc::sum(dc::logsumexp(dc::row(log_weight) - energy, dc::drop(1)));
};

inline constexpr auto group_effects = [](auto effect, auto group, auto y) {
  return dc::sum(abs2(dc::gather(effect, group) - y));
};

inline constexpr auto heat_miss = [](auto u, auto seen) {
  const auto around =
      dc::roll(u, 1, 0) + dc::roll(u, -1, 0) + dc::roll(u, 1, 1) + dc::roll(u, -1, 1);
  return dc::sum(abs2(u + 0.1 * (around - 4 * u) - seen));
};

/// Checks the gradient by the first argument against the change of the value along it.
template <int... I, class F, class First, class... Rest>
void time_gradient(row& into, double bytes, const F& f, const First& first, const Rest&... rest) {
  const auto value = dc::fuse(f);
  const auto both = dc::value_and_grad<I...>(value);
  into.bytes = bytes;
  into.race(
      {{"dotcast", [&] { both(first, rest...); }}, {"value alone", [&] { value(first, rest...); }}},
      5);
  const auto results = both(first, rest...);
  const auto& slope = std::get<1>(results);
  into.check(std::get<0>(results), value(first, rest...));
  const dc::array<float, First::rank> step = slope * (0.02F / dc::maximum(abs(slope)));
  const double change =
      value(dc::eval(first + step), rest...) - value(dc::eval(first - step), rest...);
  into.check(change / (2 * dc::sum(slope * step)), 1, 0.1);
}

inline void time_decay(row& into, dc::index size) {
  time_gradient<0>(into, 8.0 * size, decay, uniform(3), uniform(size), uniform(size));
}

inline void time_item_response(row& into, dc::index side) {
  time_gradient<0, 1, 2>(into, 4.0 * side * side, item_response, uniform(side), uniform(side),
                         uniform(side), uniform(side, side));
}

inline void time_cross_entropy(row& into, dc::index rows, int classes) {
  const dc::array labels = generator().integers<int>(0, classes, {rows});
  time_gradient<0>(into, 8.0 * rows * classes, cross_entropy, uniform(rows, classes), labels);
}

inline void time_layer_norm_gradient(row& into, dc::index rows) {
  time_gradient<0, 1, 2>(into, 12.0 * rows * 1024, weighted_layer_norm, uniform(rows, 1024),
                         uniform(1024), uniform(1024), uniform(rows, 1024));
}

inline void time_mixture(row& into, dc::index points) {
  time_gradient<0, 1, 2>(into, 0, mixture, uniform(32), uniform(32, 4), uniform(32, 4),
                         uniform(points, 4));
}

inline void time_group_effects(row& into, dc::index size) {
  const dc::array groups = generator().integers<int>(0, 1000, {size});
  time_gradient<0>(into, 8.0 * size, group_effects, uniform(1000), groups, uniform(size));
}

inline void time_heat_gradient(row& into, dc::index side) {
  time_gradient<0>(into, 12.0 * side * side, heat_miss, uniform(side, side), uniform(side, side));
}

}  // namespace bench
