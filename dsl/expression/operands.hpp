// What can stand in an expression, and how the library gets at its insides.
#pragma once

#include <type_traits>
#include <utility>

#include "dotcast/dsl/expression/tree.hpp"
#include "dotcast/runtime/fused.hpp"

namespace dotcast {

template <class T, int Rank>
class array;

template <class Sealed, int Rank>
class expression;

namespace detail {

// A template argument would bring all of `detail` into the lookup of a user's calls on an
// expression. That of an enclosing class does not.
namespace sealed {
template <class Tree>
struct of {
  struct type {
    using tree = Tree;
  };
};
}  // namespace sealed

template <class T>
inline constexpr bool is_array = false;
template <class T, int Rank>
inline constexpr bool is_array<array<T, Rank>> = true;

template <class T>
inline constexpr bool is_expression = false;
template <class Sealed, int Rank>
inline constexpr bool is_expression<expression<Sealed, Rank>> = true;

/// The arguments of a captured function are expressions.
template <class Sealed, int Rank>
struct element_of<expression<Sealed, Rank>> : element_of<typename Sealed::tree::result> {};

}  // namespace detail

/// An array or an expression.
template <class T>
concept array_like =
    detail::is_array<std::remove_cvref_t<T>> || detail::is_expression<std::remove_cvref_t<T>>;

namespace detail {

using dotcast::array_like;

/// What an array can hold: a number, or a struct for direct functions.
template <class T>
concept element =
    (number<T> || std::is_class_v<T> || std::is_enum_v<T>) && !is_traced<T> &&
    !std::is_same_v<real_t<T>, long double> && std::is_same_v<T, own_t<T>> &&
    std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T> && !array_like<T>;

template <class T>
using scalar_t = std::conditional_t<std::is_same_v<std::remove_cvref_t<T>, long double>, double,
                                    own_t<std::remove_cvref_t<T>>>;

template <class T>
concept scalar = element<scalar_t<T>> && !requires(T range) { range.begin(); };

template <class T>
concept broadcastable = array_like<T> || scalar<T>;

template <class T>
concept numeric_operand = array_like<T> || (scalar<T> && number<scalar_t<T>>);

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
concept numeric_array = array_like<E> && number<value_t<E>>;

template <class E>
concept real_array = array_like<E> && real_number<value_t<E>>;

template <class E>
concept integer_array = array_like<E> && integer_number<value_t<E>>;

struct access {
  template <class Expression>
  static auto&& tree(Expression&& e) {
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

  template <class T, int Rank>
  static array<T, Rank> make_array(std::shared_ptr<buffer> storage, const layout<Rank>& positions) {
    return array<T, Rank>(std::move(storage), positions);
  }

  template <class Tree, std::size_t Rank>
  static auto make_expression(Tree tree, const std::array<index, Rank>& shape) {
    return expression<typename sealed::of<Tree>::type, Rank>(std::move(tree), shape);
  }
};

template <class T, int Rank>
operand operand_of(const array<T, Rank>& a) {
  return {element_type_of<std::remove_const_t<T>>, access::positions(a), access::storage(a).get()};
}

template <broadcastable X>
auto tree_of(X&& x) {
  if constexpr (is_expression<std::remove_cvref_t<X>>) {
    return access::tree(std::forward<X>(x));
  } else if constexpr (array_like<X>) {
    const std::shared_ptr<buffer>& storage = access::storage(x);
    return array_leaf<memory_reader<value_t<X>>, rank_of<X>>{
        {}, access::positions(x), storage, storage ? storage->version() : any_version};
  } else {
    return scalar_leaf<scalar_t<X>>{static_cast<scalar_t<X>>(x)};
  }
}

/// The same, without a copy where `x` has a tree already.
template <broadcastable X>
decltype(auto) tree_ref(const X& x) {
  if constexpr (is_expression<X>) {
    return access::tree(x);
  } else {
    return tree_of(x);
  }
}

template <class X>
using tree_t = decltype(tree_of(std::declval<X>()));

template <broadcastable X>
shape_view broadcast_shape_of(const X& x) {
  if constexpr (array_like<X>) {
    return x.shape();
  } else {
    return {};
  }
}

/// An expression that reads `reader` at 0, 1, 2, ... in row-major order.
template <class Reader, std::size_t Rank>
auto generated(const char* operation, Reader reader, const std::array<index, Rank>& shape) {
  check_shape(operation, shape);
  return access::make_expression(array_leaf<Reader, Rank>{reader, row_major(shape), nullptr},
                                 shape);
}

/// Gives each element its own position.
template <class T>
struct position_reader {
  using element = T;
  static constexpr bool has_packets = false;
  static constexpr int cost = 1;

  DOTCAST_INLINE T at(const void* /*data*/, index offset) const { return static_cast<T>(offset); }
};

}  // namespace detail
}  // namespace dotcast
