// What a halo adds to a step of diffusion on each rank's shard. Start it with mpirun.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <dotcast/mpi.hpp>

#include "stencil_workloads.hpp"

namespace {

template <class E>
auto stepped(const E& u) {
  return bench::diffused(u, [&](int by, int axis) { return dc::roll(u, by, axis); });
}

/// Microseconds a step: the median of five batches.
template <class Step>
double time_steps(dc::mpi::communicator& world, dc::array<float, 2> now, const Step& step) {
  constexpr int steps = 20;
  dc::array<float, 2> next = dc::copy(now);
  std::array<double, 5> batches{};
  for (double& batch : batches) {
    world.together([] {});
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < steps; ++i, std::swap(now, next)) dc::assign(next, step(now));
    dc::synchronize();
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    batch = taken.count() / steps;
  }
  std::ranges::sort(batches);
  return batches[2];
}

}  // namespace

int main() try {
  dc::mpi::communicator world;
  const dc::index largest = dc::default_device().is_gpu() ? 16384 : 4096;
  for (dc::index side = 256; side <= largest; side *= 2) {
    const auto shard = bench::uniform(side, side);
    const double alone = time_steps(world, shard, [](const auto& u) { return stepped(u); });
    const double shared = time_steps(world, shard, [&](const auto& u) {
      const auto padded = dc::mpi::halo(world, u, 1, 0, dc::periodic);
      return stepped(padded)(dc::range(1, dc::end - 1), dc::all);
    });
    if (world.rank() == 0)
      std::printf("%5ld x %-5ld  alone %8.1f  with a halo %8.1f\n", side, side, alone, shared);
  }
} catch (const std::exception& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  return 1;
}
