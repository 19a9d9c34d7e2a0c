// Logistic regression by Adam. The derivative comes from dc::grad, and no step waits for the GPU.
#include <iostream>

#include "command_line.hpp"

namespace {

const auto logloss = dc::stable([](auto t, auto w) {
  return -(t * log(1 / (1 + exp(-w))) + (1 - t) * log(1 - 1 / (1 + exp(-w))));
});

const auto adam = [](auto weight, auto m, auto v, auto slope, auto step) {
  m = 0.9 * m + 0.1 * slope;
  v = 0.999 * v + 0.001 * slope * slope;
  const auto move = m / (1 - pow(0.9, step)) / (sqrt(v / (1 - pow(0.999, step))) + 1e-8);
  return std::tuple(weight - 0.05 * move, m, v);
};

auto scores_of(const dc::array<float, 2>& features, const dc::array<float, 1>& weights) {
  return dc::sum(features * dc::row(weights), dc::drop(1));
}

void train(const dc::array<float, 2>& given, const dc::array<float, 1>& labels) {
  const auto [count, width] = given.shape();
  require(labels.size() == count && count > 0, "There must be one label for each row of features.");
  require(dc::all_of(labels >= 0 && labels <= 1), "Labels must lie between 0 and 1.");
  require(dc::all_of(isfinite(given)), "Some features are NaN or infinite.");

  // Standardised columns, and a last one of ones for the intercept.
  const dc::array features = dc::ones<float>({count, width + 1});
  const auto spread = dc::stddev(given, dc::dims(0), dc::ddof(0));
  features(dc::all, dc::range(0, width)) =
      dc::where(spread > 0, (given - dc::mean(given, dc::dims(0))) / spread, 0);

  const dc::array weights = dc::zeros<float>({width + 1});
  const auto m = dc::copy(weights);
  const auto v = dc::copy(weights);
  for (int step = 1; step <= 500; ++step) {
    const dc::array errors = dc::grad<1>(logloss)(labels, scores_of(features, weights));
    dc::assign(dc::tie(weights, m, v),
               dc::broadcast(adam, weights, m, v, dc::mean(features * errors, dc::drop(0)), step));
  }

  const auto scores = scores_of(features, weights);
  std::cout.precision(3);
  std::cout << "weights of the standardised features, then the intercept: " << weights
            << "\nlogloss:  " << dc::mean(logloss(labels, scores))
            << "\naccuracy: " << dc::mean((scores > 0) == (labels > 0.5)) << '\n';
}

void example(const arguments& files) {
  require(files.empty() || files.size() == 2,
          "Usage: logistic_regression [FEATURES.npy LABELS.npy]");
  if (!files.empty()) {
    const auto features = dc::load<float, 2>(files[0]);
    return train(features, dc::load<float, 1>(files[1]));
  }
  dc::rng rng(3);
  const dc::array features = rng.normal<float>({50'000, 3});
  const auto chances = sigmoid(scores_of(features, {2, -1, 0.5}));
  train(features, rng.uniform<float>(chances.shape()) < chances);
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
