// The type of a result. These are C++'s rules, except that a scalar or a literal never widens a
// floating array.
#pragma once

#include <concepts>
#include <initializer_list>
#include <type_traits>

#include "dotcast/dsl/ir/parts.hpp"

namespace dotcast {

// nvcc stops at `float y = x` before any static_assert, so the fix has to be in the type's name.
inline namespace keep_it_in_auto {
template <class T>
class traced;
}

namespace detail {

/// A floating scalar beside a narrower floating array. It keeps its own precision until it meets
/// the array, and then takes the array's type.
template <class T>
struct weak {};

template <class T>
struct number_facts {
  /// What an array of such numbers holds.
  using stored = T;
  static constexpr bool is_traced = false;
  static constexpr bool is_weak = false;
};

template <class T>
struct number_facts<traced<T>> {
  using stored = T;
  static constexpr bool is_traced = true;
  static constexpr bool is_weak = false;
};

template <class T>
struct number_facts<traced<weak<T>>> {
  using stored = T;
  static constexpr bool is_traced = true;
  static constexpr bool is_weak = true;
};

template <class T>
using stored_t = typename number_facts<T>::stored;

/// The type that arithmetic on a number happens in.
template <class T>
using computed_t = std::conditional_t<short_float<stored_t<T>>, float, stored_t<T>>;

template <class T>
concept traced_real = number_facts<T>::is_traced;

template <class T>
concept real_number = plain_real<T> || traced_real<T>;

template <class T>
concept floating_number = real_number<T> && std::floating_point<computed_t<T>>;

template <class T>
concept integer_number = real_number<T> && std::integral<stored_t<T>>;

template <class T>
concept number = real_number<real_t<T>>;

/// `long long` and `long`, or `char` and `signed char`, are one type in a program.
template <class T>
using canonical_t = type_of<dtype_of<T>>;

struct floating_operand {
  dtype type;
  bool counts;
};

/// The widest of the floating types that count, or `boolean` if none does.
constexpr dtype widest(std::initializer_list<floating_operand> operands) {
  dtype result = dtype::boolean;
  for (const auto& [type, counts] : operands) {
    if (!counts || !is_floating(type) || type == result) continue;
    const bool are_both_short = bytes_of(type) == 2 && bytes_of(result) == 2;
    result = are_both_short ? dtype::f32 : type > result ? type : result;
  }
  return result;
}

template <class... X>
constexpr auto promote_traced() {
  constexpr dtype of_arrays =
      widest({{dtype_of<stored_t<X>>, traced_real<X> && !number_facts<X>::is_weak}...});
  constexpr dtype of_scalars = widest({{dtype_of<computed_t<X>>, true}...});
  constexpr bool stays_weak = (number_facts<X>::is_weak || ...) || !(traced_real<X> || ...);
  if constexpr (of_arrays != dtype::boolean) {
    return std::type_identity<traced<type_of<of_arrays>>>{};
  } else if constexpr (of_scalars == dtype::boolean) {
    return std::type_identity<traced<canonical_t<std::common_type_t<stored_t<X>...>>>>{};
  } else if constexpr (stays_weak) {
    return std::type_identity<traced<weak<type_of<of_scalars>>>>{};
  } else {
    return std::type_identity<traced<type_of<of_scalars>>>{};
  }
}

template <class... X>
constexpr auto promote() {
  if constexpr ((traced_real<X> || ...)) {
    return promote_traced<X...>();
  } else {
    return std::common_type<computed_t<X>...>{};
  }
}

template <class... X>
struct promotion : decltype(promote<X...>()) {};

template <class... X>
struct traced_promotion : decltype(promote_traced<X...>()) {};

/// The common type, as of `?:`.
template <class... X>
using common_t = typename promotion<X...>::type;

/// The type of a sum, where small integers become int.
template <class... X>
using arithmetic_t = common_t<X..., int>;

template <class... X>
struct floating_promotion {
  static constexpr bool has_floating = (floating_number<X> || ...);
  using type = common_t<X..., std::conditional_t<has_floating, int, double>>;
};

/// The type of a math function, where integers become double.
template <class... X>
using floating_t = typename floating_promotion<X...>::type;

/// T, traced if `Like` is.
template <class T, class Like>
using like_t = std::conditional_t<traced_real<Like>, traced<canonical_t<T>>, T>;

/// What an array holds, for the values that a function gives.
template <class T>
struct element_of {
  using type = stored_t<T>;
};
template <is_compound T>
struct element_of<T> {
  using type = typename compound<T>::template mapped<detail::element_of>;
};

}  // namespace detail
}  // namespace dotcast
