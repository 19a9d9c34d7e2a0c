// The reducers of sum, mean and prod.
#pragma once

#include <cstdint>

#include "dotcast/dsl/verbs/reducers/combining.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"

namespace dotcast::detail {

/// The type that sums and products of T come in.
template <class T>
using total_t =
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<std::is_unsigned_v<T> && !std::is_same_v<T, bool>,
                                          std::uint64_t, std::int64_t>,
                       computed_t<T>>;

/// A running sum that loses less than pairwise summation does: integers are widened, floats are
/// added as doubles, and doubles keep their rounding errors.
template <class T>
struct running_sum {
  std::conditional_t<std::is_integral_v<T>, total_t<T>, double> total;

  template <int N>
  DOTCAST_INLINE static running_sum of(const pack<T, N>& values) {
    if constexpr (std::is_same_v<T, total_t<T>>) {
      return {add_all(values)};
    } else {
      pack<total_t<T>, N> widened;
      DOTCAST_UNROLL
      for (int i = 0; i < N; ++i) widened[i] = values[i];
      return {add_all(widened)};
    }
  }
  DOTCAST_INLINE running_sum plus(running_sum more) const {
    return {apply_op<op::add>(total, more.total)};
  }
  DOTCAST_INLINE auto value() const { return total; }
};

template <>
struct running_sum<double> {
  compensated<double> sum;

  template <int N>
  DOTCAST_INLINE static running_sum of(const pack<double, N>& values) {
    return {{add_all(values), 0}};
  }
  DOTCAST_INLINE running_sum plus(running_sum more) const { return {sum.plus(more.sum)}; }
  DOTCAST_INLINE double value() const {
    return dotcast::isfinite(sum.lost) ? sum.total + sum.lost : sum.total;
  }
};

template <class T>
struct running_sum<complex<T>> {
  running_sum<T> real, imag;

  template <int N>
  DOTCAST_INLINE static running_sum of(const pack<complex<T>, N>& values) {
    pack<T, N> reals;
    pack<T, N> imags;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) {
      reals[i] = values[i].real();
      imags[i] = values[i].imag();
    }
    return {running_sum<T>::of(reals), running_sum<T>::of(imags)};
  }
  DOTCAST_INLINE running_sum plus(const running_sum& more) const {
    return {real.plus(more.real), imag.plus(more.imag)};
  }
  DOTCAST_INLINE complex<double> value() const { return {real.value(), imag.value()}; }
};

template <class T, bool Averages = false>
struct sum_reducer : commutative {
  using input = T;
  using state = running_sum<T>;
  using result = total_t<T>;

  DOTCAST_INLINE state identity() const { return {}; }
  DOTCAST_INLINE state merge(const state& a, const state& b) const { return a.plus(b); }

  template <int N>
  DOTCAST_INLINE state fold(const state& so_far, const pack<T, N>& values, index, index) const {
    return so_far.plus(state::of(values));
  }

  state fold_long_run(const state& so_far, const T* values, int count) const
    requires std::floating_point<T>
  {
    const compensated<double> sum = active_kernels().sum[sizeof(T) / 8](values, count);
    if constexpr (std::is_same_v<T, double>) {
      return so_far.plus({sum});
    } else {
      return so_far.plus({sum.total});
    }
  }

  DOTCAST_INLINE result finish(const state& sum, [[maybe_unused]] index count) const {
    if constexpr (Averages) {
      return static_cast<result>(sum.value() / static_cast<double>(count));
    } else {
      return static_cast<result>(sum.value());
    }
  }
};

template <class T>
struct product_reducer : commutative {
  using input = T;
  using result = total_t<T>;
  using state = std::conditional_t<std::is_integral_v<T>, result, decltype(T() * 1.0)>;

  DOTCAST_INLINE state identity() const { return state(1); }
  DOTCAST_INLINE result finish(const state& product, index) const {
    return static_cast<result>(product);
  }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
    if constexpr (is_complex<T>) {
      return a * b;
    } else {
      return apply_op<op::multiply>(a, b);
    }
  }

  template <int N>
  DOTCAST_INLINE state fold(state so_far, const pack<T, N>& values, index, index) const {
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) so_far = merge(so_far, values[i]);
    return so_far;
  }
};

}  // namespace dotcast::detail
