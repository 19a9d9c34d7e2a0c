// Numbers the processes of one machine, so that each can take a GPU of its own.
#pragma once

#include <cstdlib>

#include "dotcast/runtime/mpi/session.hpp"

namespace dotcast::detail {

inline int rank_in(MPI_Comm ranks) {
  int rank = 0;
  check_mpi(MPI_Comm_rank(ranks, &rank));
  return rank;
}

/// Without a launcher's word, the world's rank will do: machines usually hold consecutive ones.
inline int local_rank_by_launcher() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                           "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"}) {
    if (const char* value = std::getenv(name)) return std::abs(std::atoi(value));
  }
  return rank_in(MPI_COMM_WORLD);
}

/// This process's number among all the job's on its machine, be they in `ranks` or not. It stays
/// the same, so that arrays made earlier are still on the default GPU. Collective over `ranks`.
inline int local_rank(MPI_Comm ranks) {
  int likeness = MPI_UNEQUAL;
  check_mpi(MPI_Comm_compare(ranks, MPI_COMM_WORLD, &likeness));
  int found = local_rank_by_launcher();
  if (likeness != MPI_UNEQUAL) {
    MPI_Comm neighbours = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, rank_in(MPI_COMM_WORLD),
                                  MPI_INFO_NULL, &neighbours));
    found = rank_in(neighbours);
    check_mpi(MPI_Comm_free(&neighbours));
  }
  static const int first_found = found;
  return first_found;
}

}  // namespace dotcast::detail
