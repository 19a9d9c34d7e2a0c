// A function's read-only window on an array. Every access is checked, on a GPU too.
#pragma once

#include "dotcast/dsl/array/selectors.hpp"
#include "dotcast/dsl/ir/parts.hpp"
#include "dotcast/runtime/device/fault.hpp"

namespace dotcast {

template <class T, int Rank = 1>
class span;

namespace detail {

template <class T>
inline constexpr bool is_span = false;
template <class T, int Rank>
inline constexpr bool is_span<span<T, Rank>> = true;

/// A loop over a faulty slice must end soon.
inline constexpr index longest_kept_slice = 1024;

template <class T, int Rank>
struct window {
  const T* data = nullptr;
  pack<index, Rank> lengths{};
  pack<index, Rank> strides{};
  /// The element of the result that this window serves.
  index element = 0;
};

}  // namespace detail

template <class T, int Rank>
class span {
 public:
  using value_type = T;
  static constexpr int rank = Rank;

  span() = default;
  DOTCAST_INLINE explicit span(const detail::window<T, Rank>& window) : window_(window) {}

  /// The length of the first axis.
  DOTCAST_INLINE index size() const { return window_.lengths[0]; }

  /// The length of an axis; missing trailing axes count as 1.
  DOTCAST_INLINE index size(int axis) const {
    index length = 1;
    DOTCAST_UNROLL
    for (int k = 0; k < Rank; ++k) {
      if (k == axis || k == axis + Rank) length = window_.lengths[k];
    }
    return length;
  }

  /// An element, or a span if some selector is a range or dc::all.
  template <detail::axis_selector... Selectors>
    requires(sizeof...(Selectors) == Rank)
  DOTCAST_INLINE auto operator()(Selectors... selectors) const {
    return take<detail::kept_axes<Selectors...>>({{detail::selector_of(selectors)...}});
  }

  /// An element, or in a span of more axes, a slice.
  template <detail::position Position>
  DOTCAST_INLINE auto operator[](Position position) const {
    detail::pack<detail::selector, Rank> choices;
    DOTCAST_UNROLL
    for (int k = 0; k < Rank; ++k)
      choices[k] = k == 0 ? detail::selector_of(position) : detail::selector_of(detail::all_t{});
    return take<Rank - 1>(choices);
  }

  struct iterator {
    span over;
    index position;

    DOTCAST_INLINE auto operator*() const { return over[position]; }
    DOTCAST_INLINE iterator& operator++() {
      ++position;
      return *this;
    }
    DOTCAST_INLINE bool operator!=(const iterator& other) const {
      return position != other.position;
    }
  };

  DOTCAST_INLINE iterator begin() const { return {*this, 0}; }
  DOTCAST_INLINE iterator end() const { return {*this, size()}; }

 private:
  friend detail::compound<span>;

  /// After a fault on a GPU, this reads harmless memory instead. A slice keeps its length even
  /// then, so that the compiler can drop the checks of a slice of constant length.
  template <int Kept>
  DOTCAST_INLINE auto take(const detail::pack<detail::selector, Rank>& choices) const {
    using namespace detail;
    window<T, (Kept > 0 ? Kept : 1)> taken{window_.data, {}, {}, window_.element};
    bool is_inside = true;
    int kept = 0;
    DOTCAST_UNROLL
    for (int k = 0; k < Rank; ++k) {
      const index length = window_.lengths[k];
      const index start = choices[k].start.on(length);
      const index stop = choices[k].stop.on(length);
      const bool is_one = choices[k].kind == selector::one;
      const index count = is_one ? (start >= 0 && start < length ? 1 : -1)
                                 : count_range(start, stop, choices[k].step, length);
      if (count < 0) {
        raise({is_one ? fault_kind::span_index : fault_kind::span_slice, start, stop, length,
               window_.element});
        is_inside = false;
      }
      if (count > 0) taken.data += start * window_.strides[k];
      if (is_one) continue;
      const index asked = stop - start;
      const bool keeps_length = choices[k].step == 1 && asked >= 0 && asked <= longest_kept_slice;
      taken.lengths[kept] = keeps_length ? asked : count < 0 ? 0 : count;
      taken.strides[kept++] = window_.strides[k] * choices[k].step;
    }
    if (!is_inside) {
      taken.data = static_cast<const T*>(harmless_memory());
      taken.strides = {};
    }
    if constexpr (Kept == 0) {
      return *taken.data;
    } else {
      return span<T, Kept>(taken);
    }
  }

  detail::window<T, Rank> window_;
};

}  // namespace dotcast
