// Logistic regression with a ridge penalty, as scikit-learn's. dc::grad differentiates the whole
// loss.
#include <iostream>

#include "adam.hpp"

namespace {

constexpr auto logloss = dc::stable([](auto t, auto w) {
  return -(t * log(1 / (1 + exp(-w))) + (1 - t) * log(1 - 1 / (1 + exp(-w))));
});

/// The last of `p` is the intercept, which has no penalty.
constexpr auto scores_of = [](auto p, auto features) {
  return dc::sum(features * dc::row(p(dc::range(0, dc::end - 1))), dc::drop(1)) + p(dc::end - 1);
};

constexpr auto loss = dc::fuse([](auto p, auto features, auto labels) {
  const auto penalty = dc::sum(abs2(p(dc::range(0, dc::end - 1)))) / (2 * labels.size());
  return dc::mean(logloss(labels, scores_of(p, features))) + penalty;
});

void train(const dc::array<double, 2>& given, const dc::array<double, 1>& labels) {
  const auto [count, width] = given.shape();
  require(labels.size() == count && count > 0, "There must be one label for each row of features.");
  require(dc::all_of(labels >= 0 && labels <= 1), "Labels must lie between 0 and 1.");
  require(dc::all_of(isfinite(given)), "Some features are NaN or infinite.");
  const auto spread = dc::stddev(given, dc::dims(0), dc::ddof(0));
  const dc::array features =
      dc::where(spread > 0, (given - dc::mean(given, dc::dims(0))) / spread, 0);

  const dc::array p = dc::zeros<double>({width + 1});
  adam optimiser(p);
  constexpr int steps = 3000;
  for (int step = 0; step < steps; ++step)
    optimiser.descend(dc::grad(loss)(p, features, labels), 0.1 * (steps - step) / steps);

  std::cout << "weights of the standardised features, then the intercept:\n";
  for (const double weight : p.to_vector()) std::printf("%.3f ", weight);
  const dc::array scores = scores_of(p, features);
  std::printf("\nlogloss:  %.5f\naccuracy: %.3f\n", dc::mean(logloss(labels, scores)),
              dc::mean((scores > 0) == (labels > 0.5)));
}

void example(const arguments& files) {
  require(files.empty() || files.size() == 2,
          "Usage: logistic_regression [FEATURES.npy LABELS.npy], such as "
          "tests/data/cancer_features.npy tests/data/cancer_labels.npy");
  if (!files.empty()) {
    const auto features = dc::load<double, 2>(files[0]);
    return train(features, dc::load<double, 1>(files[1]));
  }
  dc::rng rng(3);
  const dc::array features = rng.normal<double>({10'000, 3});
  const dc::array chances = sigmoid(scores_of(dc::array<double, 1>{2, -1, 0.5, 0}, features));
  train(features, rng.uniform<double>(chances.shape()) < chances);
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
