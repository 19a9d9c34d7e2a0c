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
#include <string>
#include <thread>
#include <vector>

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

/// This rank's place in one group. It lasts until the others have heard that the rank has left.
struct membership {
  static constexpr int leaving = -2;

  MPI_Comm ranks = MPI_COMM_NULL;
  int own_vote = 0;
  std::vector<int> votes;
  MPI_Request voting = MPI_REQUEST_NULL;
  /// After a vote in which any rank left, there are no more.
  bool has_lost_rank = false;
  bool has_left = false, has_left_by_exception = false;

  int start_vote(int vote) {
    own_vote = vote;
    return MPI_Iallgather(&own_vote, 1, MPI_INT, votes.data(), 1, MPI_INT, ranks, &voting);
  }

  /// Does not wait, since the others may be waiting for this rank elsewhere.
  void leave() {
    if (!has_left && !has_lost_rank) start_vote(leaving);
    has_left = true;
  }

  bool try_to_end() {
    int is_heard = 1;
    if (has_left) MPI_Test(&voting, &is_heard, MPI_STATUS_IGNORE);
    if (has_left && is_heard != 0 && ranks != MPI_COMM_NULL) MPI_Comm_free(&ranks);
    return ranks == MPI_COMM_NULL;
  }
};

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
        if (has_failed && std::chrono::steady_clock::now() > deadline) abort_job();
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
