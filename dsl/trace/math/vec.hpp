// A small vector whose length is a part of its type. Its numbers may be traced.
#pragma once

#include <ostream>
#include <utility>

#include "dotcast/dsl/trace/math/checks.hpp"

namespace dotcast {
namespace detail {

/// Each takes a register, and its own copy of every step.
inline constexpr int max_parts = 64;

/// Component `wanted` of `v`, or `otherwise` if that is not one after the first.
template <class Vec, class Index, class Chosen>
constexpr Chosen later_component(const Vec& v, const Index& wanted, Chosen otherwise) {
  for (int k = 1; k < v.size(); ++k) otherwise = where(wanted == k, v[k], otherwise);
  return otherwise;
}

}  // namespace detail

/// Julia's SVector. It lies in memory as N numbers, with no padding.
template <class T, int N>
class vec {
  static_assert(detail::real_number<T> && N >= 1 && N <= detail::max_parts,
                "dotcast: a vec holds 1 to 64 real numbers. For more, use an axis of an array.");

 public:
  using value_type = T;

  vec() = default;

  template <detail::real_number... X>
    requires(sizeof...(X) == N && (detail::keeps_fraction<X, T> && ...))
  DOTCAST_INLINE constexpr explicit(N == 1) vec(const X&... x) : items_{static_cast<T>(x)...} {}

  template <class U>
  DOTCAST_INLINE constexpr explicit(!std::is_convertible_v<U, T> || !detail::keeps_fraction<U, T>)
      vec(const vec<U, N>& other)
      : vec(other, std::make_index_sequence<N>{}) {}

  DOTCAST_INLINE static constexpr int size() { return N; }

  template <std::integral Index>
  DOTCAST_INLINE constexpr T& operator[](Index i) {
    return items_[checked(static_cast<index>(i))];
  }

  template <std::integral Index>
  DOTCAST_INLINE constexpr const T& operator[](Index i) const {
    return items_[checked(static_cast<index>(i))];
  }

  /// A constant, since an assignment to it would be lost.
  template <detail::traced_index Index>
  constexpr std::add_const_t<typename detail::traced_promotion<T>::type> operator[](
      const Index& i) const {
    const traced<index> wanted(i);
    const auto is_inside = detail::is_within(detail::fault_kind::component, wanted, N, 0);
    return detail::later_component(*this, wanted, where(is_inside, items_[0], T()));
  }

  template <std::size_t I>
  DOTCAST_INLINE constexpr T& get() {
    return items_[I];
  }

  template <std::size_t I>
  DOTCAST_INLINE constexpr const T& get() const {
    return items_[I];
  }

  DOTCAST_INLINE constexpr T* begin() { return items_; }
  DOTCAST_INLINE constexpr T* end() { return items_ + N; }
  DOTCAST_INLINE constexpr const T* begin() const { return items_; }
  DOTCAST_INLINE constexpr const T* end() const { return items_ + N; }

 private:
  template <class U, std::size_t... I>
  DOTCAST_INLINE constexpr vec(const vec<U, N>& other, std::index_sequence<I...>)
      : items_{static_cast<T>(other.template get<I>())...} {}

  /// After a fault on a GPU, the first component stands in.
  DOTCAST_INLINE static constexpr index checked(index i) {
    if (i >= 0 && i < N) return i;
    detail::raise({detail::fault_kind::component, i, 0, N});
    return 0;
  }

  T items_[N];
};

namespace detail {

template <class T>
inline constexpr bool is_vec = false;
template <class T, int N>
inline constexpr bool is_vec<vec<T, N>> = true;

template <class First, class... Rest>
using component_t =
    std::conditional_t<(std::is_same_v<First, Rest> && ...), First, common_t<First, Rest...>>;

template <class T, int N>
struct compound<vec<T, N>> {
  using members = repeated_t<T, N>;
  template <template <class> class Map>
  using mapped = vec<typename Map<T>::type, N>;

  template <std::size_t I>
  DOTCAST_INLINE static constexpr const T& member(const vec<T, N>& v) {
    return v.template get<I>();
  }
};

}  // namespace detail

template <detail::real_number First, detail::real_number... Rest>
vec(First, Rest...) -> vec<detail::component_t<First, Rest...>, 1 + sizeof...(Rest)>;

template <class Char, class Traits, detail::plain_real T, int N>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                             const vec<T, N>& v) {
  for (int k = 0; k < N; ++k) out << (k == 0 ? "[" : ", ") << +v[k];
  return out << ']';
}

}  // namespace dotcast

template <class T, int N>
struct std::tuple_size<dotcast::vec<T, N>> : std::integral_constant<std::size_t, N> {};

template <std::size_t I, class T, int N>
struct std::tuple_element<I, dotcast::vec<T, N>> {
  using type = T;
};
