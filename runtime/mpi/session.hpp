// MPI's life in this process, which may begin before any communicator's and end before or after.
// A header, so that only users of MPI link to it.
#pragma once

#include <mpi.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

#include "dotcast/runtime/mpi/membership.hpp"

namespace dotcast::detail {

class mpi_session {
 public:
  /// Starts MPI unless it is running, and then ends it with the process.
  static mpi_session& get() {
    check_mpi_is_running();
    static auto* const session = new mpi_session;
    return *session;
  }

  membership& join(MPI_Comm ranks) {
    membership joined;
    check_mpi(MPI_Comm_dup(ranks, &joined.ranks));
    check_mpi(MPI_Comm_set_errhandler(joined.ranks, MPI_ERRORS_RETURN));
    int size = 0;
    check_mpi(MPI_Comm_size(joined.ranks, &size));
    joined.votes.resize(static_cast<std::size_t>(size));
    int rank = 0;
    check_mpi(MPI_Comm_rank(joined.ranks, &rank));
    joined.listen_to_neighbours(rank, size);
    const std::lock_guard lock(guard_);
    return groups_.emplace_back(std::move(joined));
  }

  void leave(membership& group, bool by_exception) {
    const std::lock_guard lock(guard_);
    if (has_ended_) return;
    group.has_left_by_exception = by_exception;
    group.leave();
    groups_.remove_if([](membership& each) { return each.try_to_end(); });
  }

 private:
  mpi_session() {
    int is_running = 0;
    check_mpi(MPI_Initialized(&is_running));
    if (is_running == 0) {
      int granted = 0;
      check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted));
      on_exit([](int status, void* self) { static_cast<mpi_session*>(self)->finalize(status); },
              this);
    }
    // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, whoever calls it.
    const auto when_ending = [](MPI_Comm, int, void* self, void*) -> int {
      static_cast<mpi_session*>(self)->leave_all();
      return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, when_ending, &key, nullptr));
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, this));
  }

  void finalize(int exit_status) {
    if (has_ended_ || getpid() != process_) return;
    is_failing_ = exit_status != 0;
    MPI_Finalize();
  }

  /// A failed rank cannot tell whether the others will ever listen, so its patience has an end.
  void leave_all() {
    constexpr std::chrono::seconds patience{10};
    const auto deadline = std::chrono::steady_clock::now() + patience;
    const std::lock_guard lock(guard_);
    has_ended_ = true;
    for (membership& group : groups_) group.leave();
    for (membership& group : groups_) {
      const bool has_failed = is_failing_ || group.has_left_by_exception;
      while (!group.try_to_end()) {
        if (has_failed && !group.is_leaving_heard() && std::chrono::steady_clock::now() > deadline)
          abort_job();
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    }
  }

  static void abort_job() {
    std::fputs(
        "dotcast::mpi: this rank has failed, and others are not listening. Ending the job.\n",
        stderr);
    std::fflush(nullptr);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }

  std::mutex guard_;
  std::list<membership> groups_;
  pid_t process_ = getpid();
  bool has_ended_ = false, is_failing_ = false;
};

}  // namespace dotcast::detail
