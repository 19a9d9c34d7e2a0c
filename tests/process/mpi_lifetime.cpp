// Ways in which communicators and MPI itself begin and end. Usage: mpi_lifetime SCENARIO
#include <dotcast/mpi.hpp>
#include <functional>
#include <map>
#include <optional>

namespace {

using dotcast::mpi::communicator;

bool counts_ranks(communicator& world) {
  return dotcast::mpi::sum(world, dotcast::ones<int>({1})) == world.size();
}

bool refuses(const std::function<void()>& action) try {
  action();
  return false;
} catch (const dotcast::device_error& problem) {
  return std::string(problem.what()).find("MPI has ended") != std::string::npos;
}

bool one_after_another() {
  for (int i = 0; i < 3; ++i) {
    if (communicator world; !counts_ranks(world)) return false;
  }
  return true;
}

bool outliving_finalize() {
  MPI_Init(nullptr, nullptr);
  communicator world;
  std::optional<communicator> ends_early_on_one_rank(std::in_place);
  if (world.rank() == 0) ends_early_on_one_rank.reset();
  const bool works = counts_ranks(world);
  MPI_Finalize();
  return works && refuses([&] { counts_ranks(world); }) && refuses([] { communicator late; });
}

bool split_first() {
  MPI_Init(nullptr, nullptr);
  const int rank = dotcast::detail::rank_in(MPI_COMM_WORLD);
  MPI_Comm alone = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &alone);
  const bool has_own_gpu = dotcast::detail::local_rank(alone) == rank;
  MPI_Finalize();
  return has_own_gpu;
}

/// Rank 0 throws, and the others wait in a barrier of their own. Gives whether this rank threw.
bool throw_beside_barrier() try {
  const communicator world;
  if (world.rank() == 0) throw std::runtime_error("rank 0 fails");
  MPI_Barrier(MPI_COMM_WORLD);
  return false;
} catch (const std::runtime_error&) {
  return true;
}

bool recovering() {
  if (throw_beside_barrier()) MPI_Barrier(MPI_COMM_WORLD);
  return one_after_another();
}

bool giving_up() { return !throw_beside_barrier(); }

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, bool (*)()> scenarios{{"one_after_another", one_after_another},
                                                    {"outliving_finalize", outliving_finalize},
                                                    {"split_first", split_first},
                                                    {"recovering", recovering},
                                                    {"giving_up", giving_up}};
  return argc == 2 && scenarios.at(argv[1])() ? 0 : 1;
}
