// What each basic operation does to a vector of numbers, in the compiler's own vector types.
// Vectors go by reference: these functions take their instruction set from the loop that they are
// inlined into, and have none of their own to pass a wide vector in.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "dotcast/runtime/core/dtype.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/math/scalar.hpp"

namespace dotcast::detail {

template <std::size_t Bytes>
using signed_of_size =
    type_of<static_cast<dtype>(static_cast<int>(dtype::i8) + std::countr_zero(Bytes))>;

template <class T, int Lanes>
struct vector_types {
  // NOLINTBEGIN(modernize-use-using): nvcc drops these attributes from an alias.
  typedef T in_register __attribute__((vector_size(sizeof(T) * Lanes)));
  typedef T in_memory __attribute__((vector_size(sizeof(T) * Lanes), aligned(1), may_alias));
  // NOLINTEND(modernize-use-using)
};

template <class T, int Lanes>
using vector_t = typename vector_types<T, Lanes>::in_register;

// g++ 12 would convert small integers lane by lane, except in these forms. It fills a wide vector
// lane by lane too, and then warns that the other lanes were not set.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
template <class To, class Wide, class Narrow, std::size_t... I>
DOTCAST_VECTOR_PART void widen_lanes(Wide& out, const Narrow& x, std::index_sequence<I...>) {
  out = Wide{static_cast<To>(x[I])...};
}
#pragma GCC diagnostic pop

/// As `static_cast` does.
template <class To, class From, int Lanes, class Out, class In>
DOTCAST_VECTOR_PART void convert_lanes(Out& out, const In& x) {
  constexpr bool are_integers = std::is_integral_v<From> && std::is_integral_v<To>;
  constexpr bool is_small_to_floating = !are_integers && sizeof(From) < 4;
  if constexpr (are_integers && sizeof(To) > sizeof(From)) {
    widen_lanes<To>(out, x, std::make_index_sequence<Lanes>{});
  } else if constexpr (is_small_to_floating || (are_integers && 2 * sizeof(To) < sizeof(From))) {
    using between = signed_of_size<is_small_to_floating ? 4 : sizeof(From) / 2>;
    vector_t<between, Lanes> halfway;
    convert_lanes<between, From, Lanes>(halfway, x);
    convert_lanes<To, between, Lanes>(out, halfway);
  } else {
    out = __builtin_convertvector(x, Out);
  }
}

/// `Lanes` numbers. A bool is a mask: all of a `Mask`'s bits, or none.
template <class T, int Lanes, class Mask>
struct lanes {
  static constexpr int count = Lanes;
  static constexpr bool is_mask = std::is_same_v<T, bool>;
  using element = T;
  using lane = std::conditional_t<is_mask, Mask, T>;
  using vector = vector_t<lane, Lanes>;
  using bits = vector_t<signed_of_size<sizeof(lane)>, Lanes>;
  using unsigned_bits = vector_t<std::make_unsigned_t<signed_of_size<sizeof(lane)>>, Lanes>;
  /// For logic on masks. g++ 12 would merge two comparisons for AVX-512, and do them lane by lane.
  using words = vector_t<std::uint16_t, sizeof(lane) * Lanes / 2>;
  using stored = std::conditional_t<is_mask, std::int8_t, T>;
  using in_memory = vector_types<stored, Lanes>;

  vector v;

  DOTCAST_VECTOR_PART static lane as_lane(T x) {
    return static_cast<lane>(is_mask ? -static_cast<lane>(x) : x);
  }

  DOTCAST_VECTOR_PART void fill(T x) {
    // Through memory, because g++ would build a wide vector here lane by lane.
    lane copies[Lanes];
    for (lane& copy : copies) copy = as_lane(x);
    v = *reinterpret_cast<const typename vector_types<lane, Lanes>::in_memory*>(copies);
  }

  DOTCAST_VECTOR_PART T operator[](int i) const { return static_cast<T>(v[i]); }

  DOTCAST_VECTOR_PART void load(const void* from, int first) {
    const auto* source = reinterpret_cast<const typename in_memory::in_memory*>(
        static_cast<const stored*>(from) + first);
    if constexpr (is_mask) {
      const vector_t<stored, Lanes> flags = *source;
      convert_lanes<lane, stored, Lanes>(v, flags);
      v = -v;
    } else {
      v = *source;
    }
  }

  DOTCAST_VECTOR_PART void store(void* to, int first) const {
    auto* target =
        reinterpret_cast<typename in_memory::in_memory*>(static_cast<stored*>(to) + first);
    if constexpr (is_mask) {
      vector_t<stored, Lanes> flags;
      convert_lanes<stored, lane, Lanes>(flags, -v);
      *target = flags;
    } else {
      *target = v;
    }
  }
};

template <class Flags>
DOTCAST_VECTOR_PART bool is_any_set(const Flags& flags) {
  constexpr int words = sizeof(flags.v) / sizeof(std::uint64_t);
  if constexpr (words == 2) {
    const auto both = vector_t<std::uint64_t, 2>(flags.v);
    return (both[0] | both[1]) != 0;
  } else {
    using half = lanes<bool, Flags::count / 2, typename Flags::lane>;
    half halves[2];
    __builtin_memcpy(halves, &flags.v, sizeof(flags.v));
    return is_any_set(half{halves[0].v | halves[1].v});
  }
}

template <class V, class Condition>
DOTCAST_VECTOR_PART void blend(V& out, const Condition& mask, const V& x, const V& y) {
  using bits = typename V::bits;
  const bits chosen = __builtin_convertvector(mask, bits);
  if constexpr (V::is_mask) {
    using words = typename V::words;
    out.v = typename V::vector((words(x.v) & words(chosen)) | (words(y.v) & ~words(chosen)));
  } else if constexpr (sizeof(typename V::lane) * V::count == 64) {
    // g++ 12 can crash on the form below, when it turns that into AVX-512's masks.
    out.v = chosen < 0 ? x.v : y.v;
  } else {
    out.v = typename V::vector((bits(x.v) & chosen) | (bits(y.v) & ~chosen));
  }
}

template <class T>
concept fits_int32 = sizeof(T) < 4 || std::is_same_v<T, std::int32_t>;

/// `convert_number`, from a floating type to an integer.
template <class Out, class X>
DOTCAST_VECTOR_PART void saturate_lanes(Out& out, const X& x) {
  using From = typename X::element;
  using To = typename Out::element;
  using floats = typename X::vector;
  using integers = vector_t<std::int32_t, X::count>;
  // The largest int is no float, so what the float below it lacks is added last.
  constexpr int lack = sizeof(From) == sizeof(To) ? 127 : 0;
  const floats low = floats{} + static_cast<From>(lowest<To>);
  const floats high = floats{} + static_cast<From>(highest<To> - lack);
  floats inside = x.v == x.v ? x.v : floats{};
  inside = inside > low ? inside : low;
  inside = inside < high ? inside : high;
  integers whole = __builtin_convertvector(inside, integers);
  if constexpr (lack > 0) whole = x.v > high ? whole | lack : whole;
  convert_lanes<To, std::int32_t, X::count>(out.v, whole);
}

// clang-format off
template <op Code, class Out, class X>
DOTCAST_VECTOR_PART void apply_to_lanes(Out& out, const X& x) {
  using T = typename X::element;
  using vector = typename Out::vector;
  using wrapped = vector_t<decltype(wrapping(typename X::lane{})), X::count>;
  constexpr bool saturates = std::is_floating_point_v<T> && std::is_integral_v<typename Out::element>;
  if constexpr (Code == op::logical_not) out.v = ~x.v;
  else if constexpr (Code == op::convert && Out::is_mask) out.v = __builtin_convertvector(x.v != 0, vector);
  else if constexpr (Code == op::convert && X::is_mask) out.v = __builtin_convertvector(-x.v, vector);
  else if constexpr (Code == op::convert && !saturates) convert_lanes<typename Out::lane, T, X::count>(out.v, x.v);
  else if constexpr (Code == op::convert && fits_int32<typename Out::element>) saturate_lanes(out, x);
  else if constexpr (Code == op::negate) out.v = vector(-wrapped(x.v));
  else if constexpr (Code == op::abs && std::is_floating_point_v<T>) {
    out.v = vector(typename X::bits(x.v) & highest<signed_of_size<sizeof(T)>>);
  } else if constexpr (Code == op::abs) {
    blend(out, x.v < 0, X{vector(-wrapped(x.v))}, x);
  } else {
    for (int i = 0; i < X::count; ++i) {
      if constexpr (Code == op::convert) out.v[i] = convert_number<typename Out::element>(T{x.v[i]});
      else out.v[i] = apply_op<Code>(T{x.v[i]});
    }
  }
}

template <op Code, class Out, class X>
DOTCAST_VECTOR_PART void apply_to_lanes(Out& out, const X& x, const X& y) {
  using T = typename X::element;
  using vector = typename Out::vector;
  using wrapped = vector_t<decltype(wrapping(typename X::lane{})), X::count>;
  using words [[maybe_unused]] = typename X::words;
  if constexpr (Code == op::add) out.v = vector(wrapped(x.v) + wrapped(y.v));
  else if constexpr (Code == op::subtract) out.v = vector(wrapped(x.v) - wrapped(y.v));
  else if constexpr (Code == op::multiply) out.v = vector(wrapped(x.v) * wrapped(y.v));
  else if constexpr (Code == op::divide && std::is_floating_point_v<T>) out.v = x.v / y.v;
  else if constexpr (Code == op::bit_and || (Code == op::min && X::is_mask)) out.v = vector(words(x.v) & words(y.v));
  else if constexpr (Code == op::bit_or || (Code == op::max && X::is_mask)) out.v = vector(words(x.v) | words(y.v));
  else if constexpr (Code == op::bit_xor) out.v = x.v ^ y.v;
  else if constexpr (Code == op::min) blend(out, (y.v < x.v) | (y.v != y.v), y, x);
  else if constexpr (Code == op::max) blend(out, (x.v < y.v) | (y.v != y.v), y, x);
  else if constexpr (Code == op::less) out.v = __builtin_convertvector(x.v < y.v, vector);
  else if constexpr (Code == op::less_equal) out.v = __builtin_convertvector(x.v <= y.v, vector);
  else if constexpr (Code == op::equal) out.v = __builtin_convertvector(x.v == y.v, vector);
  else if constexpr (Code == op::not_equal) out.v = __builtin_convertvector(x.v != y.v, vector);
  else if constexpr (Code == op::check_index) out.v = __builtin_convertvector(wrapped(x.v) < wrapped(y.v), vector);
  else compute_integer<Code, T, wrapped>(out.v, x.v, y.v);  // Lane by lane, g++ 12 gets `1U / x` wrong.
}
// clang-format on

}  // namespace dotcast::detail
