// The options of reductions, which go in any order.
#pragma once

#include "dotcast/dsl/verbs/axes.hpp"

namespace dotcast {
namespace detail {

struct skip_nan_t {};

template <class Wanted, class... Options>
inline constexpr int occurrences_of = (0 + ... + std::is_same_v<Wanted, Options>);

/// The option of the type `Wanted`, or else `otherwise`.
template <class Wanted, class... Options>
constexpr Wanted option_among(Wanted otherwise, const Options&... options) {
  [[maybe_unused]] const auto take = [&]<class Option>([[maybe_unused]] const Option& option) {
    if constexpr (std::is_same_v<Option, Wanted>) otherwise = option;
  };
  (take(options), ...);
  return otherwise;
}

constexpr to_host first_axes() { return {}; }

template <class First, class... Rest>
constexpr auto first_axes([[maybe_unused]] const First& first,
                          [[maybe_unused]] const Rest&... rest) {
  if constexpr (axis_choice<First>) {
    return first;
  } else {
    return first_axes(rest...);
  }
}

template <class... Known>
struct options_of {
  /// The axes that `options` name. Refuses an option that is neither axes nor `Known`.
  template <class... Options>
  static constexpr auto axes_among(const Options&... options) {
    constexpr bool has_number = (std::is_integral_v<Options> || ...);
    static_assert(!has_number,
                  "dotcast: name the axis as dc::drop(k), which removes it, or as dc::dims(k), "
                  "which keeps it with length 1.");
    constexpr int choices = (0 + ... + axis_choice<Options>);
    constexpr int others = (0 + ... + (occurrences_of<Known, Options...> > 0));
    static_assert(has_number || (choices <= 1 && choices + others == sizeof...(Options)),
                  "dotcast: an option is repeated, or is not one of this verb's. Name all axes in "
                  "one dc::dims or dc::drop. Reductions also take dc::skip_nan, and var and stddev "
                  "dc::ddof(k).");
    return first_axes(options...);
  }
};

/// The axis of a scan or a sort, where Julia's users write dc::dims(k).
template <std::size_t Count, bool Keeps>
constexpr index only_axis(const axis_list<Count, Keeps>& choice) {
  static_assert(Count == 1 && Keeps,
                "dotcast: this verb runs along one axis, and keeps it. Give the axis as a number.");
  return choice.axes[0];
}

}  // namespace detail

/// Has a reduction leave out the elements that are NaN.
inline constexpr detail::skip_nan_t skip_nan{};

}  // namespace dotcast
