// The ghost cells of one halo, from the edges that leave this rank to those that arrive.
#pragma once

#include "dotcast/runtime/mpi/edges.hpp"
#include "dotcast/runtime/plan/ghosts.hpp"

namespace dotcast::detail {

/// `memory` gets the slices after the shard, and then those before it.
class halo_exchange : public ghost_cells {
 public:
  /// `filler` is one element, for an open boundary.
  halo_exchange(const std::shared_ptr<agreement>& ranks, const edge_format& format,
                std::vector<std::byte> filler)
      : halo_exchange(ranks, format, ranks->next_tags(2), neighbour(*ranks, format, -1),
                      neighbour(*ranks, format, 1)) {
    filler_ = std::move(filler);
  }

  halo_exchange(const halo_exchange&) = delete;
  halo_exchange& operator=(const halo_exchange&) = delete;

  /// Neighbours may still need this rank's part of the exchange.
  ~halo_exchange() override {
    try {
      if (!problem_ && !has_arrived_) finish();
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): nobody has read the halo.
    }
  }

  /// `edges` has the first slices of a shard of `length`, and then as many of its last.
  void start(std::vector<std::byte> edges, index length) {
    edges_ = std::move(edges);
    length_ = length;
    std::vector<std::byte> backwards;
    for (index number = 2 * held(); number-- > held();)
      backwards.insert(backwards.end(), own_slice(number), own_slice(number + 1));
    upward_.send_own(backwards.data(), held());
    downward_.send_own(own_slice(0), held());
    // A neighbour may be waiting for it, and an empty axis is refused at once.
    if (length == 0 || upward_.owes_slices() || downward_.owes_slices()) arrive();
  }

  /// Tells the neighbours that this rank has no edges for them.
  void fail(const std::exception& problem) {
    problem_ = std::current_exception();
    upward_.send_failure(problem);
    downward_.send_failure(problem);
  }

  void arrive() override {
    if (problem_) std::rethrow_exception(problem_);
    if (has_arrived_) return;
    try {
      finish();
      const std::vector<std::byte> cells = assemble();
      upload(*memory, cells.data(), cells.size());
      has_arrived_ = true;
    } catch (const std::exception& problem) {
      problem_ = std::current_exception();
      if (upward_.owes_slices()) upward_.send_failure(problem);
      if (downward_.owes_slices()) downward_.send_failure(problem);
      throw;
    }
  }

 private:
  halo_exchange(const std::shared_ptr<agreement>& ranks, const edge_format& format, int tag,
                int below, int above)
      : format_(format),
        sending_(ranks->group().sending),
        upward_(ranks, tag, below, above, format),
        downward_(ranks, tag + 1, above, below, format) {}

  static int neighbour(const agreement& ranks, const edge_format& format, int side) {
    const int next = ranks.rank() + side;
    if (next >= 0 && next < ranks.size()) return next;
    return static_cast<boundary>(format.beyond) == boundary::periodic
               ? (next + ranks.size()) % ranks.size()
               : MPI_PROC_NULL;
  }

  void finish() {
    check_mpi_is_running();
    upward_.receive();
    downward_.receive();
    sending_.flush();
  }

  /// How many slices `edges_` has from each end.
  index held() const { return std::min(length_, format_.depth); }
  const std::byte* own_slice(index number) const {
    return edges_.data() + number * format_.slice_bytes;
  }

  /// By position in the shard. Those outside it came from the neighbours.
  const std::byte* slice_at(index position) const {
    if (position < 0) return upward_.slice(-1 - position);
    if (position >= length_) return downward_.slice(position - length_);
    return own_slice(position < held() ? position : 2 * held() - (length_ - position));
  }

  /// Where too few slices came, the whole array ends, and its boundary gives the rest.
  std::vector<std::byte> assemble() const {
    const continued_axis known{upward_.count() + length_ + downward_.count(),
                               static_cast<boundary>(format_.beyond)};
    const index width = format_.width;
    if (known.length == 0 && width > 0 && known.beyond != boundary::open) {
      throw shape_error(
          "dotcast::mpi::halo: all shards are empty, so there is no edge to pad from. Pad with a "
          "scalar.");
    }
    std::vector<std::byte> cells;
    cells.reserve(static_cast<std::size_t>(2 * width * format_.slice_bytes));
    for (index ghost = 0; ghost < 2 * width; ++ghost) {
      const index coordinate =
          upward_.count() + (ghost < width ? length_ + ghost : ghost - 2 * width);
      if (const segment part = known.segment_at(coordinate); part.is_present) {
        const std::byte* const slice = slice_at(part.source_of(coordinate) - upward_.count());
        cells.insert(cells.end(), slice, slice + format_.slice_bytes);
      } else {
        while (std::ssize(cells) < (ghost + 1) * format_.slice_bytes)
          cells.insert(cells.end(), filler_.begin(), filler_.end());
      }
    }
    return cells;
  }

  edge_format format_;
  outbox& sending_;
  /// Towards the higher ranks, and the lower.
  edge_stream upward_, downward_;
  std::vector<std::byte> filler_, edges_;
  index length_ = 0;
  bool has_arrived_ = false;
  std::exception_ptr problem_;
};

}  // namespace dotcast::detail
