// Functions of a number's bits, plain or traced.
#pragma once

#include "dotcast/dsl/trace/math/primitives.hpp"

namespace dotcast {
namespace detail {

template <class X>
inline constexpr int width_of = 8 * sizeof(stored_t<X>);

template <class X>
concept has_bits = !std::is_same_v<stored_t<X>, bool> && width_of<X> <= 64;

/// Also tells the user if they are not, so that no other error need follow.
template <class... X>
DOTCAST_INLINE constexpr auto are_integers() {
  constexpr bool all_are = ((integer_number<X> && has_bits<X>) && ...);
  static_assert(all_are,
                "dotcast: rotl, rotr and popcount take integers. For the bits of a float, write "
                "dc::bit_cast<std::uint32_t>(x); for a bool, dc::cast<int>(x).");
  return all_are;
}

/// The bits that an array would hold for `x`, in the low end of an unsigned word.
template <class X>
DOTCAST_INLINE constexpr auto bits_of(X x) {
  using T = stored_t<X>;
  using word = like_t<bits_t<T>, X>;
  if constexpr (integer_number<X>) {
    return word(like_t<std::make_unsigned_t<T>, X>(x));
  } else if constexpr (!traced_real<X> && short_float<T>) {
    return word{x.bits};
  } else if constexpr (std::is_same_v<T, half>) {
    return apply_as<op::half_to_bits, X, word>(x);
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    return apply_as<op::to_bits, X, word>(store_as<T>(x)) >> 16;
  } else {
    return apply_as<op::to_bits, X, word>(x);
  }
}

/// The T whose bits are in the low end of `word`.
template <class T, class Word>
DOTCAST_INLINE constexpr like_t<T, Word> from_bits(Word word) {
  using result = like_t<T, Word>;
  if constexpr (std::is_integral_v<T>) {
    return result(word);
  } else if constexpr (!traced_real<Word> && short_float<T>) {
    return bits_as<T>(static_cast<std::uint16_t>(word));
  } else if constexpr (std::is_same_v<T, half>) {
    return apply_as<op::half_from_bits, Word, result>(word);
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    return apply_as<op::from_bits, Word, result>(word << 16);
  } else {
    return apply_as<op::from_bits, Word, result>(word);
  }
}

/// The count is unsigned, so that it can be negated, and only its low bits matter.
template <class X, class Count>
DOTCAST_INLINE constexpr auto rotated_left(X x, Count count) {
  constexpr unsigned mask = width_of<X> - 1;
  const auto bits = bits_of(x);
  return from_bits<stored_t<X>>(bits << (count & mask) | bits >> ((0U - count) & mask));
}

}  // namespace detail

// The empty packs let <bit>'s own templates win, where a call on plain numbers can see both.

template <detail::real_number X, detail::real_number N, class... None>
DOTCAST_INLINE constexpr auto rotl(X x, N count, None... /*none*/)
  requires(sizeof...(None) == 0)
{
  if constexpr (detail::are_integers<X, N>()) {
    return detail::rotated_left(x, detail::like_t<unsigned, N>(count));
  } else {
    return x;
  }
}

template <detail::real_number X, detail::real_number N, class... None>
DOTCAST_INLINE constexpr auto rotr(X x, N count, None... /*none*/)
  requires(sizeof...(None) == 0)
{
  if constexpr (detail::are_integers<X, N>()) {
    return detail::rotated_left(x, 0U - detail::like_t<unsigned, N>(count));
  } else {
    return x;
  }
}

/// The number of bits that are 1. A negative number counts in two's complement.
template <detail::real_number X, class... None>
DOTCAST_INLINE constexpr auto popcount(X x, None... /*none*/)
  requires(sizeof...(None) == 0)
{
  using namespace detail;
  if constexpr (are_integers<X>()) {
    return apply_as<op::popcount, decltype(bits_of(x)), like_t<int, X>>(bits_of(x));
  } else {
    return x;
  }
}

/// The T that has the bits of `x`.
template <class T, detail::real_number X, class... None>
DOTCAST_INLINE constexpr auto bit_cast(X x, None... /*none*/)
  requires(sizeof...(None) == 0 && detail::real_number<std::remove_cvref_t<T>>)
{
  using namespace detail;
  using To = stored_t<std::remove_cvref_t<T>>;
  constexpr bool fits = width_of<To> == width_of<X> && has_bits<To> && has_bits<X>;
  static_assert(fits,
                "dotcast: bit_cast needs two types of one size, and neither may be bool. Choose "
                "the size with dc::cast<T>(x) first.");
  if constexpr (fits) {
    return from_bits<To>(bits_of(x));
  } else {
    return cast<To>(x);
  }
}

namespace detail {

/// Whether nextafter(X, Y) steps through a 16-bit format. Plain numbers have no promotion to those.
template <class X, class Y>
concept steps_in_16_bits =
    short_float<stored_t<floating_t<X, Y>>> || (short_float<X> && !traced_real<Y>);

}  // namespace detail

/// For a 16-bit float, the neighbour in its own format, though it computes in float.
template <detail::real_number X, detail::real_number Y>
  requires detail::steps_in_16_bits<X, Y>
DOTCAST_INLINE constexpr auto nextafter(X x, Y y) {
  using namespace detail;
  using T = std::conditional_t<short_float<X> && !traced_real<Y>, X, floating_t<X, Y>>;
  using format = stored_t<T>;
  const T from = cast<T>(x);
  const auto bits = bits_of(from);
  const auto beside_zero = where(y < 0, 0x8001U, 1U);
  const auto next =
      where(from == 0, beside_zero, where((from < y) == (from > 0), bits + 1, bits - 1));
  const auto moves = one_of(from<y, from> y);
  return cast<T>(where(moves, from_bits<format>(next), where(from == from, T(y), from)));
}

}  // namespace dotcast
