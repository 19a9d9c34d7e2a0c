// A complex number that device code can use, and whose parts may be traced.
#pragma once

#include <complex>
#include <type_traits>

#include "dotcast/runtime/core/compiler.hpp"

namespace dotcast {

template <class T>
class alignas(std::is_floating_point_v<T> ? 2 * sizeof(T) : alignof(T)) complex {
 public:
  using value_type = T;

  complex() = default;
  DOTCAST_INLINE constexpr complex(T real, T imag) : real_(real), imag_(imag) {}

  template <class Real>
    requires std::is_convertible_v<Real, T>
  DOTCAST_INLINE constexpr complex(Real real) : real_(static_cast<T>(real)), imag_() {}

  template <class U>
  DOTCAST_INLINE constexpr explicit(!std::is_convertible_v<U, T>) complex(const complex<U>& z)
      : real_(static_cast<T>(z.real())), imag_(static_cast<T>(z.imag())) {}

  template <class U>
  constexpr complex(const std::complex<U>& z)
      : real_(static_cast<T>(z.real())), imag_(static_cast<T>(z.imag())) {}

  template <class U>
    requires std::is_floating_point_v<T>
  constexpr operator std::complex<U>() const {
    return {static_cast<U>(real_), static_cast<U>(imag_)};
  }

  DOTCAST_INLINE constexpr T real() const { return real_; }
  DOTCAST_INLINE constexpr T imag() const { return imag_; }

 private:
  T real_;
  T imag_;
};

template <class T>
complex(std::complex<T>) -> complex<T>;

template <class Char, class Traits, class T>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                             const complex<T>& z) {
  return out << std::complex<T>(z.real(), z.imag());
}

namespace detail {

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<complex<T>> = true;

template <class T>
struct real_of {
  using type = T;
};
template <class T>
struct real_of<complex<T>> {
  using type = T;
};
template <class T>
using real_t = typename real_of<T>::type;

template <class T>
struct own_of {
  using type = T;
};
template <class T>
struct own_of<std::complex<T>> {
  using type = complex<T>;
};
/// The element type that holds a user's T.
template <class T>
using own_t = typename own_of<T>::type;

}  // namespace detail
}  // namespace dotcast
