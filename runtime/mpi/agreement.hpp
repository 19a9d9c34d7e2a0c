// How ranks agree that a step succeeded everywhere.
#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "dotcast/runtime/core/error.hpp"
#include "dotcast/runtime/core/index.hpp"
#include "dotcast/runtime/mpi/local_rank.hpp"
#include "dotcast/runtime/mpi/session.hpp"

namespace dotcast::detail {

/// Numbers the error types, so that every rank can throw the type that one of them caught.
template <class... Errors>
struct error_numbers {
  static int of(const std::exception& problem) {
    const bool matches[] = {dynamic_cast<const Errors*>(&problem) != nullptr..., true};
    return static_cast<int>(std::ranges::find(matches, true) - matches);
  }

  [[noreturn]] static void raise(int number, const std::string& message) {
    int candidate = 0;
    ((candidate++ == number ? throw Errors(message) : void()), ...);
    throw error(message);
  }
};

/// Every exchange starts with a vote, in which a rank may also say that it failed or is leaving.
/// So no rank ever waits for data that will not come.
class agreement {
 public:
  using numbers = error_numbers<shape_error, bounds_error, domain_error, stale_error, device_error,
                                memory_error, io_error>;

  explicit agreement(MPI_Comm ranks)
      : session_(mpi_session::get()), group_(session_.join(ranks)), rank_(rank_in(group_.ranks)) {}

  ~agreement() { session_.leave(group_, std::uncaught_exceptions() > exceptions_at_start_); }

  agreement(const agreement&) = delete;
  agreement& operator=(const agreement&) = delete;

  int rank() const { return rank_; }
  int size() const { return static_cast<int>(group_.votes.size()); }
  membership& group() const { return group_; }

  /// The first of `count` tags, which are the same on all ranks if they ask in the same order.
  int next_tags(int count) {
    check_mpi_is_running();
    if (next_tag_ > farewell_tag - count) next_tag_ = 0;
    return std::exchange(next_tag_, next_tag_ + count);
  }

  [[noreturn]] static void refuse_lost_rank(int rank) {
    throw error("dotcast::mpi: rank " + std::to_string(rank) +
                " has left, perhaps by an exception.");
  }

  /// Runs `step`, and throws on every rank if it threw on any.
  template <class Step>
  void run(const Step& step) {
    check_mpi_is_running();
    if (group_.has_lost_rank) throw error("dotcast::mpi: a rank has left.");
    int vote = succeeded;
    std::string message = "an exception of unknown type";
    try {
      step();
    } catch (const std::exception& problem) {
      vote = numbers::of(problem);
      message = problem.what();
    } catch (...) {
      vote = numbers::of(std::exception());
    }
    check_mpi(group_.start_vote(vote));
    check_mpi(MPI_Wait(&group_.voting, MPI_STATUS_IGNORE));
    const std::vector<int>& votes = group_.votes;
    const auto rank_of = [&](auto found) { return static_cast<int>(found - votes.begin()); };
    if (const auto gone = std::ranges::find(votes, membership::leaving); gone != votes.end()) {
      group_.has_lost_rank = true;
      refuse_lost_rank(rank_of(gone));
    }
    const auto failed = std::ranges::find_if(votes, [](int each) { return each != succeeded; });
    if (failed == votes.end()) return;
    message.resize(from_all(message.size())[static_cast<std::size_t>(rank_of(failed))]);
    send_to_all(rank_of(failed), message.data(), static_cast<index>(message.size()));
    numbers::raise(*failed, message + " (on rank " + std::to_string(rank_of(failed)) + ")");
  }

  template <class T>
  std::vector<T> from_all(const T& own) const {
    std::vector<T> all(group_.votes.size());
    check_mpi(
        MPI_Allgather(&own, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, group_.ranks));
    return all;
  }

  void send_to_all(int sender, void* data, index bytes) const {
    constexpr index most = index{1} << 30;  // MPI counts in int.
    for (index sent = 0; sent < bytes; sent += most) {
      check_mpi(MPI_Bcast(static_cast<std::byte*>(data) + sent,
                          static_cast<int>(std::min(most, bytes - sent)), MPI_BYTE, sender,
                          group_.ranks));
    }
  }

 private:
  static constexpr int succeeded = -1;

  mpi_session& session_;
  membership& group_;
  int rank_;
  int next_tag_ = 0;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace dotcast::detail
