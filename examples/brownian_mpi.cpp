// The Brownian estimate, with the paths shared among MPI ranks. Start it with mpirun.
#include <dotcast/mpi.hpp>

#include "brownian.hpp"
#include "command_line.hpp"

namespace {

void example(const arguments& given) {
  dc::mpi::communicator world;
  require(given.size() <= 2, "Usage: brownian_mpi [STEPS [PATHS]]");
  const auto increments =
      brownian::increments(count_at(given, 0, 500), count_at(given, 1, 100'000));
  const auto total =
      dc::mpi::reduce(world, brownian::add, brownian::moments{}, world.shard(increments, 1));
  if (world.rank() == 0)
    std::printf("correlation: %.6f, from %d ranks\n", total.correlation(), world.size());
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
