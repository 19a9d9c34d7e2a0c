// Reading an array through a boundary.
//
// No strides describe a rolled array. So its leaf counts offsets in an imagined row-major copy, and
// its reader finds the real element. Views and engines need know nothing of that. Those that want
// the speed of plain strides cut the work into pieces; see pieces.hpp.
#pragma once

#include "dotcast/runtime/core/boundary.hpp"
#include "dotcast/runtime/core/fast_divisor.hpp"
#include "dotcast/runtime/core/layout.hpp"
#include "dotcast/runtime/plan/fused.hpp"

namespace dotcast::detail {

/// Elements of the source that follow one another in the view.
struct source_run {
  index offset, step, count;
  bool is_present;
};

/// Leads from an offset in a view to one in its source.
struct remap {
  /// The view's axes, the innermost first, merged where the source's strides allow.
  int rank;
  /// The one that crosses the boundary.
  int axis;
  bool is_narrow;
  continued_axis source_axis;
  /// The source's coordinate for the view's first.
  index first;
  index origin;
  fast_divisor<index> extents[max_rank];
  index strides[max_rank];

  DOTCAST_INLINE source_run run_at(index offset) const {
    return is_narrow ? find_run(static_cast<std::int32_t>(offset)) : find_run(offset);
  }

 private:
  template <class Offset>
  DOTCAST_INLINE source_run find_run(Offset rest) const {
    const auto [outer, innermost] = extents[0].divide(rest);
    source_run run{origin, strides[0], extents[0].divisor - innermost, true};
    Offset crossing = innermost;
    if (axis != 0) run.offset += innermost * strides[0];
    rest = outer;
    DOTCAST_NO_UNROLL
    for (int k = 1; k < rank; ++k) {
      const auto [quotient, coordinate] = extents[k].divide(rest);
      rest = quotient;
      if (k == axis) {
        crossing = coordinate;
      } else {
        run.offset += coordinate * strides[k];
      }
    }
    const index coordinate = first + crossing;
    const segment part = source_axis.segment_at(coordinate);
    run.offset += part.source_of(coordinate) * strides[axis];
    run.is_present = part.is_present;
    if (axis == 0) {
      run.step *= part.direction;
      if (part.end - coordinate < run.count) run.count = part.end - coordinate;
    }
    return run;
  }
};

/// `source` has the whole shape that is cut, with no axis left to stretch.
remap remap_of(const layout_view& source, const axis_cut& cut);

/// True, except where a remap finds nothing.
struct presence_reader {
  using element = bool;
  static constexpr bool is_generator = true;
  static constexpr bool has_packets = false;
  static constexpr int cost = 0;

  DOTCAST_INLINE bool at(const void* /*data*/, index /*offset*/) const { return true; }
};

template <class Reader>
concept remapping = requires(Reader reader) {
  reader.step;
  reader.source;
};

/// Beyond an open boundary it reads nothing, and gives zeros.
template <class Source>
struct remapped_reader {
  using element = typename Source::element;
  static constexpr bool is_generator = detail::is_generator<Source>;
  static constexpr bool has_packets = true;
  static constexpr int cost = Source::cost + 8;

  Source source;
  remap step;

  /// Out of line, since a kernel has a copy of its loads for each of a thread's elements.
  DOTCAST_OUT_OF_LINE element at(const void* data, index offset) const {
    const source_run run = step.run_at(offset);
    return run.is_present ? source.at(data, run.offset) : element{};
  }

  template <int Width>
  DOTCAST_INLINE pack<element, Width> packet(const void* data, index offset) const {
    return read_run<Width>(*this, data, offset, 1);
  }
};

template <class Source>
remapped_reader(Source, remap) -> remapped_reader<Source>;

/// Elements that are `apart`, found together where they lie in one run.
template <int Width, class Reader>
DOTCAST_INLINE auto read_run(const Reader& reader, const void* data, index offset, index apart) {
  pack<typename Reader::element, Width> values{};
  if constexpr (remapping<Reader>) {
    const source_run run = reader.step.run_at(offset);
    if (apart == 1 && run.is_present && run.count >= Width)
      return read_run<Width>(reader.source, data, run.offset, run.step);
  }
  DOTCAST_UNROLL
  for (int i = 0; i < Width; ++i) values[i] = reader.at(data, offset + i * apart);
  return values;
}

/// The reader below all remaps.
template <class Reader>
const auto& without_remaps(const Reader& reader) {
  if constexpr (remapping<Reader>) {
    return without_remaps(reader.source);
  } else {
    return reader;
  }
}

template <class Reader>
using without_remaps_t = std::remove_cvref_t<decltype(without_remaps(std::declval<Reader>()))>;

/// Other readers hold pointers, which mean nothing beyond an open boundary.
template <class Reader>
concept fits_pieces = !remapping<Reader> || reads_memory<without_remaps_t<Reader>> ||
                      is_generator<without_remaps_t<Reader>>;

/// Code that crosses a boundary, and that can run in pieces without its remaps.
template <class Fused>
inline constexpr bool has_pieces = false;
template <class Function, class... Readers>
inline constexpr bool has_pieces<fused<Function, Readers...>> =
    (remapping<Readers> || ...) && (fits_pieces<Readers> && ...);

/// The inputs that are no mere flags.
template <class Fused>
inline constexpr int arrays_in = 0;
template <class Function, class... Readers>
inline constexpr int arrays_in<fused<Function, Readers...>> =
    (0 + ... + (std::is_same_v<without_remaps_t<Readers>, presence_reader> ? 0 : 1));

/// The code for pieces, or nothing if there are none.
template <class Function, class... Readers>
auto code_for_pieces([[maybe_unused]] const fused<Function, Readers...>& code) {
  if constexpr (has_pieces<fused<Function, Readers...>>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return fused<Function, without_remaps_t<Readers>...>{
          code.function, {{without_remaps(at<I>(code.readers))}...}};
    }(std::index_sequence_for<Readers...>{});
  } else {
    return record<>{};
  }
}

template <class Fused>
using for_pieces_t = decltype(code_for_pieces(std::declval<Fused>()));

}  // namespace dotcast::detail
