// What can stand in an expression, and how the library gets at its insides.
#pragma once

#include "dotcast/dsl/trace/traced_parts.hpp"
#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast {

template <class T, int Rank>
class array;

template <class Sealed, int Rank>
class expression;

namespace detail {

template <class T>
inline constexpr bool is_array = false;
template <class T, int Rank>
inline constexpr bool is_array<array<T, Rank>> = true;

template <class T>
inline constexpr bool is_expression = false;
template <class Sealed, int Rank>
inline constexpr bool is_expression<expression<Sealed, Rank>> = true;

}  // namespace detail

/// An array or an expression.
template <class T>
concept array_like =
    detail::is_array<std::remove_cvref_t<T>> || detail::is_expression<std::remove_cvref_t<T>>;

namespace detail {

using dotcast::array_like;

/// What an array can hold: a number, a vec or a struct.
template <class T>
concept element =
    (number<T> || std::is_class_v<T> || std::is_enum_v<T>) && !is_traced<T> &&
    !std::is_same_v<real_t<T>, long double> && std::is_same_v<T, own_t<T>> &&
    std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T> && !array_like<T>;

template <class T>
using scalar_t = std::conditional_t<std::is_same_v<std::remove_cvref_t<T>, long double>, double,
                                    own_t<std::remove_cvref_t<T>>>;

template <class T>
concept scalar =
    element<scalar_t<T>> && (is_compound<scalar_t<T>> || !requires(T range) { range.begin(); });

template <class T>
concept broadcastable = array_like<T> || scalar<T>;

template <class T>
concept numeric_operand =
    array_like<T> || (scalar<T> && (number<scalar_t<T>> || is_vec<scalar_t<T>>));

/// Operands of an operator or a math function that gives an expression.
template <class... T>
concept lazy_operands = (array_like<T> || ...) && (numeric_operand<T> && ...);

template <class T>
inline constexpr int rank_of = 0;
template <array_like T>
inline constexpr int rank_of<T> = std::remove_cvref_t<T>::rank;

template <array_like T>
using value_t = typename std::remove_cvref_t<T>::value_type;

template <class E>
concept has_axes = array_like<E> && (rank_of<E> > 0);

template <class E>
concept numeric_array = array_like<E> && number<value_t<E>>;

template <class E>
concept real_array = array_like<E> && real_number<value_t<E>>;

template <class E>
concept integer_array = array_like<E> && integer_number<value_t<E>>;

template <class E>
concept bool_array = array_like<E> && std::same_as<value_t<E>, bool>;

template <class E>
concept vec_array = array_like<E> && is_vec<value_t<E>>;

struct access {
  template <class Expression>
  static constexpr auto&& tree(Expression&& e) {
    return std::forward<Expression>(e).tree_;
  }

  template <class T, int Rank>
  static const auto& storage(const array<T, Rank>& a) {
    return a.storage_;
  }

  template <class T, int Rank>
  static const auto& positions(const array<T, Rank>& a) {
    return a.layout_;
  }

  /// `change` maps a layout of the shape of `a` to another layout.
  template <class A, class Change>
  static constexpr auto viewed(const A& a, const Change& change) {
    return a.viewed(change);
  }

  template <class Made, class... Parts>
  static constexpr Made make(Parts&&... parts) {
    return Made(std::forward<Parts>(parts)...);
  }
};

template <class T, int Rank>
array<T, Rank> make_array(std::shared_ptr<buffer> storage, const layout<Rank>& positions) {
  return access::make<array<T, Rank>>(std::move(storage), positions);
}

template <class T, int Rank>
operand operand_of(const array<T, Rank>& a) {
  return {element_type_of<std::remove_const_t<T>>, access::positions(a), access::storage(a).get()};
}

}  // namespace detail
}  // namespace dotcast
