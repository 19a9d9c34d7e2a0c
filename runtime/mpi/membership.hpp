// A rank's place in one group, and how it leaves without hanging the others.
#pragma once

#include <chrono>
#include <list>
#include <utility>
#include <vector>

#include "dotcast/runtime/mpi/calls.hpp"

namespace dotcast::detail {

/// Messages on their way, with their bytes.
class outbox {
 public:
  void post(std::vector<std::byte> bytes, int to, int tag, MPI_Comm ranks) {
    message& out = messages_.emplace_back(message{std::move(bytes)});
    check_mpi(MPI_Isend(out.bytes.data(), static_cast<int>(out.bytes.size()), MPI_BYTE, to, tag,
                        ranks, &out.request));
  }

  /// Some networks move a long message only while its sender calls MPI. This waits no longer than a
  /// moment, since a receiver may first want something else of this rank.
  void flush() {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(10);
    while (!messages_.empty() && !messages_.back().is_overdue) {
      const bool is_late = std::chrono::steady_clock::now() > deadline;
      messages_.remove_if([&](message& each) {
        each.is_overdue = each.is_overdue || is_late;
        int is_sent = 0;
        check_mpi(MPI_Test(&each.request, &is_sent, MPI_STATUS_IGNORE));
        return is_sent != 0;
      });
    }
  }

  /// Gives up on those that nobody will take.
  void abandon() {
    for (message& each : messages_) MPI_Request_free(&each.request);
    messages_.clear();
  }

 private:
  struct message {
    std::vector<std::byte> bytes;
    MPI_Request request = MPI_REQUEST_NULL;
    /// It is waited for only once.
    bool is_overdue = false;
  };

  std::list<message> messages_;
};

/// MPI promises tags up to this one. Halos take the lower ones.
inline constexpr int farewell_tag = 32767;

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

  /// The ranks before and after this one, round a ring. A halo takes no vote, so they are told
  /// apart that this one leaves.
  int neighbours[2] = {};
  /// From those two, and then to them.
  MPI_Request farewells[4] = {};
  outbox sending;

  void listen_to_neighbours(int rank, int size) {
    for (int side = 0; side < 2; ++side) {
      neighbours[side] = (rank + size + 2 * side - 1) % size;
      check_mpi(
          MPI_Irecv(nullptr, 0, MPI_BYTE, neighbours[side], farewell_tag, ranks, &farewells[side]));
    }
  }

  bool has_heard_farewell_of(int neighbour) {
    int is_heard = 0;
    check_mpi(
        MPI_Test(&farewells[neighbour == neighbours[0] ? 0 : 1], &is_heard, MPI_STATUS_IGNORE));
    return is_heard != 0;
  }

  int start_vote(int vote) {
    own_vote = vote;
    return MPI_Iallgather(&own_vote, 1, MPI_INT, votes.data(), 1, MPI_INT, ranks, &voting);
  }

  /// Does not wait, since the others may be waiting for this rank elsewhere.
  void leave() {
    if (std::exchange(has_left, true)) return;
    if (!has_lost_rank) start_vote(leaving);
    for (int side = 0; side < 2; ++side)
      MPI_Isend(nullptr, 0, MPI_BYTE, neighbours[side], farewell_tag, ranks, &farewells[2 + side]);
  }

  bool is_leaving_heard() {
    int is_heard = 0;
    if (has_left) MPI_Test(&voting, &is_heard, MPI_STATUS_IGNORE);
    return is_heard != 0;
  }

  bool try_to_end() {
    int have_all_left = 0;
    if (is_leaving_heard()) MPI_Testall(4, farewells, &have_all_left, MPI_STATUSES_IGNORE);
    if (have_all_left != 0 && ranks != MPI_COMM_NULL) {
      sending.abandon();
      MPI_Comm_free(&ranks);
    }
    return ranks == MPI_COMM_NULL;
  }
};

}  // namespace dotcast::detail
