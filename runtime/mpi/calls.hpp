// Turns MPI's failures into errors.
#pragma once

#include <mpi.h>

#include <string>

#include "dotcast/runtime/core/error.hpp"

namespace dotcast::detail {

inline void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, text, &length);
  throw device_error(std::string("dotcast::mpi: ") + text);
}

inline void check_mpi_is_running() {
  int has_ended = 0;
  check_mpi(MPI_Finalized(&has_ended));
  if (has_ended == 0) return;
  throw device_error(
      "dotcast::mpi: MPI has ended, and cannot start again. Call MPI_Finalize after the last use "
      "of a communicator.");
}

}  // namespace dotcast::detail
