#include "dotcast/runtime/device/cuda/ordering.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "dotcast/runtime/device/cuda/channels.hpp"

namespace dotcast::detail {

enum class use_kind { read, write, take_pointer };

/// A graph may be replayed after the arrays that it was captured from have gone, so it holds them.
struct graph_array {
  std::shared_ptr<buffer> memory;
  driver::stream_ref stream;
  use_kind kind;
};

namespace driver {
namespace {

std::atomic<bool> has_issued_ticket = false;

/// What the wraps of one address have done. Addresses that share a slot merely wait more.
history& history_at(const std::byte* address, device where) {
  struct slot {
    const std::byte* address = nullptr;
    history past;
  };
  constexpr int slot_bits = 10;
  static std::array<slot*, max_gpus> tables{};
  slot*& table = tables[static_cast<std::size_t>(where.ordinal())];
  if (table == nullptr) table = new slot[std::size_t{1} << slot_bits];
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  slot& found = table[reinterpret_cast<std::uintptr_t>(address) * golden_ratio >> (64 - slot_bits)];
  if (found.address != address) found.past.tickets.clear();
  found.address = address;
  return found.past;
}

template <class Visit>
void for_each_history(buffer& memory, const Visit& visit) {
  visit(memory.past);
  if (memory.is_borrowed() && memory.data() != nullptr)
    visit(history_at(memory.data(), memory.where()));
}

bool is_all_on_default_stream(const history& past, const stream_ref& stream) {
  return stream == nullptr && past.streams.empty();
}

stream_use& entry_for(history& past, const stream_ref& stream) {
  std::vector<stream_use>& uses = past.streams;
  if (uses.empty()) uses.push_back({.stream = nullptr, .has_written = true, .is_up_to_date = true});
  const auto found = std::ranges::find(uses, stream, &stream_use::stream);
  if (found != uses.end()) return *found;
  // An array that is only ever read would otherwise remember every stream.
  constexpr std::size_t few = 8;
  if (uses.size() >= few && uses.size() % few == 0) {
    std::erase_if(uses, [](const auto& use) { return use.graphs == 0 && is_spent(use.stream); });
  }
  return uses.emplace_back(stream_use{.stream = stream});
}

void note_use(history& past, const stream_ref& stream, use_kind kind) {
  if (is_all_on_default_stream(past, stream)) return;
  stream_use& own = entry_for(past, stream);
  if (kind == use_kind::read) return;
  own.has_written = true;
  if (kind == use_kind::take_pointer) own.has_pointer = true;
  for (stream_use& other : past.streams) {
    if (&other != &own) other.is_up_to_date = false;
  }
}

/// Gives whether every stream in conflict could be waited for.
bool wait_for_conflicts(history& past, device where, const stream_ref& stream, use_kind kind) {
  if (is_all_on_default_stream(past, stream)) return true;
  stream_use& own = entry_for(past, stream);
  bool is_complete = true;
  for (const stream_use& other : past.streams) {
    const bool has_news = other.has_written && (!own.is_up_to_date || other.graphs > 0);
    if (&other == &own || (kind == use_kind::read && !has_news)) continue;
    is_complete = follow(where, stream, other.stream) && is_complete;
  }
  own.is_up_to_date = is_complete;
  if (kind == use_kind::read || !is_complete) return is_complete;
  // Whoever waits for this stream now waits for those too. Calls still in progress come back in
  // end_work; replays and the user's launches do not.
  std::erase_if(past.streams, [&](const stream_use& other) {
    const bool may_go_on = other.graphs > 0 || (other.has_pointer && kind != use_kind::write);
    return other.stream != stream && !may_go_on;
  });
  return true;
}

void order(buffer& memory, const stream_ref& stream, use_kind kind) {
  for_each_history(memory, [&](history& past) {
    wait_for_conflicts(past, memory.where(), stream, kind);
    note_use(past, stream, kind);
  });
}

void let_go(const graph_array* held) {
  const std::unique_ptr<const graph_array> owned(held);  // Freeing takes the guard, so it is last.
  const std::lock_guard lock(history_guard());
  std::erase(held->stream->graph_arrays, held);
  for_each_history(*held->memory, [&](history& past) { --entry_for(past, held->stream).graphs; });
}

void hold_in_graph(buffer& memory, const stream_ref& stream, use_kind kind) {
  const using_gpu selected(memory.where());
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  DOTCAST_CUDA_CALL("capture", cudaStreamGetCaptureInfo, stream->handle, &status, nullptr, &graph);
  auto* const held = new graph_array{memory.shared_from_this(), stream, kind};
  stream->graph_arrays.push_back(held);
  for_each_history(memory, [&](history& past) {
    ++entry_for(past, stream).graphs;
    note_use(past, stream, kind);
  });
  const cudaHostFn_t when_destroyed = [](void* pointer) {
    defer([pointer] { let_go(static_cast<const graph_array*>(pointer)); });
  };
  cudaUserObject_t object = nullptr;
  DOTCAST_CUDA_CALL("capture", cudaUserObjectCreate, &object, held, when_destroyed, 1,
                    cudaUserObjectNoDestructorSync);
  DOTCAST_CUDA_CALL("capture", cudaGraphRetainUserObject, graph, object, 1,
                    cudaGraphUserObjectMove);
}

/// What spoilt the contents of `source` spoils `results`, and is this thread's to report too.
void inherit_tickets(buffer& source, std::span<buffer* const> results) {
  for_each_history(source, [&](history& from) {
    std::erase_if(from.tickets, is_settled);
    if (from.tickets.empty()) return;
    watch(source.where(), from.tickets);
    for (buffer* result : results) {
      for_each_history(*result, [&](history& to) {
        if (&to == &from) return;
        for (const ticket_range& range : from.tickets) include(to.tickets, range);
      });
    }
  });
}

}  // namespace

void adopt(buffer& memory) {
  if (const stream_ref& stream = scoped_stream(memory.where())) {
    memory.past.streams.push_back({.stream = stream, .has_written = true, .is_up_to_date = true});
  }
}

channel_ref begin_work(const work& planned, bool has_effects) {
  const channel_ref to_host = has_effects ? next_channel(planned.where) : channel_ref{};
  if (has_effects) has_issued_ticket.store(true, std::memory_order_relaxed);
  const bool has_tickets = has_issued_ticket.load(std::memory_order_relaxed);
  if (!has_tickets && !has_had_scope()) return to_host;

  const auto prepare = is_capturing(planned.where) ? hold_in_graph : order;
  const stream_ref& stream = scoped_stream(planned.where);
  const std::lock_guard lock(history_guard());
  for (buffer* memory : planned.reads) {
    prepare(*memory, stream, use_kind::read);
    if (has_tickets) inherit_tickets(*memory, planned.writes);
  }
  for (buffer* memory : planned.writes) {
    prepare(*memory, stream, use_kind::write);
    if (!has_effects) continue;
    const ticket_range own = range_of(planned.where, to_host);
    for_each_history(*memory, [&](history& past) { include(past.tickets, own); });
  }
  return to_host;
}

void end_work(const work& queued) noexcept {
  if (!has_had_scope()) return;
  ignoring_errors([&] {
    const stream_ref& stream = scoped_stream(queued.where);
    const std::lock_guard lock(history_guard());
    for (buffer* memory : queued.reads)
      for_each_history(*memory, [&](history& past) { note_use(past, stream, use_kind::read); });
    for (buffer* memory : queued.writes)
      for_each_history(*memory, [&](history& past) { note_use(past, stream, use_kind::write); });
  });
}

void take_pointer(buffer& memory) {
  if (!has_issued_ticket.load(std::memory_order_relaxed) && !has_had_scope()) return;
  const auto prepare = is_capturing(memory.where()) ? hold_in_graph : order;
  const std::lock_guard lock(history_guard());
  prepare(memory, scoped_stream(memory.where()), use_kind::take_pointer);
  inherit_tickets(memory, {});
}

void prepare_replays(const stream_ref& stream) {
  for (const graph_array* held : stream->graph_arrays) order(*held->memory, stream, held->kind);
}

bool follow_all_work(buffer& memory) {
  if (!has_had_scope()) return true;
  if (is_capturing(memory.where())) return false;
  const std::lock_guard lock(history_guard());
  return wait_for_conflicts(memory.past, memory.where(), scoped_stream(memory.where()),
                            use_kind::write);
}

}  // namespace driver
}  // namespace dotcast::detail
