// Ghost cells: what lies beyond the ends of a shard, copied from its neighbours.
#pragma once

#include "dotcast/runtime/device/buffer.hpp"
#include "dotcast/runtime/plan/remap.hpp"

namespace dotcast::detail {

struct ghost_cells {
  virtual ~ghost_cells() = default;

  /// Waits for the cells unless they are here, and puts them in `memory`.
  virtual void arrive() = 0;

  std::shared_ptr<buffer> memory;
};

/// A shard whose open boundaries are filled from other memory.
template <class T>
struct haloed_reader {
  using element = T;
  static constexpr bool has_packets = true;
  static constexpr int cost = 8;

  memory_reader<T> source;
  remap step;
  remap to_ghosts;
  const T* cells;
  /// For the host alone.
  ghost_cells* ghosts;

  DOTCAST_OUT_OF_LINE T at(const void* data, index offset) const {
    const source_run run = step.run_at(offset);
    return run.is_present ? source.at(data, run.offset) : cells[to_ghosts.run_at(offset).offset];
  }

  template <int Width>
  DOTCAST_INLINE pack<T, Width> packet(const void* data, index offset) const {
    return read_run<Width>(*this, data, offset, 1);
  }
};

/// Those of the halo below a reader's remaps, or null.
template <class Reader>
ghost_cells* ghosts_of([[maybe_unused]] const Reader& reader) {
  if constexpr (requires { reader.ghosts; }) {
    return reader.ghosts;
  } else if constexpr (remapping<Reader>) {
    return ghosts_of(reader.source);
  } else {
    return nullptr;
  }
}

}  // namespace dotcast::detail
