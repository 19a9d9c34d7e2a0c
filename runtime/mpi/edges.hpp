// Passes the edges of shards from neighbour to neighbour. No other rank hears of it.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <memory>

#include "dotcast/runtime/core/shape.hpp"
#include "dotcast/runtime/mpi/agreement.hpp"

namespace dotcast::detail {

/// What neighbours must agree on. A slice is the part of a shard at one position of its axis.
struct edge_format {
  index type, axis, width, beyond;
  /// The slices that each rank wants from each side.
  index depth;
  index slice_bytes;
  shape_t<max_rank> slice_shape;

  bool operator==(const edge_format&) const = default;
};

/// Slices that flow one way along the ranks, the nearest to their receiver first. A rank with too
/// few of its own passes on those that it gets, so shards may be thinner than a halo.
class edge_stream {
 public:
  /// `from` and `to` are MPI_PROC_NULL at the ends of the ranks.
  edge_stream(std::shared_ptr<agreement> ranks, int tag, int from, int to,
              const edge_format& format)
      : ranks_(std::move(ranks)),
        tag_(tag),
        from_(from),
        to_(to),
        format_(format),
        has_ended_(from == MPI_PROC_NULL) {}

  void send_own(const std::byte* slices, index count) {
    send({format_, count, 0, has_ended_ ? status::last : status::more}, slices);
  }

  /// Tells the receiver, in place of the slices, why there are none.
  void send_failure(const std::exception& problem) {
    const std::string message =
        problem.what() + (" (on rank " + std::to_string(ranks_->rank()) + ")");
    post({format_, 0, 0, status::failed, agreement::numbers::of(problem)}, message.data(),
         message.size());
  }

  /// Whether the next rank waits for slices that this one has yet to get.
  bool owes_slices() const { return to_ != MPI_PROC_NULL && !has_sent_all_; }

  /// Waits for all slices that will come.
  void receive() {
    while (!has_ended_) receive_one();
  }

  index count() const { return count_; }
  const std::byte* slice(index number) const {
    return received_.data() + number * format_.slice_bytes;
  }

 private:
  enum class status : int { more, last, failed };

  struct header {
    edge_format format;
    index count;
    /// How often it was passed on. Round a ring of empty shards, that would never end.
    index hops;
    status is;
    int error_number = 0;
  };

  void send(header head, const std::byte* slices) {
    if (has_sent_all_) return;
    head.count = std::min(head.count, format_.depth - sent_);
    sent_ += head.count;
    has_sent_all_ = head.is == status::last || sent_ == format_.depth;
    post(head, slices, static_cast<std::size_t>(head.count * format_.slice_bytes));
  }

  void post(const header& head, const void* payload, std::size_t bytes) {
    if (to_ == MPI_PROC_NULL) return;
    std::vector<std::byte> message(sizeof(head) + bytes);
    std::memcpy(message.data(), &head, sizeof(head));
    std::copy_n(static_cast<const std::byte*>(payload), bytes, message.data() + sizeof(head));
    ranks_->group().sending.post(std::move(message), to_, tag_, ranks_->group().ranks);
  }

  std::vector<std::byte> next_message() const {
    MPI_Comm ranks = ranks_->group().ranks;
    MPI_Status found;
    for (int is_there = 0; is_there == 0;) {
      const bool has_left = ranks_->group().has_heard_farewell_of(from_);
      check_mpi(MPI_Iprobe(from_, tag_, ranks, &is_there, &found));
      if (is_there == 0 && has_left) agreement::refuse_lost_rank(from_);
    }
    int size = 0;
    check_mpi(MPI_Get_count(&found, MPI_BYTE, &size));
    std::vector<std::byte> bytes(static_cast<std::size_t>(size));
    check_mpi(MPI_Recv(bytes.data(), size, MPI_BYTE, from_, tag_, ranks, MPI_STATUS_IGNORE));
    return bytes;
  }

  void receive_one() {
    const std::vector<std::byte> bytes = next_message();
    header head{};
    std::memcpy(&head, bytes.data(), sizeof(head));
    const auto payload = std::span(bytes).subspan(sizeof(head));
    if (head.is == status::failed || head.format != format_) {
      if (head.is != status::failed) {
        throw shape_error("dotcast::mpi::halo: rank " + std::to_string(from_) +
                          " differs from its neighbour in type, width, axis, boundary, or the "
                          "length of another axis.");
      }
      agreement::numbers::raise(head.error_number,
                                {reinterpret_cast<const char*>(payload.data()), payload.size()});
    }
    received_.insert(received_.end(), payload.begin(), payload.end());
    count_ += head.count;
    has_ended_ = head.is == status::last || count_ == format_.depth;
    // Each lap of a ring brings a slice, if there is any.
    if (++head.hops >= ranks_->size() * format_.depth) head.is = status::last;
    send(head, payload.data());
  }

  std::shared_ptr<agreement> ranks_;
  int tag_, from_, to_;
  edge_format format_;
  bool has_ended_, has_sent_all_ = false;
  index sent_ = 0, count_ = 0;
  std::vector<std::byte> received_;
};

}  // namespace dotcast::detail
