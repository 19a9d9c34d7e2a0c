// A plain lambda, run over arrays as one kernel.
#include <chrono>
#include <iomanip>
#include <iostream>

#include "command_line.hpp"

namespace {

const auto logloss = [](auto t, auto w) {
  return -(t * log(1 / (1 + exp(-w))) + (1 - t) * log(1 - 1 / (1 + exp(-w))));
};

template <class T>
void report(const dc::array<T, 1>& labels, const dc::array<T, 1>& scores) {
  // Broadcasting would stretch a single label over all scores.
  if (labels.size() != scores.size()) {
    throw std::invalid_argument("There are " + std::to_string(labels.size()) + " labels but " +
                                std::to_string(scores.size()) + " scores.");
  }
  dc::eval(dc::broadcast(logloss, labels, scores));  // The first launch also loads the kernel.
  dc::synchronize();

  const auto kernels = dc::counters().kernels;
  const auto start = std::chrono::steady_clock::now();
  const dc::array losses = dc::broadcast(logloss, labels, scores);
  dc::synchronize();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  const auto launched = dc::counters().kernels - kernels;

  std::cout << "device:  " << losses.device().name() << '\n'
            << "losses:  " << losses(dc::range(0, std::min<dc::index>(5, losses.size()))) << ", of "
            << losses.size() << '\n'
            << "mean:    " << dc::mean(losses) << '\n'
            << "kernels: " << launched << '\n'
            << "time:    " << std::fixed << std::setprecision(1) << time.count()
            << " microseconds\n";
}

void example(const arguments& files) {
  require(files.empty() || files.size() == 2, "Usage: logloss [LABELS.npy SCORES.npy]");
  if (files.empty()) {
    dc::rng rng(42);
    const dc::array labels = rng.uniform<float>({150'000});
    const dc::array scores = rng.uniform<float>({150'000});
    return report(labels, scores);
  }
  const auto labels = dc::load<double, 1>(files[0]);
  report(labels, dc::load<double, 1>(files[1]));
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
