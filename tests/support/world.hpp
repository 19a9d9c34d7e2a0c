#pragma once

#include <dotcast/mpi.hpp>

#include "support/test.hpp"

inline dc::mpi::communicator& world() {
  static dc::mpi::communicator ranks;
  return ranks;
}
