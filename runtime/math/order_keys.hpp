// The order of real numbers, as that of unsigned keys of the same size. So one sort serves all
// types of a size, in both directions.
#pragma once

#include <cstdint>

#include "dotcast/runtime/core/dtype.hpp"
#include "dotcast/runtime/core/half.hpp"
#include "dotcast/runtime/core/index.hpp"

namespace dotcast::detail {

enum class direction { ascending, descending };

/// The unsigned type that holds the bits of a T, and its key.
template <class T>
using key_word_t = field_t<std::countr_zero(sizeof(T)),
                           record<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;

/// Calls `visitor` with a value of the word that holds `type`.
template <class Visitor>
void visit_word(dtype type, const Visitor& visitor) {
  switch (bytes_of(type)) {
    case 1: return visitor(std::uint8_t{});
    case 2: return visitor(std::uint16_t{});
    case 4: return visitor(std::uint32_t{});
    default: return visitor(std::uint64_t{});
  }
}

constexpr std::uint64_t bits_of_infinity(dtype type) {
  switch (type) {
    case dtype::f16: return 0x7C00;
    case dtype::bf16: return 0x7F80;
    case dtype::f32: return 0x7F80'0000;
    case dtype::f64: return 0x7FF0'0000'0000'0000;
    default: return 0;
  }
}

/// Both zeros have one key, and all NaNs have another, beyond that of infinity.
template <class Word>
class key_map {
 public:
  static constexpr Word last_key = static_cast<Word>(~Word{0});
  static constexpr Word sign_bit = last_key ^ (last_key >> 1);

  constexpr key_map(dtype type, direction order)
      : infinity_(static_cast<Word>(bits_of_infinity(type))),
        flipped_((order == direction::descending ? last_key : 0) ^
                 (is_signed_integer(type) ? sign_bit : 0)) {}

  DOTCAST_INLINE bool is_floating() const { return infinity_ != 0; }

  DOTCAST_INLINE bool is_rising() const { return (flipped_ & 1U) == 0; }

  DOTCAST_INLINE Word key_of(Word bits) const {
    if (!is_floating()) return bits ^ flipped_;
    const Word magnitude = bits & (sign_bit - 1);
    const Word key = bits >= sign_bit ? sign_bit - magnitude : sign_bit + magnitude;
    return (magnitude > infinity_ ? last_key : key) ^ flipped_;
  }

  /// A zero or a NaN comes back positive, and a NaN without its payload.
  DOTCAST_INLINE Word bits_of(Word key) const {
    const Word rising = key ^ flipped_;
    if (!is_floating()) return rising;
    return rising >= sign_bit ? rising - sign_bit : sign_bit | (sign_bit - rising);
  }

  DOTCAST_INLINE bool is_nan(Word key) const { return is_floating() && key == nan_key(); }
  DOTCAST_INLINE Word nan_key() const { return last_key ^ flipped_; }
  DOTCAST_INLINE Word zero_key() const { return sign_bit ^ flipped_; }

 private:
  Word infinity_, flipped_;
};

/// Rules out the numbers whose keys are not below a bound, without computing those keys.
struct float_screen {
  float sign, bar;

  DOTCAST_INLINE static float_screen below(const key_map<std::uint32_t>& keys,
                                           std::uint32_t bound) {
    const float sign = keys.is_rising() ? 1 : -1;
    const bool is_number = keys.key_of(keys.bits_of(bound)) == bound;
    return {sign, sign * bits_as<float>(is_number ? keys.bits_of(bound) : ~0U)};
  }

  /// Unless the bound is the key of a number, everything passes.
  DOTCAST_INLINE bool is_open() const { return bar != bar; }
  DOTCAST_INLINE bool passes(float x) const { return !(sign * x >= bar); }
};

/// A key with its position, so that no two are equal and any sort of them is stable. This one is
/// for a key and a position of up to 32 bits each.
struct narrow_entry {
  std::uint64_t both;

  DOTCAST_INLINE static narrow_entry of(std::uint64_t key, index position) {
    return {key << 32 | static_cast<std::uint64_t>(position)};
  }
  DOTCAST_INLINE static narrow_entry last() { return {~std::uint64_t{0}}; }
  DOTCAST_INLINE index position() const { return static_cast<std::uint32_t>(both); }
  DOTCAST_INLINE bool operator<(const narrow_entry& other) const { return both < other.both; }
};

/// The same for any key and position. It also keeps the sign, which the key of a zero has lost.
struct alignas(16) wide_entry {
  std::uint64_t position_and_sign, key;

  DOTCAST_INLINE static wide_entry of(std::uint64_t key, index position, bool has_sign = false) {
    return {static_cast<std::uint64_t>(position) << 1 | (has_sign ? 1 : 0), key};
  }
  DOTCAST_INLINE static wide_entry last() { return {~std::uint64_t{0}, ~std::uint64_t{0}}; }
  DOTCAST_INLINE index position() const { return static_cast<index>(position_and_sign >> 1); }

  template <class Word>
  DOTCAST_INLINE Word bits(const key_map<Word>& keys) const {
    const Word sign = (position_and_sign & 1) != 0 ? keys.sign_bit : 0;
    return keys.bits_of(static_cast<Word>(key)) | sign;
  }

  DOTCAST_INLINE __uint128_t both() const { return __uint128_t{key} << 64 | position_and_sign; }

  DOTCAST_INLINE bool operator<(const wide_entry& other) const { return both() < other.both(); }
};

}  // namespace dotcast::detail
