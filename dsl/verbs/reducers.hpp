// What each reduction does to a line. runtime/fold.hpp describes the interface.
#pragma once

#include <cstdint>

#include "dotcast/dsl/math/math.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/work.hpp"

namespace dotcast::detail {

struct commutative {
  static constexpr bool is_ordered = false;
  static constexpr bool needs_positions = false;
  static constexpr bool has_effects = false;
  static constexpr bool needs_elements = false;
  static constexpr bool prefers_runs = false;
};

/// Combines as a balanced tree whose levels vectorise.
template <class T, int N, class Combine>
DOTCAST_INLINE T combine_all(const pack<T, N>& values, Combine combine) {
  if constexpr (N == 1) {
    return values[0];
  } else {
    pack<T, N / 2> halves;
    DOTCAST_UNROLL
    for (int i = 0; i < N / 2; ++i) halves[i] = combine(values[i], values[i + N / 2]);
    return combine_all(halves, combine);
  }
}

template <op Code>
struct combine_by {
  template <class T>
  DOTCAST_INLINE T operator()(T x, T y) const {
    return apply_op<Code>(x, y);
  }
};

template <class T, int N>
DOTCAST_INLINE T add_all(const pack<T, N>& values) {
  return combine_all(values, combine_by<op::add>{});
}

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
  double total, lost;

  template <int N>
  DOTCAST_INLINE static running_sum of(const pack<double, N>& values) {
    return {add_all(values), 0};
  }
  /// Knuth's two-sum.
  DOTCAST_INLINE running_sum plus(running_sum more) const {
    const double sum = total + more.total;
    const double taken = sum - total;
    return {sum, lost + (more.lost + ((total - (sum - taken)) + (more.total - taken)))};
  }
  DOTCAST_INLINE double value() const { return dotcast::isfinite(lost) ? total + lost : total; }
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

/// The value that loses against every other.
template <op Code, class T>
inline constexpr T weakest =
    std::is_floating_point_v<T> ? (Code == op::min ? infinity<T> : static_cast<T>(-infinity<T>))
    : Code == op::min           ? highest<T>
                                : lowest<T>;

/// `Code` is op::min or op::max.
template <op Code, class T, bool NeedsElements = true>
struct extremum_reducer : commutative {
  static constexpr bool needs_elements = NeedsElements;
  using input = computed_t<T>;
  using state = input;
  using result = T;

  DOTCAST_INLINE state identity() const { return weakest<Code, state>; }
  DOTCAST_INLINE state merge(state a, state b) const { return apply_op<Code>(a, b); }
  DOTCAST_INLINE result finish(state best, index) const { return static_cast<result>(best); }

  template <int N>
  DOTCAST_INLINE state fold(state so_far, const pack<input, N>& values, index, index) const {
    return merge(so_far, combine_all(values, combine_by<Code>{}));
  }
};

template <op Code, class T>
struct position_reducer : commutative {
  static constexpr bool needs_positions = true;
  static constexpr bool needs_elements = true;
  using input = computed_t<T>;
  using result = index;
  struct state {
    input best;
    index position;
  };

  DOTCAST_INLINE state identity() const { return {weakest<Code, input>, highest<index>}; }
  DOTCAST_INLINE result finish(const state& found, index) const { return found.position; }

  DOTCAST_INLINE static bool ties(input a, input b) { return a == b || (a != a && b != b); }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
    const bool takes_b = ties(a.best, b.best) ? a.position > b.position
                                              : ties(apply_op<Code>(a.best, b.best), b.best);
    return takes_b ? b : a;
  }

  template <int N>
  DOTCAST_INLINE state fold(const state& so_far, const pack<input, N>& values, index position,
                            index step) const {
    const input best = combine_all(values, combine_by<Code>{});
    if (!ties(apply_op<Code>(so_far.best, best), best)) return so_far;
    int first = N - 1;
    DOTCAST_UNROLL
    for (int i = N - 2; i >= 0; --i) first = ties(values[i], best) ? i : first;
    return merge(so_far, {best, position + first * step});
  }
};

/// Chan, Golub and LeVeque's update, which never subtracts large sums.
template <class T, bool TakesRoot>
struct variance_reducer : commutative {
  static constexpr bool prefers_runs = true;
  using input = T;
  using result = T;
  struct state {
    double count, mean, squares;
  };

  index lost_degrees;

  DOTCAST_INLINE state identity() const { return {}; }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const double gap = b.mean - a.mean;
    const double share = b.count / (a.count + b.count);
    return {a.count + b.count, a.mean + gap * share,
            a.squares + b.squares + gap * gap * a.count * share};
  }

  template <int N>
  DOTCAST_INLINE state fold(const state& so_far, const pack<T, N>& values, index, index) const {
    pack<T, N> spread;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) spread[i] = values[i] - values[0];
    const T centre = add_all(spread) / N;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) spread[i] = (spread[i] - centre) * (spread[i] - centre);
    return merge(so_far, {N, static_cast<double>(values[0]) + centre, add_all(spread)});
  }

  DOTCAST_INLINE result finish(const state& all, index count) const {
    if (count == 0 || count <= lost_degrees) return not_a_number<T>;
    const double variance = all.squares / static_cast<double>(count - lost_degrees);
    return static_cast<T>(TakesRoot ? dotcast::sqrt(variance) : variance);
  }
};

template <class T, int N>
DOTCAST_INLINE pack<T, N> exp_of_each(const pack<T, N>& values) {
  pack<T, N> powers;
#ifndef __CUDA_ARCH__
  if constexpr (N % block_multiple == 0) {
    const vector_kernels::math_forms& forms = active_kernels().math[static_cast<int>(op::exp)];
    (sizeof(T) == 4 ? forms.for_float : forms.for_double)(&values, nullptr, nullptr, &powers, N,
                                                          nullptr);
    return powers;
  }
#endif
  DOTCAST_UNROLL
  for (int i = 0; i < N; ++i) powers[i] = dotcast::exp(values[i]);
  return powers;
}

/// Keeps the sum relative to the largest value so far, so one pass is enough.
template <class T>
struct logsumexp_reducer : commutative {
  static constexpr bool prefers_runs = true;
  using input = T;
  using result = T;
  struct state {
    T largest;
    double sum;
  };

  DOTCAST_INLINE state identity() const { return {-infinity<T>, 0}; }

  DOTCAST_INLINE static double relative_to(T largest, const state& part) {
    return part.largest == largest ? part.sum : part.sum * dotcast::exp(part.largest - largest);
  }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
    const T largest = apply_op<op::max>(a.largest, b.largest);
    return {largest, relative_to(largest, a) + relative_to(largest, b)};
  }

  template <int N>
  DOTCAST_INLINE state fold(const state& so_far, pack<T, N> values, index, index) const {
    const T largest = apply_op<op::max>(so_far.largest, combine_all(values, combine_by<op::max>{}));
    if (!dotcast::isfinite(largest)) return {largest, 0};
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) values[i] -= largest;
    return {largest, relative_to(largest, so_far) + add_all(exp_of_each(values))};
  }

  DOTCAST_INLINE result finish(const state& all, index) const {
    if (!dotcast::isfinite(all.largest)) return all.largest;
    return all.largest + dotcast::log1p(static_cast<T>(all.sum - 1));
  }
};

/// A user's associative operation, as an element function of two T.
template <class T, class Function>
struct custom_reducer {
  static constexpr bool is_ordered = true;
  static constexpr bool needs_positions = false;
  static constexpr bool has_effects = Function::has_effects;
  static constexpr bool needs_elements = false;
  static constexpr bool prefers_runs = false;
  using input = T;
  using state = T;
  using result = T;

  Function operation;
  T neutral;

  DOTCAST_INLINE state identity() const { return neutral; }
  DOTCAST_INLINE state merge(const T& a, const T& b) const { return at<0>(operation({{a}, {b}})); }
  DOTCAST_INLINE result finish(const T& total, index) const { return total; }

  template <int N>
  DOTCAST_INLINE state fold(const T& so_far, const pack<T, N>& values, index, index) const {
    T run = values[0];
    DOTCAST_UNROLL
    for (int i = 1; i < N; ++i) run = merge(run, values[i]);
    return merge(so_far, run);
  }
};

}  // namespace dotcast::detail
