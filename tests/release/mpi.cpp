// The reference's <dotcast/mpi.hpp>, for any number of ranks.
#include <dotcast/mpi.hpp>

#include "check.hpp"

namespace {

void collectives() {
  dc::mpi::communicator world;
  const dc::array<float, 2> m{{1, 5, 3}, {4, 2, 6}};
  const auto rows = world.shard(m);
  CHECK(dc::mpi::sum(world, rows) == 21 && dc::mpi::mean(world, rows) == 3.5);
  CHECK(dc::mpi::minimum(world, rows) == 1 && dc::mpi::maximum(world, rows) == 6);
  CHECK(values(dc::mpi::sum(world, rows, dc::drop(0))) == list{5, 7, 9});
  const auto last_nonzero = [](auto a, auto b) { return b != 0 ? b : a; };
  CHECK(dc::mpi::reduce(world, last_nonzero, 0.F, rows) == 6);
  CHECK(values(dc::mpi::gather(world, rows)) == values(m));

  const auto columns = world.shard(m, 1);
  const dc::bins bins(2, 0, 8);
  CHECK(values(dc::mpi::gather(world, columns, 1)) == values(m));
  CHECK(values(dc::mpi::histogram(world, columns, bins).counts) == list{3, 3});
  CHECK(values(dc::mpi::histogram(world, columns, bins, dc::dims(1)).counts) == list{2, 1, 1, 2});

  CHECK_THROWS(io_error, world.together([&] {
    if (world.rank() == world.size() - 1) dc::load<float, 1>("");
  }));
  const dc::mpi::communicator alone(MPI_COMM_SELF);
  CHECK(alone.rank() == 0 && alone.size() == 1);
}

}  // namespace

int main(int argc, char** argv) { return run(argc, argv, collectives); }
