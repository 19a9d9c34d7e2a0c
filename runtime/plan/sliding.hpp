// Reductions of sliding windows. Neighbouring windows share all but one value, so a thread takes a
// run of them, and keeps what they share in registers.
#pragma once

#include "dotcast/runtime/plan/lines.hpp"
#include "dotcast/runtime/plan/remap.hpp"

namespace dotcast::detail {

/// Reads as its base does. The type tells which inputs to keep in registers.
template <class Reader>
struct sliding_reader : Reader {};

template <class T>
inline constexpr bool reads_memory<sliding_reader<memory_reader<T>>> = true;

template <class Reader>
inline constexpr bool slides = false;
template <class Reader>
inline constexpr bool slides<sliding_reader<Reader>> = true;

template <class Reader>
using sliding_t = std::conditional_t<reads_memory<without_remaps_t<Reader>> && !slides<Reader>,
                                     sliding_reader<Reader>, Reader>;

/// A bit for each input that slides, or 0 if the kernel does not apply.
template <class Fused>
inline constexpr unsigned sliding_inputs = 0;
template <class Function, class... Readers>
  requires(sizeof...(Readers) <= 8 && Function::length <= 64 && !Function::has_effects &&
           ((fits_pieces<Readers> && Readers::cost <= 100) && ...))
inline constexpr unsigned sliding_inputs<fused<Function, Readers...>> = [] {
  unsigned bits = 0;
  [[maybe_unused]] int input = 0;
  ((bits |= unsigned{slides<Readers>} << input++), ...);
  return bits;
}();

/// The windows of a thread's run.
inline constexpr int sliding_run = 8;

/// A window's values are added in their own type, so it may not have more.
inline constexpr index max_sliding_values = 128;

/// The axes of a window: the one that slides with the run, and then two others.
struct window_extents {
  int along, across, deep;
};

struct window_strides {
  index along, across, deep;
};

}  // namespace dotcast::detail
