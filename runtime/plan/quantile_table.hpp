// Which ranks a quantile needs, and its value from the keys that have them. Both devices use this.
#pragma once

#include "dotcast/runtime/math/interpolation.hpp"
#include "dotcast/runtime/math/order_keys.hpp"

namespace dotcast::detail {

/// A quantile lies `share` of the way from the value of `rank` to the next.
struct quantile_place {
  index rank;
  double share;

  DOTCAST_INLINE static quantile_place of(double q, index count) {
    const auto last = static_cast<double>(count > 0 ? count - 1 : 0);
    // The product is rounded, not fused.
#ifdef __CUDA_ARCH__
    const double place = __dmul_rn(q, last);
#else
    const volatile double place = q * last;
#endif
    const auto rank = static_cast<index>(place);
    return {rank, place - static_cast<double>(rank)};
  }

  DOTCAST_INLINE index next_rank() const { return share > 0 ? rank + 1 : rank; }
};

/// Has a row of results for each row of elements: floats for floats of up to 32 bits, else doubles.
template <class Word>
struct quantile_table {
  void* results;
  index columns;
  dtype type;
  bool skips_nan;

  /// Whether the quantiles of a row are numbers, if this many of its elements are.
  DOTCAST_INLINE bool is_defined(index numbers, index length) const {
    return numbers > 0 && (skips_nan || numbers == length);
  }

  DOTCAST_INLINE double value_at(quantile_place place, Word bits, Word next_bits) const {
    return interpolate(number_of(bits), number_of(next_bits), place.share);
  }

  DOTCAST_INLINE void write(index row, index column, double value) const {
    if (type >= dtype::f16 && type <= dtype::f32) {
      static_cast<float*>(results)[row * columns + column] = static_cast<float>(value);
    } else {
      static_cast<double*>(results)[row * columns + column] = value;
    }
  }

 private:
  DOTCAST_INLINE double number_of(Word bits) const {
    if constexpr (sizeof(Word) == 2) {
      if (type == dtype::f16) return binary16::decode(bits);
      if (type == dtype::bf16) return truncated32::decode(bits);
    } else if constexpr (sizeof(Word) == 4) {
      if (type == dtype::f32) return bits_as<float>(bits);
    } else if constexpr (sizeof(Word) == 8) {
      if (type == dtype::f64) return bits_as<double>(bits);
    }
    const bool is_signed = type >= dtype::i8 && type <= dtype::i64;
    return is_signed ? static_cast<double>(static_cast<std::make_signed_t<Word>>(bits))
                     : static_cast<double>(bits);
  }
};

}  // namespace dotcast::detail
