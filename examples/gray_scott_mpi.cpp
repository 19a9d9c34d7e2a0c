// The same pattern, with its rows shared among MPI ranks. Start it with mpirun.
#include <dotcast/mpi.hpp>

#include "gray_scott.hpp"

namespace {

void example(const arguments& given) {
  dc::mpi::communicator world;
  require(given.size() <= 3, "Usage: gray_scott_mpi [IMAGE.pgm [SIDE [STEPS]]]");
  gray_scott::cells now = world.shard(gray_scott::seeded(count_at(given, 1, 384)));
  gray_scott::cells next = dc::copy(now);
  for (dc::index left = count_at(given, 2, 15'000); left > 0; --left) {
    const auto padded = dc::mpi::halo(world, now, 1, 0, dc::periodic);
    dc::assign(next, gray_scott::stepped(padded)(dc::range(1, dc::end - 1), dc::all));
    std::swap(now, next);
  }
  const gray_scott::cells whole = dc::mpi::gather(world, now);
  if (world.rank() == 0) gray_scott::show(whole, given.empty() ? "gray_scott.pgm" : given[0]);
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
