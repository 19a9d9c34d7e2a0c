// Fits a mixture of Gaussians by Adam, on the gradient of the likelihood.
#include <iostream>

#include "adam.hpp"

namespace {

/// The mean negative log likelihood, less a constant. The axes are points, components and
/// coordinates.
constexpr auto surprise = dc::fuse([](auto log_weight, auto centre, auto log_scale, auto points) {
  const auto each = [](auto of_components) { return of_components(dc::newaxis, dc::all, dc::all); };
  const auto z = (points(dc::all, dc::newaxis, dc::all) - each(centre)) * each(exp(-log_scale));
  const auto energy = dc::sum(0.5 * z * z + each(log_scale), dc::drop(2));
  return dc::logsumexp(log_weight) -
         dc::mean(dc::logsumexp(dc::row(log_weight) - energy, dc::drop(1)));
});

void example(const arguments& given) {
  require(given.size() <= 1, "Usage: gaussian_mixture [POINTS]");
  const dc::index count = count_at(given, 0, 20'000);
  // A quarter of the points lie round (-3, 1), and the rest more widely round (2, -1).
  dc::rng rng(5);
  const dc::array is_first = rng.uniform<float>({count}) < 0.25;
  const dc::array<float, 2> first{{-3, 1}};
  const dc::array<float, 2> second{{2, -1}};
  const dc::array noise = rng.normal<float>({count, 2});
  const dc::array points = dc::where(is_first, first + 0.5 * noise, second + noise);

  const dc::array<float, 1> log_weight{0, 0};
  const dc::array<float, 2> centre{{-1, 0}, {1, 0}};
  const dc::array log_scale = dc::zeros_like(centre);
  adam for_weights(log_weight);
  adam for_centres(centre);
  adam for_scales(log_scale);
  for (int step = 0; step < 300; ++step) {
    const auto [value, by_weight, by_centre, by_scale] =
        dc::value_and_grad<0, 1, 2>(surprise)(log_weight, centre, log_scale, points);
    if (step % 100 == 0) std::printf("step %3d: %.3f\n", step, value);
    for_weights.descend(by_weight, 0.05);
    for_centres.descend(by_centre, 0.05);
    for_scales.descend(by_scale, 0.05);
  }
  const float first_weight = 1 / (1 + std::exp(log_weight.at(1) - log_weight.at(0)));
  for (int k = 0; k < 2; ++k) {
    std::printf("weight %.2f, centre (%.1f, %.1f), scale (%.1f, %.1f)\n",
                k == 0 ? first_weight : 1 - first_weight, centre.at(k, 0), centre.at(k, 1),
                std::exp(log_scale.at(k, 0)), std::exp(log_scale.at(k, 1)));
  }
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
