// How ranks agree that a step succeeded everywhere. A header, so that only users of MPI link to it.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <string>
#include <vector>

#include "dotcast/runtime/core/error.hpp"
#include "dotcast/runtime/core/index.hpp"

namespace dotcast::detail {

inline void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, text, &length);
  throw device_error(std::string("dotcast::mpi: ") + text);
}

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
  explicit agreement(MPI_Comm ranks) {
    int is_running = 0;
    check_mpi(MPI_Initialized(&is_running));
    starts_mpi_ = is_running == 0;
    int granted = 0;
    if (starts_mpi_) check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted));
    check_mpi(MPI_Comm_dup(ranks, &own_));
    check_mpi(MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN));
    check_mpi(MPI_Comm_rank(own_, &rank_));
    check_mpi(MPI_Comm_size(own_, &size_));
  }

  ~agreement() {
    if (!has_lost_rank_) {
      int vote = leaving;
      std::vector<int> votes(static_cast<std::size_t>(size_));
      MPI_Allgather(&vote, 1, MPI_INT, votes.data(), 1, MPI_INT, own_);
    }
    MPI_Comm_free(&own_);
    if (starts_mpi_) MPI_Finalize();
  }

  agreement(const agreement&) = delete;
  agreement& operator=(const agreement&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// This rank's number among those on its machine.
  int local_rank() const {
    MPI_Comm neighbours = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(own_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &neighbours));
    int local = 0;
    check_mpi(MPI_Comm_rank(neighbours, &local));
    check_mpi(MPI_Comm_free(&neighbours));
    return local;
  }

  /// Runs `step`, and throws on every rank if it threw on any.
  template <class Step>
  void run(const Step& step) {
    if (has_lost_rank_) throw error("dotcast::mpi: a rank has left.");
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
    const std::vector<int> votes = from_all(vote);
    const auto rank_of = [&](auto found) { return static_cast<int>(found - votes.begin()); };
    if (const auto gone = std::ranges::find(votes, leaving); gone != votes.end()) {
      has_lost_rank_ = true;
      throw error("dotcast::mpi: rank " + std::to_string(rank_of(gone)) +
                  " has left, perhaps by an exception.");
    }
    const auto failed = std::ranges::find_if(votes, [](int each) { return each != succeeded; });
    if (failed == votes.end()) return;
    message.resize(from_all(message.size())[static_cast<std::size_t>(rank_of(failed))]);
    send_to_all(rank_of(failed), message.data(), static_cast<index>(message.size()));
    numbers::raise(*failed, message + " (on rank " + std::to_string(rank_of(failed)) + ")");
  }

  template <class T>
  std::vector<T> from_all(const T& own) const {
    std::vector<T> all(static_cast<std::size_t>(size_));
    check_mpi(MPI_Allgather(&own, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, own_));
    return all;
  }

  void send_to_all(int sender, void* data, index bytes) const {
    constexpr index most = index{1} << 30;  // MPI counts in int.
    for (index sent = 0; sent < bytes; sent += most) {
      check_mpi(MPI_Bcast(static_cast<std::byte*>(data) + sent,
                          static_cast<int>(std::min(most, bytes - sent)), MPI_BYTE, sender, own_));
    }
  }

 private:
  using numbers = error_numbers<shape_error, bounds_error, domain_error, stale_error, device_error,
                                memory_error, io_error>;
  static constexpr int succeeded = -1;
  static constexpr int leaving = -2;

  MPI_Comm own_ = MPI_COMM_NULL;
  int rank_ = 0, size_ = 1;
  bool starts_mpi_ = false, has_lost_rank_ = false;
};

}  // namespace dotcast::detail
