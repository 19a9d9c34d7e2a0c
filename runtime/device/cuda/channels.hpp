// How kernels reach the host, and which threads hear of their faults.
#pragma once

#include <span>

#include "dotcast/runtime/device/driver.hpp"

namespace dotcast::detail::driver {

/// This thread's channel, with a new ticket.
channel_ref next_channel(device where);
/// The ticket that this thread got in `to_host`.
ticket_range range_of(device where, channel_ref to_host);

/// Whether these operations have ended, and their faults have been thrown.
bool is_settled(const ticket_range& range);

/// Makes this thread's next wait throw the faults of other threads' operations.
void watch(device where, std::span<const ticket_range> ranges);

}  // namespace dotcast::detail::driver
