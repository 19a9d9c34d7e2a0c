// A Gaussian kernel density estimate, timed with and without dc::fuse.
#include <chrono>
#include <iostream>
#include <numbers>

#include "command_line.hpp"

namespace {

constexpr auto density = [](auto places, auto samples, auto width) {
  const auto gaps = places(dc::all, dc::newaxis, dc::all) - samples(dc::newaxis, dc::all, dc::all);
  const auto squares = dc::sum(abs2(gaps), dc::drop(2));
  const auto spread = 2 * width * width;
  return dc::mean(exp(-squares / spread), dc::drop(1)) / (std::numbers::pi * spread);
};

template <class Estimate>
void report(const char* label, const Estimate& estimate, const dc::array<float, 2>& samples) {
  const auto highest = [&] { return dc::maximum(estimate(samples, samples, 0.25)); };
  highest();  // The first call loads kernels and reserves memory.
  const auto start = std::chrono::steady_clock::now();
  const float peak = highest();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  std::cout << label << "a peak of " << peak << " in " << time.count() << " ms\n";
}

void example(const arguments& given) {
  require(given.size() <= 1, "Usage: kernel_density [SAMPLES]");
  const dc::index count = count_at(given, 0, 10'000);
  const dc::array samples = dc::rng(1).normal<float>({count, 2});
  report("fused:        ", dc::fuse(density), samples);
  report("without fuse: ", density, samples);
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
