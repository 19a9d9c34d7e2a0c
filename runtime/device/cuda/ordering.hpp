// The order of work on one buffer between streams. Readers wait for writers, and writers for all.
#pragma once

#include "dotcast/runtime/device/cuda/streams.hpp"

namespace dotcast::detail::driver {

/// Orders the arrays of the stream's graphs on it. This needs the history_guard.
void prepare_replays(const stream_ref& stream);

/// Makes the current stream wait for all work on `memory`. False if a capture prevents that.
bool follow_all_work(buffer& memory);

}  // namespace dotcast::detail::driver
