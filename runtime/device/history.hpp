// What later work on a GPU's memory needs to know about earlier work.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace dotcast::detail {

struct stream_state;
struct thread_link;

/// A stream that may still be at work on the memory.
struct stream_use {
  /// Null for the default stream.
  std::shared_ptr<stream_state> stream;
  bool has_written = false;
  /// Whether the stream has waited for every other stream's writes.
  bool is_up_to_date = false;
  /// The user took the pointer, and may launch with it unseen.
  bool has_pointer = false;
  /// The graphs that were captured here with the memory. They may be replayed unseen.
  int graphs = 0;
};

/// A thread numbers its operations that can fault. These are some of them.
struct ticket_range {
  thread_link* issuer;
  std::uint64_t first, last;

  bool operator==(const ticket_range&) const = default;
};

/// Keeps few ranges for each issuer, by joining its oldest.
void include(std::vector<ticket_range>& ranges, ticket_range added);

struct history {
  /// Empty stands for writes on the default stream alone.
  std::vector<stream_use> streams;
  /// The operations whose faults would have spoilt the contents.
  std::vector<ticket_range> tickets;
};

}  // namespace dotcast::detail
