// Arithmetic and math on vecs, by components, and their geometry. A number stands for all
// components.
#pragma once

#include <algorithm>

#include "dotcast/dsl/trace/math/bits.hpp"
#include "dotcast/dsl/trace/math/complex_functions.hpp"
#include "dotcast/dsl/trace/math/composites.hpp"
#include "dotcast/dsl/trace/math/vec.hpp"

namespace dotcast {
namespace detail {

template <class... X>
concept vec_operands = (is_vec<X> || ...) && ((is_vec<X> || real_number<X>) && ...);

/// 0 for a number.
template <class X>
inline constexpr int vec_length = 0;
template <class T, int N>
inline constexpr int vec_length<vec<T, N>> = N;

/// That of the vecs among X, or 1 after a message.
template <class... X>
inline constexpr int common_length = [] {
  constexpr int longest = std::max({vec_length<X>...});
  constexpr bool agree = ((vec_length<X> == 0 || vec_length<X> == longest) && ...);
  static_assert(agree,
                "dotcast: these vecs differ in length. Build one of the right length, as in "
                "dc::vec(v[0], v[1], 0).");
  return agree ? longest : 1;
}();

template <std::size_t K, class X>
DOTCAST_INLINE constexpr const auto& component_of(const X& x) {
  if constexpr (is_vec<X>) {
    return x.template get<K>();
  } else {
    return x;
  }
}

template <std::size_t K, class F, class... X>
DOTCAST_INLINE constexpr auto at_component(const F& f, const X&... x) {
  return f(component_of<K>(x)...);
}

template <std::size_t... K, class F, class... X>
DOTCAST_INLINE constexpr auto at_components(std::index_sequence<K...>, const F& f, const X&... x) {
  return vec<decltype(at_component<0>(f, x...)), sizeof...(K)>(at_component<K>(f, x...)...);
}

template <class F, class... X>
DOTCAST_INLINE constexpr auto by_components(const F& f, const X&... x) {
  return at_components(std::make_index_sequence<common_length<X...>>{}, f, x...);
}

/// Combines the components from left to right.
template <std::size_t Count, class F, class T, int N>
DOTCAST_INLINE constexpr auto fold_components(const F& f, const vec<T, N>& v) {
  if constexpr (Count == 1) {
    return v.template get<0>();
  } else {
    return f(fold_components<Count - 1>(f, v), v.template get<Count - 1>());
  }
}

}  // namespace detail

#define DOTCAST_VEC_ARITHMETIC(symbol)                                                           \
  template <class X, class Y>                                                                    \
    requires detail::vec_operands<X, Y>                                                          \
  DOTCAST_INLINE constexpr auto operator symbol(const X& x, const Y& y) {                        \
    return detail::by_components([](const auto& a, const auto& b) { return a symbol b; }, x, y); \
  }                                                                                              \
  template <class T, int N, class Y>                                                             \
    requires detail::vec_operands<vec<T, N>, Y>                                                  \
  DOTCAST_INLINE constexpr vec<T, N>& operator symbol##=(vec<T, N>& x, const Y & y) {            \
    const auto update = [](T a, const auto& b) {                                                 \
      if constexpr (detail::traced_real<decltype(a symbol b)>)                                   \
        return a symbol## = b;                                                                   \
      else                                                                                       \
        return static_cast<T>(a symbol b);                                                       \
    };                                                                                           \
    return x = detail::by_components(update, x, y);                                              \
  }
DOTCAST_VEC_ARITHMETIC(+)
DOTCAST_VEC_ARITHMETIC(-)
DOTCAST_VEC_ARITHMETIC(*)
DOTCAST_VEC_ARITHMETIC(/)
#undef DOTCAST_VEC_ARITHMETIC

template <class T, int N>
DOTCAST_INLINE constexpr auto operator+(const vec<T, N>& v) {
  return detail::by_components([](const T& a) { return +a; }, v);
}

template <class T, int N>
DOTCAST_INLINE constexpr auto operator-(const vec<T, N>& v) {
  return detail::by_components([](const T& a) { return -a; }, v);
}

/// One answer for the whole, as in Julia.
template <class T, class U, int N>
DOTCAST_INLINE constexpr auto operator==(const vec<T, N>& x, const vec<U, N>& y) {
  return detail::fold_components<N>(
      [](const auto& a, const auto& b) { return detail::both(a, b); },
      detail::by_components([](const T& a, const U& b) { return a == b; }, x, y));
}

template <class T, class U, int N>
DOTCAST_INLINE constexpr auto operator!=(const vec<T, N>& x, const vec<U, N>& y) {
  return !(x == y);
}

#define DOTCAST_VEC_MATH(name, ...)                                                       \
  template <class X, class... Rest>                                                       \
    requires detail::vec_operands<X, Rest...>                                             \
  DOTCAST_INLINE constexpr auto name(const X& x, const Rest&... rest) {                   \
    return detail::by_components([](const auto&... a) { return dotcast::name(a...); }, x, \
                                 rest...);                                                \
  }
DOTCAST_MATH_FUNCTIONS(DOTCAST_VEC_MATH)
#undef DOTCAST_VEC_MATH

/// Converts each component to the number type T.
template <class T, class U, int N>
  requires detail::real_number<std::remove_cvref_t<T>>
DOTCAST_INLINE constexpr auto cast(const vec<U, N>& v) {
  return detail::by_components([](const U& a) { return dotcast::cast<T>(a); }, v);
}

/// The same as dc::vec(x...), and for arrays too.
template <detail::real_number First, detail::real_number... Rest>
DOTCAST_INLINE constexpr auto make_vec(const First& first, const Rest&... rest) {
  return vec<detail::component_t<First, Rest...>, 1 + sizeof...(Rest)>(first, rest...);
}

template <class T, int N, class U, int M>
DOTCAST_INLINE constexpr auto dot(const vec<T, N>& x, const vec<U, M>& y) {
  const auto products = x * y;
  return detail::fold_components<decltype(products)::size()>(
      [](const auto& a, const auto& b) { return a + b; }, products);
}

template <class T, class U>
DOTCAST_INLINE constexpr auto cross(const vec<T, 3>& x, const vec<U, 3>& y) {
  return make_vec(x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]);
}

/// The Euclidean length. It takes the slow way only where the squares leave their range.
template <class T, int N>
DOTCAST_INLINE constexpr auto norm(const vec<T, N>& v) {
  using real = detail::floating_t<T>;
  const vec<real, N> w(v);
  const auto slowly = [&] {
    const auto length = [](const auto& a, const auto& b) { return dotcast::hypot(a, b); };
    return dotcast::abs(detail::fold_components<N>(length, w));
  };
  const real square = dot(w, w);
  constexpr auto least = detail::smallest_normal<detail::computed_t<real>> * 0x1p60F;
  const auto is_in_range = detail::both(square >= least, dotcast::isfinite(square));
  if constexpr (detail::traced_real<T>) {
    return where(is_in_range, dotcast::sqrt(square), slowly());
  } else {
    return is_in_range ? dotcast::sqrt(square) : slowly();
  }
}

}  // namespace dotcast
