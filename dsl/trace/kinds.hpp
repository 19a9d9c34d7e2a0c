// The three kinds of function, and how users mark them. The kind follows from the type alone, so
// that every compiler, and both passes of nvcc, agree on it.
#pragma once

#include <type_traits>
#include <utility>

#include "dotcast/dsl/trace/math/math.hpp"

namespace dotcast {
namespace detail {

enum class function_kind { traced, captured, direct, refused };

/// The base of what DOTCAST_FN defines. Member lookup finds these before the global `::exp`.
struct direct_scope {
#define DOTCAST_MEMBER(name, ...)           \
  template <class... X>                     \
  DOTCAST_INLINE static auto name(X... x) { \
    return dotcast::name(x...);             \
  }
  DOTCAST_MATH_FUNCTIONS(DOTCAST_MEMBER)
#undef DOTCAST_MEMBER
};

/// Host compilers drop attributes from a lambda's type, so DOTCAST_HD marks it with a template
/// parameter of this type.
enum class direct_mark {};

template <class F>
struct marked_direct {
  F function;

  template <class... X>
  DOTCAST_INLINE auto operator()(const X&... x) const -> decltype(function(x...)) {
    return function(x...);
  }
};

template <class F>
struct marked_captured {
  F function;

  template <class... X>
  constexpr auto operator()(const X&... x) const -> decltype(function(x...)) {
    return function(x...);
  }
};

template <class F>
inline constexpr function_kind kind_of = [] {
#ifdef __CUDACC__
  if (__nv_is_extended_host_device_lambda_closure_type(F)) return function_kind::direct;
  if (__nv_is_extended_device_lambda_closure_type(F)) return function_kind::refused;
#endif
  if constexpr (!std::is_class_v<F>) {
    return function_kind::refused;
  } else if constexpr (std::is_base_of_v<direct_scope, F> ||
                       requires { &F::template operator()<direct_mark{}>; }) {
    return function_kind::direct;
  } else if constexpr (requires { &F::operator(); }) {
    return function_kind::refused;
  } else {
    return std::is_empty_v<F> ? function_kind::traced : function_kind::captured;
  }
}();

template <class F>
inline constexpr function_kind kind_of<marked_direct<F>> = function_kind::direct;

template <class F>
inline constexpr function_kind kind_of<marked_captured<F>> =
    kind_of<F> == function_kind::traced ? function_kind::captured : kind_of<F>;

}  // namespace detail

/// Has a function object compiled for the device as it stands. Mark its call operator
/// DOTCAST_HOST_DEVICE.
template <class F>
  requires std::is_class_v<F>
constexpr detail::marked_direct<F> direct(F function) {
  return {std::move(function)};
}

/// Has a generic function called at run time, as a lambda with captures is, so that it may read
/// global variables.
template <class F>
  requires std::is_class_v<F>
constexpr detail::marked_captured<F> captured(F function) {
  return {std::move(function)};
}

}  // namespace dotcast

/// Marks a lambda as direct: `[=] DOTCAST_HD (float x) { ... }`.
#ifdef __CUDACC__
#define DOTCAST_HD __host__ __device__
#else
#define DOTCAST_HD <::dotcast::detail::direct_mark = ::dotcast::detail::direct_mark{}>
#endif

/// Defines a direct function at namespace scope: `DOTCAST_FN(name, (auto x, int n)) { ... }`.
#define DOTCAST_FN(name, parameters)                                                               \
  struct name##_dotcast_fn : ::dotcast::detail::direct_scope {                                     \
    DOTCAST_HOST_DEVICE auto operator() parameters const;                                          \
  };                                                                                               \
  [[maybe_unused]] static constexpr DOTCAST_HOST_OR_DEVICE(, __device__) name##_dotcast_fn name{}; \
  DOTCAST_HOST_DEVICE inline auto name##_dotcast_fn::operator() parameters const
