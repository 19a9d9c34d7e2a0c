// Estimates the correlation of two Brownian motions, over more increments than memory could hold.
#include "brownian.hpp"

#include <unistd.h>

#include "command_line.hpp"

namespace {

void show_progress(dc::index done, dc::index all) {
  constexpr int width = 40;
  if (isatty(STDERR_FILENO) == 0 && done < all) return;
  const std::string bar(static_cast<std::size_t>(width * done / all), '#');
  std::fprintf(stderr, "\r[%-*s] %3ld%%%s", width, bar.c_str(), 100 * done / all,
               done < all ? "" : "\n");
}

double free_gpu_megabytes() {
  std::size_t free = 0;
#ifdef __CUDACC__
  std::size_t total = 0;
  if (dc::default_device().is_gpu())
    require(cudaMemGetInfo(&free, &total) == cudaSuccess, "CUDA cannot tell its free memory.");
#endif
  return static_cast<double>(free) / 1e6;
}

void example(const arguments& given) {
  require(given.size() <= 2, "Usage: brownian [STEPS [PATHS]]");
  const dc::index steps = count_at(given, 0, 500);
  const dc::index paths = count_at(given, 1, dc::default_device().is_gpu() ? 100'000'000 : 100'000);
  const double free_before = free_gpu_megabytes();
  const auto increments = brownian::increments(steps, paths);

  brownian::moments total{};
  const dc::index batch = (steps + 99) / 100;
  for (dc::index step = 0; step < steps; step += batch) {
    const dc::index next = std::min(step + batch, steps);
    total = brownian::add(total, dc::reduce(brownian::add, brownian::moments{},
                                            increments(dc::range(step, next), dc::all)));
    show_progress(next, steps);
  }
  std::printf("%ld steps of %ld paths on %s\n", steps, paths, dc::default_device().name().c_str());
  std::printf("correlation: %.6f (true value %.2f)\n", total.correlation(), brownian::correlation);
  if (dc::default_device().is_gpu())
    std::printf("device memory: %.0f MB\n", free_before - free_gpu_megabytes());
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
